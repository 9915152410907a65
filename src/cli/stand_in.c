// A launcher tells a process its place by variables, and MPICH's also by an open socket, whose number is in PMI_FD.
// Any process that has those can take the place, as a program does that a launched script starts.
//
// The rank sends its lifeline. The stand-in answers with that socket, if there is one, and then with its variables.
#include "cli/stand_in.h"

#include "cli/descriptors.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static const char PMI_SOCKET[] = "PMI_FD";

static int open_socket(const char *folder, struct sockaddr_un *address) {
    *address = (struct sockaddr_un){.sun_family = AF_UNIX};
    if (snprintf(address->sun_path, sizeof address->sun_path, "%s/ranks", folder) < (int)sizeof address->sun_path)
        return socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    errno = ENAMETOOLONG;
    return -1;
}

int stand_in_listen(const char *folder, int ranks) {
    struct sockaddr_un address;
    const int listener = open_socket(folder, &address);
    if (listener < 0 ||
        (bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, ranks) == 0))
        return listener;
    (void)close(listener);
    return -1;
}

static bool hand_over(int connection) {
    const char *pmi_socket = getenv(PMI_SOCKET);
    FILE *stream = NULL;
    if (!send_descriptor(connection, pmi_socket ? (int)strtol(pmi_socket, NULL, 10) : -1) ||
        !(stream = fdopen(connection, "w")))
        return false;
    for (char **entry = environ; *entry; entry++)
        (void)fwrite(*entry, 1, strlen(*entry) + 1, stream);
    return fclose(stream) == 0;
}

int stand_in_run(const char *folder) {
    struct sockaddr_un address;
    const int connection = open_socket(folder, &address);
    int lifeline = -1;
    if (connection < 0 || connect(connection, (struct sockaddr *)&address, sizeof address) != 0 ||
        !receive_descriptor(connection, &lifeline) || !hand_over(connection)) {
        (void)fprintf(stderr, "relmr " STAND_IN_WORD " found no rank at '%s': %s\n", folder, strerror(errno));
        return EXIT_FAILURE;
    }
    return read(lifeline, &(char){0}, 1) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool take_variables(FILE *stream) {
    char *entry = NULL;
    size_t room = 0;
    bool ok = true;
    while (ok && getdelim(&entry, &room, '\0', stream) > 0) {
        char *equals = strchr(entry, '=');
        if (!equals || equals == entry)
            continue;
        *equals = '\0';
        // Those two were set for the launcher's side alone. Its TMPDIR is in memory, and so no place to spill to.
        ok = strcmp(entry, "TMPDIR") == 0 || strcmp(entry, "UCX_MEM_EVENTS") == 0 || setenv(entry, equals + 1, 1) == 0;
    }
    free(entry);
    return ok && !ferror(stream);
}

bool stand_in_meet(int listener, int lifeline) {
    const int connection = accept(listener, NULL, NULL);
    int pmi_socket = -1;
    FILE *stream = NULL;
    if (connection < 0 || !send_descriptor(connection, lifeline) || !receive_descriptor(connection, &pmi_socket) ||
        !(stream = fdopen(connection, "r")))
        return false;
    const bool ok = take_variables(stream);
    (void)fclose(stream);
    char number[16];
    (void)snprintf(number, sizeof number, "%d", pmi_socket);
    return ok && (pmi_socket < 0 || setenv(PMI_SOCKET, number, 1) == 0);
}
