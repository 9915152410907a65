// How the rows of a table that is sorted by a key lie on the ranks: each has a range of keys, without any shuffle.
//
// Only a run finds such an order, since only the rows can show it; see exec/order.
#pragma once

#include "plan/node.h"

typedef enum { ORDER_LIKELY, ORDER_PROVEN, ORDER_REFUTED } OrderProof;

// A table's slices, cut where a column changes its value. Once it is proven, the column ascends and has no NULL. So a
// rank has exactly the rows from its first key up to the next rank's.
typedef struct Slicing {
    const Node *scan;
    ColumnId column;           // of that scan
    const uint64_t *starts;    // the first row of each rank, and the end of the last
    const int64_t *first_keys; // by rank
    OrderProof proof;
    uint64_t longest_run; // once it is proven: no key has more rows
    struct Slicing *next; // of the statement
} Slicing;

enum { MOST_LISTED_COLUMNS = 8 };

// A few columns. One more than there is room for is left out.
typedef struct {
    ColumnId ids[MOST_LISTED_COLUMNS];
    uint32_t count;
} ColumnIds;

bool column_ids_has(const ColumnIds *list, ColumnId id);
void column_ids_add(ColumnIds *list, ColumnId id);

// Each row is on the rank whose range of `slicing` holds its value of any of `columns`. A zeroed one says nothing.
typedef struct {
    Slicing *slicing;
    ColumnIds columns;
    bool ascends; // within each rank too
} Clustering;

// As distribution_project().
Clustering clustering_project(const Clustering *input, const Schema *output, const Expr *const *exprs);

// The column that a key is, with its values as they are, if it can be in order. Else NULL.
const Expr *ordered_column(const Expr *key);

// The first of `keys` by which the rows may be clustered, or `count`.
uint32_t clustering_find_key(const Clustering *clustering, const Expr *const *keys, uint32_t count);

// The rank whose range holds the key.
uint32_t slicing_rank(const Slicing *slicing, uint32_t ranks, int64_t key);
