#include "exec/memory_limit.h"

#include "base/budget.h"
#include "exec/cgroup.h"
#include "shuffle/comm.h"

#include <sys/resource.h>
#include <unistd.h>

// What a rank needs outside its budget: the libraries, MPI's buffers, and the blocks of a scan.
static const uint64_t OVERHEAD_BYTES = 96 * MIB;

// The rest is for the cache of files, which a cgroup counts too.
static const double SAFE_SHARE = 0.7;

// 0 for no text at all.
static uint64_t leading_number(const char *text) {
    return text ? strtoull(text, NULL, 10) : 0;
}

static uint64_t tighter(uint64_t limit, uint64_t other) {
    return other ? min_u64(limit, other) : limit;
}

// Slurm gives its limits in MiB.
static uint64_t node_limit(void) {
    uint64_t limit = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    limit = tighter(limit, cgroup_memory_bytes(OWN_CGROUPS, CGROUP_MOUNT));
    limit = tighter(limit, leading_number(getenv("SLURM_MEM_PER_NODE")) * MIB);
    return tighter(limit,
                   leading_number(getenv("SLURM_MEM_PER_CPU")) * leading_number(getenv("SLURM_CPUS_ON_NODE")) * MIB);
}

static uint64_t default_budget(uint32_t ranks_on_node) {
    uint64_t share = node_limit() / ranks_on_node;
    // Libraries take much address space, so only half of such a limit is counted on.
    struct rlimit addresses;
    if (getrlimit(RLIMIT_AS, &addresses) == 0 && addresses.rlim_cur != RLIM_INFINITY)
        share = min_u64(share, addresses.rlim_cur / 2);
    return max_u64(SMALLEST_BUDGET, (uint64_t)(SAFE_SHARE * (double)(share - min_u64(share, OVERHEAD_BYTES))));
}

bool settle_budget(Context *ctx, uint64_t wanted) {
    if (wanted && wanted < SMALLEST_BUDGET)
        return fail(ctx, STATUS_USAGE, "--memory is too small to work with: a rank needs at least %uM",
                    (unsigned)(SMALLEST_BUDGET / MIB));
    uint64_t inverted = ~(wanted ? wanted : default_budget(comm_node(ctx).ranks));
    if (!comm_max(ctx, &inverted, 1))
        return false;
    ctx->budget = ~inverted;
    return true;
}
