// Selects in groups that are too large for memory, or that lie on many ranks. No value leaves its rank.
#pragma once

#include "data/store.h"
#include "reduce/holistic/selection.h"

enum { SIEVE_BLOCK = 1024 };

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
    int64_t values[SIEVE_BLOCK];
} BlockWriter;

// Its groups count from 0, and its finder takes their numbers plus 1.
typedef struct {
    Finder finder; // serves after sieve_run()
    Context *ctx;
    const Selection *selection;
    uint32_t group_count;
    uint64_t *counts; // of each group's values
    uint64_t *bounds; // for each group, how far its values reach up from the least ordinal and down from the greatest
    int64_t *found;   // for each group and place
    BlockWriter writer;
} Sieve;

// The most groups that one sieve has room for.
uint32_t sieve_most_groups(const Context *ctx, const Selection *selection);

// Free it even when this fails. A zeroed one may be freed too.
bool sieve_init(Context *ctx, Sieve *sieve, const Selection *selection, uint32_t group_count);
void sieve_free(Sieve *sieve);

bool sieve_add(Sieve *sieve, uint32_t group, Bytes ordinals);

// Collective, unless `peers` is NULL. All ranks then have all the results.
bool sieve_run(Sieve *sieve, const Peers *peers);
