// Gives each rank a range of sort keys with about as many rows as the others', from one sample of bounded size.
#pragma once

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

bool ranges_init(Arena *arena, RankRanges *ranges, const SortOrder *order, SortedKeys sample);

// The part of the sample that is like the rows this rank will get.
SortedKeys ranges_own_sample(const Context *ctx, SortedKeys sample);

void ranges_choose(RankRanges *ranges, const RowBatch *batch, uint32_t *ranks);
