#include "cli/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <mpi.h> // OPEN_MPI
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

// For a launcher that does not end by itself, and a process that a site's wrapper of it has started.
enum { PATIENCE_SECONDS = 2 };

// Open MPI's launcher has all its files in the folder, and may take two seconds to end. MPICH's ends with its
// stand-ins, and only then removes a file that it has in /tmp.
#ifdef OPEN_MPI
static const bool ENDS_BY_ITSELF = false;
#else
static const bool ENDS_BY_ITSELF = true;
#endif

static _Noreturn void become_launcher(const Launcher *launcher, int words) {
    sigset_t none;
    (void)sigemptyset(&none);
    (void)setpgid(0, 0);
    (void)prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)sigprocmask(SIG_SETMASK, &none, NULL);
    (void)dup2(words, STDOUT_FILENO);
    (void)dup2(words, STDERR_FILENO);
    launcher_execute(launcher);
    (void)dprintf(words, "%s", strerror(errno));
    _exit(EXIT_FAILURE);
}

// Whether all have ended in time.
static bool await_descendants(void) {
    sigset_t child_ended;
    (void)sigemptyset(&child_ended);
    (void)sigaddset(&child_ended, SIGCHLD);
    for (pid_t child = 0; child >= 0; child = waitpid(-1, NULL, WNOHANG))
        if (child == 0 && sigtimedwait(&child_ended, NULL, &(struct timespec){PATIENCE_SECONDS, 0}) < 0)
            return false;
    return true;
}

void keeper_run(const Launcher *launcher, int lifeline, int words) {
    // What is sent to the command's process group, or to its name, must not reach the one that clears up.
    (void)setsid();
    (void)prctl(PR_SET_NAME, "relmr-keeper");
    (void)prctl(PR_SET_CHILD_SUBREAPER, 1UL);
    (void)dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    const pid_t child = fork();
    if (child == 0)
        become_launcher(launcher, words);
    if (child < 0)
        (void)dprintf(words, "%s", strerror(errno));
    else
        (void)setpgid(child, child); // whichever of the two comes first
    (void)close(words);
    (void)!read(lifeline, &(char){0}, 1);
    if (child > 0 && !(ENDS_BY_ITSELF && await_descendants())) {
        (void)kill(-child, SIGKILL);
        (void)await_descendants();
    }
    launcher_remove_folder(launcher);
    _exit(EXIT_SUCCESS);
}
