// The limits that control groups put on a process, in either version.
// `membership` is the path of its /proc/PID/cgroup, and `mount` is where the hierarchies are.
#pragma once

#include <stdint.h>

#define OWN_CGROUPS "/proc/self/cgroup"
#define CGROUP_MOUNT "/sys/fs/cgroup"

// Each gives the least limit on the way from the process's group to the root, and UINT64_MAX when there is none.
uint64_t cgroup_memory_bytes(const char *membership, const char *mount);

// The quota of processor time in whole cores, and at least one.
uint64_t cgroup_cores(const char *membership, const char *mount);
