// Selects in groups that are too large for memory, or that lie on many ranks. No value leaves its rank.
#pragma once

#include "data/store/store.h"
#include "reduce/holistic/selection.h"

enum { FUNNEL_BLOCK = 1024 };

// Collective operations, in place, over the ranks that hold parts of the groups.
typedef struct {
    bool (*sum)(Context *ctx, uint64_t *values, size_t count);
    bool (*max)(Context *ctx, uint64_t *values, size_t count);
} Peers;

// Gathers values into the blocks of a store, each of one group.
typedef struct {
    Store *store;
    uint32_t group;
    uint32_t count; // of `values`
    int64_t values[FUNNEL_BLOCK];
} BlockWriter;

// Its groups count from 0, and its finder takes their numbers plus 1.
typedef struct {
    Finder finder; // serves after funnel_run()
    Context *ctx;
    const Selection *selection;
    uint32_t group_count;
    uint64_t *counts; // of each group's values
    uint64_t *bounds; // for each group, how far its values reach up from the least ordinal and down from the greatest
    int64_t *found;   // for each group and place
    BlockWriter writer;
} Funnel;

// The most groups that one funnel has room for.
uint32_t funnel_most_groups(const Context *ctx, const Selection *selection);

// Free it even when this fails. A zeroed one may be freed too.
bool funnel_init(Context *ctx, Funnel *funnel, const Selection *selection, uint32_t group_count);
void funnel_free(Funnel *funnel);

bool funnel_add(Funnel *funnel, uint32_t group, Bytes ordinals);

// Collective, unless `peers` is NULL. All ranks then have all the results.
bool funnel_run(Funnel *funnel, const Peers *peers);
