// The first rows of each group, in an order: ORDER BY and LIMIT for every key at once.
//
// The order begins with the group's keys, so a sort leaves each group's rows together. The reducer counts them as they
// pass. The trimmer sorts what fits its room, and keeps only the rows that can still be among their group's first.
// Where that drops few, rows bypass it for a stretch that doubles each time.
#pragma once

#include "data/store/partition.h"
#include "reduce/sort/sorter.h"

typedef struct {
    RowSink sink;
    Sorter held;
    Sorter spare; // takes the rows of `held` that stay
    uint32_t group_count;
    uint64_t end;
    uint64_t rows_to_bypass;
    uint64_t next_bypass;
    RowSink *next;
} GroupTrimmer;

GroupTrimmer group_trimmer_for(Context *ctx, const SortOrder *order, uint32_t group_count, uint64_t end, RowSink *next);
void group_trimmer_free(GroupTrimmer *trimmer);

// Passes on the rows that it holds.
bool group_trimmer_finish(GroupTrimmer *trimmer);

// Pushes places `first` to `end` of each group, and empties the partition, which holds whole groups by their keys.
bool reduce_group_limit(Partition *rows, const SortOrder *order, uint64_t first, uint64_t end, RowSink *sink);
