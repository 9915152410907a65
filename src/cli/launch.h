// How this process was started, and starting MPI to match.
#pragma once

#include "relmr/types.h"

typedef struct {
    bool has_launcher;    // MPI will look for other ranks
    long tasks;           // that the launcher says it started
    long task;            // this one's number among them
    const char *variable; // where it says so
} Launch;

Launch launch_examine(void);

bool launch_start_mpi(const Launch *launch);

// Refuses to be one of several copies that each take themselves for the whole job. `ranks` is what MPI counts.
bool launch_check(const Launch *launch, int ranks, relmr_error *error);
