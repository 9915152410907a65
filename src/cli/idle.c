#include "cli/idle.h"

#include <dlfcn.h>
#include <mpi.h>
#include <sched.h>
#include <stdlib.h>

static bool yields_in_ucx;

// Most releases of MPICH 4 have no setting for it. Built on UCX, as Debian's is, they poll by this function.
#if defined(MPICH_NUMVERSION) && MPICH_NUMVERSION >= 40000000 && MPICH_NUMVERSION < 50000000
#pragma weak dlsym // before glibc 2.34 it is in a library that UCX loads
__attribute__((weak)) unsigned ucp_worker_progress(void *worker) {
    static unsigned (*progress)(void *);
    if (!progress)
        progress = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    const unsigned events = progress(worker);
    if (events == 0 && yields_in_ucx)
        (void)sched_yield();
    return events;
}
#endif

void idle_ranks_yield(bool is_crowded) {
    yields_in_ucx = true;
    (void)setenv("OMPI_MCA_mpi_yield_when_idle", "1", 0);
    // Some releases of MPICH then sleep, which costs more than a yield. By default that takes thousands of idle polls.
    (void)setenv("MPIR_CVAR_CH4_PROGRESS_THROTTLE", "1", 0);
    if (is_crowded)
        (void)setenv("MPIR_CVAR_CH4_PROGRESS_THROTTLE_NO_PROGRESS_COUNT", "16", 0);
}
