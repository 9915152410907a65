// Gives each rank a range of sort keys with about as many rows as the others', from one sample of bounded size.
#pragma once

#include "reduce/sort/in_order.h"
#include "reduce/sort/splitters.h"

typedef struct {
    Splitters splitters;
    struct RankSpan *spans; // for each place
    uint32_t turn;          // deals out the rows of a key that spans several ranks
} RankRanges;

// The `most` for each rank's KeySample.
uint64_t ranges_sample_size(const Context *ctx);

// Collective. Replaces the keys of `sample` with an even sample of all ranks' rows, the same everywhere.
bool ranges_share_sample(Context *ctx, KeySample *sample);

// The most keys of the sample that may have to go to one rank together though they differ.
uint32_t ranges_slack(const Context *ctx, SortedKeys sample);

bool ranges_init(Arena *arena, RankRanges *ranges, const SortOrder *order, SortedKeys sample);

// The part of the sample that is like the rows this rank will get.
SortedKeys ranges_own_sample(const Context *ctx, SortedKeys sample);

void ranges_choose(RankRanges *ranges, const RowBatch *batch, uint32_t *ranks);

// How the rows lie that each rank's OrderWatch has seen.
typedef struct {
    bool are_ranges;  // they are in order from rank to rank, and spread evenly
    bool splits_ties; // then: some run of ties that must be settled lies on several ranks
    uint32_t owner;   // then: the rank on which this one's first run begins
} GivenRanges;

// Collective.
bool ranges_find_given(Context *ctx, const OrderWatch *watch, GivenRanges *given);
