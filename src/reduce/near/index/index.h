// The rows of one side in one cell, held so that those near a query are found quickly: on a line if there is one band
// alone, and else in a tree. Rows with equal keys form a *group*, numbered from 1, and each group is indexed apart.
#pragma once

#include "reduce/near/index/line.h"
#include "reduce/near/index/tree.h"
#include "reduce/table/key_table.h"

typedef struct {
    Context *ctx;
    const Geometry *geometry;
    Extents *extents;
    RowList rows;  // an item is a row's number here
    RunOrder runs; // over those
    KeyTable keys; // a row of each group
    Buffer groups; // by item; 0 for a row that can have no partner
    bool is_built;
    Line line;
    Tree tree;
} NearIndex;

// Copies `runs`, but for its rows. Free it even when this fails.
bool near_index_init(Context *ctx, NearIndex *index, const Geometry *geometry, Side side, const RunOrder *runs);
void near_index_free(NearIndex *index);
bool near_index_clear(NearIndex *index);

// About what it takes for a row, besides the row itself.
uint64_t near_index_row_overhead(const Geometry *geometry);

// Adds `rows`, and keeps them as part of `whole`, which are the same rows of `layout` with any tag before them.
bool near_index_add(NearIndex *index, const RowBatch *rows, const RowLayout *layout, const RowBatch *whole);

// Gives the group of each query, or 0. The first call builds the index, after which no row may be added.
bool near_index_groups(NearIndex *index, const Extents *queries, const RowBatch *rows, uint32_t *groups);

static inline uint32_t near_index_group_count(const NearIndex *index) {
    return index->keys.layout->key_count ? index->keys.count : 1;
}

bool near_index_search(NearIndex *index, const Search *search, Candidates *candidates);
