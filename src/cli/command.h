// What a command line asks of a context.
#pragma once

#include "cli/arguments.h"

// Collective. Applies the settings, and runs the command.
relmr_status command_run(relmr_context *context, const Arguments *arguments, relmr_error *error);

// Makes SIGUSR1 set the flag that it returns, for relmr_watch(). A closed pipe and a file size limit then fail a write,
// and do not kill the process; and descriptors 0 to 2 are open.
const volatile sig_atomic_t *command_prepare_process(void);
