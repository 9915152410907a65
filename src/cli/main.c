// The relmr command. Every rank reads the same arguments and comes to the same end; only rank 0 prints.
#include "cli/arguments.h"
#include "cli/help.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static bool under_launcher(void) {
    static const char *const marks[] = {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD", "SLURM_STEP_ID"};
    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (getenv(marks[i]))
            return true;
    return false;
}

// On its own, Open MPI would start a daemon, which needs ssh on PATH, and probe networks that one rank has no use for.
// Under a launcher these settings would shut out the cluster's fast network.
static void prepare_lone_rank(void) {
    (void)setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    (void)setenv("OMPI_MCA_pml", "ob1", 0);
    (void)setenv("OMPI_MCA_btl", "self", 0);
    // All lone ranks of a user get the same session folder, and one that ends removes it under one that starts.
    (void)setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
}

static volatile sig_atomic_t stop_requested;

static void request_stop(int number) {
    (void)number;
    stop_requested = 1;
}

static void print_notice(void *state, relmr_notice kind, const char *text) {
    const Arguments *arguments = state;
    if (kind == RELMR_WARNING)
        (void)fprintf(stderr, "relmr: warning: %s\n", text);
    else if (!arguments->given[OPTION_QUIET])
        (void)fprintf(stderr, "relmr: %s\n", text);
}

static relmr_status run_command(Arguments *arguments, relmr_error *error) {
    relmr_context *context = NULL;
    relmr_status status = relmr_create(MPI_COMM_WORLD, &context, error);
    if (status != RELMR_OK)
        return status;
    relmr_listen(context, print_notice, arguments);
    relmr_watch(context, &stop_requested);
    for (size_t i = 0; status == RELMR_OK && i < arguments->setting_count; i++)
        status = relmr_set(context, arguments->settings[i], error);
    arguments->options.stream = stdout;
    if (arguments->command == COMMAND_LS) {
        for (size_t i = 0; status == RELMR_OK && i < arguments->query.table_count; i++)
            status = relmr_list(context, arguments->query.tables[i], &arguments->options, error);
    } else if (status == RELMR_OK && arguments->command == COMMAND_SQL) {
        status = relmr_sql(context, &arguments->job, &arguments->options, error);
    } else if (status == RELMR_OK) {
        status = relmr_run(context, &arguments->query, &arguments->options, error);
    }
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
    if (fflush(stdout) == 0)
        return RELMR_OK;
    (void)snprintf(error->message, sizeof error->message, "cannot write to standard output: %s", strerror(errno));
    return RELMR_FAILED;
}

static bool wants_information(const Arguments *arguments) {
    return arguments->given[OPTION_HELP] || arguments->given[OPTION_VERSION];
}

// As after `relmr ... | head`, which is no failure.
static bool reader_has_left(void) {
    struct pollfd output = {.fd = STDOUT_FILENO};
    return ferror(stdout) && poll(&output, 1, 0) == 1 && (output.revents & (POLLERR | POLLHUP));
}

// The network libraries that MPI loads take a thousand short sleeps, and by default Linux stretches each by half.
static bool start_mpi(void) {
    (void)prctl(PR_SET_TIMERSLACK, 1UL);
    const bool started = MPI_Init(NULL, NULL) == MPI_SUCCESS;
    (void)prctl(PR_SET_TIMERSLACK, 0UL); // the default again
    return started;
}

int main(int argc, char **argv) {
    (void)sigaction(SIGUSR1, &(struct sigaction){.sa_handler = request_stop, .sa_flags = SA_RESTART}, NULL);
    const char *room[ARGUMENT_LISTS * argc + 1];
    Arguments arguments;
    relmr_error error = {""};
    const bool is_valid = arguments_parse(argc, argv, room, &arguments, &error);
    // Login nodes may forbid MPI. Under a launcher it is needed even for help, to find the one rank that prints.
    const bool uses_mpi = under_launcher() || (is_valid && !wants_information(&arguments));
    if (!under_launcher())
        prepare_lone_rank();
    int rank = 0;
    if (uses_mpi && (!start_mpi() || MPI_Comm_rank(MPI_COMM_WORLD, &rank) != MPI_SUCCESS)) {
        (void)fprintf(stderr, "relmr: error: MPI did not start\n");
        return RELMR_FAILED;
    }
    // A closed pipe and a file size limit then fail a write, which ends the run in order.
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    relmr_status status = is_valid ? RELMR_OK : RELMR_USAGE;
    if (is_valid && !wants_information(&arguments))
        status = run_command(&arguments, &error);
    else if (is_valid && rank == 0)
        status = print_information(&arguments, &error);
    if (status == RELMR_FAILED && reader_has_left())
        status = RELMR_OK;
    // Before MPI_Finalize, since a launcher kills every rank once the first has exited with a failure.
    if (status != RELMR_OK && rank == 0)
        (void)fprintf(stderr, "relmr: %s%s\n", status == RELMR_STOPPED ? "" : "error: ", error.message);
    if (uses_mpi)
        (void)MPI_Finalize();
    return (int)status;
}
