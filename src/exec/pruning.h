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
