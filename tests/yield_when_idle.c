// Preloaded into the ranks of MPICH 4.0, which polls UCX and never yields. With more ranks than cores, each message
// would otherwise wait for a whole time slice.
#include <dlfcn.h>
#include <sched.h>

unsigned ucp_worker_progress(void *worker) {
    static unsigned (*progress)(void *);
    if (!progress)
        progress = (unsigned (*)(void *))dlsym(RTLD_NEXT, "ucp_worker_progress");
    const unsigned events = progress(worker);
    if (events == 0)
        (void)sched_yield();
    return events;
}
