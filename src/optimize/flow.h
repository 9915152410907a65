// What is known about the rows that leave a node: how many they are, and on which ranks they lie.
//
// --explain works these out from estimates. The executor uses the same functions, but puts in real counts as it
// learns them.
#pragma once

#include "plan/node.h"

// Keeps products of dozens of sizes finite.
static const double MOST_ROWS = 1e30;

// A column that holds one of the keys by whose hash the rows were placed.
typedef struct {
    uint32_t key;
    ColumnId column;
    bool covers_nulls; // rows in which it is NULL are placed by the hash too
} PlacedColumn;

// With no keys, nothing is known.
typedef struct {
    uint32_t key_count;
    const Type *key_types;
    const PlacedColumn *columns;
    uint32_t column_count;
} Placement;

typedef struct {
    double rows;      // over all ranks; an estimate
    double most_rows; // a bound
    double row_bytes;
    Placement placement;
} Flow;

static inline double flow_bytes(const Flow *flow) {
    return flow->rows * flow->row_bytes;
}

// Estimates a node's size. Places the rows of nodes that only map; for the others, their strategy does.
bool flow_through(Arena *arena, const Node *node, const Flow *inputs, Flow *flow);

// The rows of a pruned plan, by flow_through() alone.
double guess_rows(Arena *arena, const Node *node);

// The share of rows that a condition is taken to keep, without a sample.
double kept_share(const Expr *condition);

// The entry for `column` as key number `key`, or NULL.
const PlacedColumn *placement_find(const Placement *placement, uint32_t key, ColumnId column);

// Whether rows that agree in all of `columns` lie on one rank.
bool placement_groups(const Placement *placement, const Schema *columns);

// Rows placed by the hash of all of `columns`, in order.
bool placement_by(Arena *arena, const Schema *columns, Placement *placement);

bool placement_add(Arena *arena, Placement *placement, PlacedColumn column);
