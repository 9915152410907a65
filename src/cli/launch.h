// How this process was started, and starting MPI to match.
#pragma once

#include "relmr/types.h"

typedef struct {
    bool has_launcher;    // MPI will look for other ranks
    bool is_own;          // the ranks are those of -n
    long tasks;           // that the launcher says it started
    long task;            // this one's number among them
    const char *variable; // where it says so
} Launch;

Launch launch_examine(void);

// Refuses -n in a process that is already a launcher's task.
bool launch_check_alone(const Launch *launch, relmr_error *error);

bool launch_start_mpi(const Launch *launch);

// Refuses to be one of several copies that each take themselves for the whole job. `ranks` is what MPI counts.
bool launch_check(const Launch *launch, int ranks, relmr_error *error);

// Removes what a launcher has left in the environment, so that this process can start ranks of its own.
void launch_leave(void);

// Removes the variables whose names begin with one of `prefixes`, which end with NULL.
void launch_forget(const char *const *prefixes);

// Fills in `error`, and returns false.
__attribute__((format(printf, 2, 3))) bool launch_fail(relmr_error *error, const char *format, ...);
