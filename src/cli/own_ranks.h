// `-n`: several ranks on this machine that behave as one process.
#pragma once

#include "cli/launch.h"

typedef struct {
    bool is_rank;        // then `launch` describes it, and it goes on to start MPI
    relmr_status status; // otherwise that of the whole run
} RanksOutcome;

// Returns in each rank, as fork does, and in the caller once the run is over. If a signal ends the run, it ends the
// caller too. `error` is filled only with what no rank has printed. Descriptors 0 to 2 must be open.
RanksOutcome own_ranks_run(int ranks, Launch *launch, relmr_error *error);

// Tells the command that this rank's end needs no further words, unlike an abort by MPI. It is safe in a signal
// handler, and does nothing without -n.
void own_ranks_note_explained(void);
