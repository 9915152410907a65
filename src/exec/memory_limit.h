// Settles a run's memory budget.
#pragma once

#include "base/context.h"

// Collective. Sets ctx->budget to `wanted`, or for 0 to a safe share of what the ranks of the tightest node may use.
bool settle_budget(Context *ctx, uint64_t wanted);

// The least limit on the way from a process's cgroup to the root, in either version; UINT64_MAX when there is none.
// `membership` is the path of its /proc/PID/cgroup, and `mount` is where the hierarchies are.
uint64_t cgroup_limit(const char *membership, const char *mount);
