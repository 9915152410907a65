// A damaged file can crash a format's library, or keep it in a loop. While the guard is on, either ends the work of the
// thread that started it, with one message that names the file. A process has one guard at a time.
#pragma once

#include "relmr/relmr.h"

// Runs in a signal handler, and does not return.
typedef void GiveUp(const char *message);

// Without `give_up`, the process prints the message and exits with status 1.
void guard_start(const relmr_context *context, int rank, GiveUp *give_up);

// Puts back the handlers that it displaced.
void guard_stop(void);
