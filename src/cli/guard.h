// A damaged file can crash the HDF5 library, or keep it in a loop. While the guard is on, either ends the process with
// one message that names the file, and status 1.
#pragma once

#include "relmr/relmr.h"

void guard_start(const relmr_context *context, int rank);
void guard_stop(void);
