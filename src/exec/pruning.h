// Shares out only those rows of a table that its filter may keep, where its format can tell which those are.
#pragma once

#include "table/scan.h"

typedef struct {
    const RowRange *ranges;
    size_t count;
    uint64_t rows;
} PrunedSlice;

bool scan_can_prune(const ScanSpec *spec);

// Collective. This rank's part of those rows; the ranks' parts are in order. NULL after a failure.
PrunedSlice *prune_slice(Arena *arena, const ScanSpec *spec);

// The steps of that, for another way to share. The first is collective, and gives all ranks all RowRanges and the rows
// in them. The second takes a `share` of those rows, and spoils the buffer.
bool gather_live_ranges(Context *ctx, const ScanSpec *spec, Buffer *all, uint64_t *rows);
PrunedSlice *slice_of_ranges(Arena *arena, Buffer *all, RowRange share);
