#include "cli/command.h"

#include <fcntl.h>
#include <unistd.h>

static volatile sig_atomic_t stop_requested;

static void request_stop(int number) {
    (void)number;
    stop_requested = 1;
}

// Else a pipe or socket would take the number of a closed stream. Reading or writing the stream still fails.
static void fill_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            (void)open("/", O_PATH);
}

const volatile sig_atomic_t *command_prepare_process(void) {
    fill_closed_streams();
    (void)sigaction(SIGUSR1, &(struct sigaction){.sa_handler = request_stop, .sa_flags = SA_RESTART}, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    (void)signal(SIGXFSZ, SIG_IGN);
    return &stop_requested;
}

relmr_status command_run(relmr_context *context, const Arguments *arguments, relmr_error *error) {
    relmr_status status = RELMR_OK;
    for (size_t i = 0; status == RELMR_OK && i < arguments->setting_count; i++)
        status = relmr_set(context, arguments->settings[i], error);
    if (status == RELMR_OK && arguments->command == COMMAND_SQL)
        return relmr_sql(context, &arguments->job, &arguments->options, error);
    if (status == RELMR_OK && arguments->command != COMMAND_LS)
        return relmr_run(context, &arguments->query, &arguments->options, error);
    for (size_t i = 0; status == RELMR_OK && i < arguments->query.table_count; i++)
        status = relmr_list(context, arguments->query.tables[i], &arguments->options, error);
    return status;
}
