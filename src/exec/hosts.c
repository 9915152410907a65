#include "exec/hosts.h"

#include "shuffle/comm.h"

#include <unistd.h>

static int compare_names(const void *first, const void *second) {
    return strverscmp(((const Host *)first)->name, ((const Host *)second)->name);
}

bool hosts_gather(Context *ctx, Buffer *hosts) {
    Host mine;
    memset(&mine, 0, sizeof mine); // its padding is sent too
    mine.ranks = 1;
    (void)gethostname(mine.name, sizeof mine.name - 1);
    (void)sched_getaffinity(0, sizeof mine.cpus, &mine.cpus);
    if (!comm_gather_to_first(ctx, (Bytes){(const char *)&mine, sizeof mine}, hosts))
        return false;
    if (ctx->rank != 0)
        return true;
    Host *all = (Host *)hosts->data;
    qsort(all, ctx->ranks, sizeof *all, compare_names);
    size_t last = 0;
    for (size_t i = 1; i < ctx->ranks; i++) {
        if (strcmp(all[last].name, all[i].name) != 0) {
            all[++last] = all[i];
            continue;
        }
        all[last].ranks++;
        CPU_OR(&all[last].cpus, &all[last].cpus, &all[i].cpus);
    }
    hosts->size = (last + 1) * sizeof *all;
    return true;
}
