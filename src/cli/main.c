// The relmr command. Every rank reads the same arguments and comes to the same end; only rank 0 prints.
#include "cli/arguments.h"
#include "cli/command.h"
#include "cli/guard.h"
#include "cli/help.h"
#include "cli/launch.h"
#include "cli/own_ranks.h"
#include "cli/stand_in.h"

#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool is_under_nohup;

static void note_nohup(void) {
    struct sigaction inherited;
    is_under_nohup = sigaction(SIGHUP, NULL, &inherited) == 0 && inherited.sa_handler == SIG_IGN;
}

// This runs before the constructors of libraries. That of UCX takes SIGHUP for its own use, even if it is ignored.
__attribute__((section(".preinit_array"), used)) static void (*const BEFORE_LIBRARIES)(void) = note_nohup;

// Messages quote names and values from files, which must not be able to steer a terminal.
static void print_message(const char *kind, const char *text) {
    relmr_error shown;
    (void)snprintf(shown.message, sizeof shown.message, "%s", text);
    for (char *c = shown.message; *c; c++)
        if (iscntrl((unsigned char)*c) && *c != '\n' && *c != '\t')
            *c = '?';
    (void)fprintf(stderr, "relmr: %s%s\n", kind, shown.message);
}

static void print_notice(void *state, relmr_notice kind, const char *text) {
    const Arguments *arguments = state;
    if (kind == RELMR_WARNING || !arguments->given[OPTION_QUIET])
        print_message(kind == RELMR_WARNING ? "warning: " : "", text);
}

static relmr_status run_command(Arguments *arguments, int rank, const volatile sig_atomic_t *stop, relmr_error *error) {
    relmr_silence_hdf5();
    relmr_context *context = NULL;
    relmr_status status = relmr_create(MPI_COMM_WORLD, &context, error);
    if (status != RELMR_OK)
        return status;
    relmr_listen(context, print_notice, arguments);
    relmr_watch(context, stop);
    guard_start(context, rank, NULL);
    arguments->options.stream = stdout;
    status = command_run(context, arguments, error);
    guard_stop();
    relmr_destroy(context);
    return status;
}

static relmr_status print_information(const Arguments *arguments, relmr_error *error) {
    char build[1024];
    if (arguments->given[OPTION_HELP]) {
        print_help(arguments->command);
    } else {
        relmr_describe_build(build, sizeof build);
        printf("relmr %s\n%s", relmr_version(), build);
    }
    if (fflush(stdout) == 0 || errno == EPIPE)
        return RELMR_OK;
    (void)snprintf(error->message, sizeof error->message, "cannot write to standard output: %s", strerror(errno));
    return RELMR_FAILED;
}

static bool wants_information(const Arguments *arguments) {
    return arguments->given[OPTION_HELP] || arguments->given[OPTION_VERSION];
}

int main(int argc, char **argv) {
    const volatile sig_atomic_t *stop = command_prepare_process();
    if (is_under_nohup)
        (void)signal(SIGHUP, SIG_IGN);
    if (argc == 3 && strcmp(argv[1], STAND_IN_WORD) == 0)
        return stand_in_run(argv[2]);
    const char *room[ARGUMENT_LISTS * argc + 1];
    Arguments arguments;
    relmr_error error = {""};
    bool is_valid = arguments_parse(argc, argv, NULL, room, &arguments, &error);
    Launch launch = launch_examine();
    if (is_valid && arguments.given[OPTION_RANKS] && !wants_information(&arguments)) {
        is_valid = launch_check_alone(&launch, &error);
        if (is_valid && arguments.ranks > 1) {
            const RanksOutcome outcome = own_ranks_run(arguments.ranks, &launch, &error);
            if (*error.message)
                print_message("error: ", error.message);
            if (!outcome.is_rank)
                return (int)outcome.status;
        }
    }
    // Login nodes may forbid MPI. Under a launcher it is needed even for help, to find the one rank that prints.
    const bool uses_mpi = launch.has_launcher || (is_valid && !wants_information(&arguments));
    int rank = 0;
    int ranks = 1;
    if (uses_mpi && (!launch_start_mpi(&launch) || MPI_Comm_rank(MPI_COMM_WORLD, &rank) != MPI_SUCCESS ||
                     MPI_Comm_size(MPI_COMM_WORLD, &ranks) != MPI_SUCCESS)) {
        (void)fprintf(stderr, "relmr: error: MPI did not start\n");
        own_ranks_note_explained();
        return RELMR_FAILED;
    }
    is_valid = is_valid && (wants_information(&arguments) || launch_check(&launch, ranks, &error));
    const bool is_copy = ranks == 1 && launch.tasks > 1 && launch.task > 0;
    const bool speaks = rank == 0 && !is_copy;
    relmr_status status = is_valid ? RELMR_OK : RELMR_USAGE;
    if (is_valid && !wants_information(&arguments))
        status = run_command(&arguments, rank, stop, &error);
    else if (is_valid && speaks)
        status = print_information(&arguments, &error);
    // Before MPI_Finalize, since a launcher kills every rank once the first has exited with a failure.
    if (status != RELMR_OK && speaks)
        print_message(status == RELMR_STOPPED ? "" : "error: ", error.message);
    else if (status != RELMR_OK && is_copy)
        (void)sleep(1); // nothing else makes it wait for the copy that speaks
    own_ranks_note_explained();
    if (uses_mpi)
        (void)MPI_Finalize();
    return (int)status;
}
