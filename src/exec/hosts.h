// The machines that a run's ranks are on.
#pragma once

#include "base/memory.h"

#include <limits.h>
#include <sched.h>

typedef struct {
    char name[HOST_NAME_MAX + 1];
    uint32_t ranks;
    cpu_set_t cpus; // those that any of its ranks may run on
} Host;

// Collective. Fills rank 0's `hosts` with a Host for each, in the order of their names.
bool hosts_gather(Context *ctx, Buffer *hosts);
