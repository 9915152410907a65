// Every guess about how many rows a node gives, short of a sample.
//
// The optimiser and --explain start from the sizes of tables. A run uses the same rules, but puts in real counts as it
// learns them. All ranks get the same numbers.
#pragma once

#include "plan/node.h"

// Keeps products of dozens of sizes finite.
static const double MOST_ROWS = 1e30;

// A join tries this many pairs for each of its rows in the time that placing them for a search takes.
static const double PAIRS_PER_PLACED_ROW = 16;

typedef struct {
    double rows;      // over all ranks
    double most_rows; // a bound that always holds
    double row_bytes;
} Estimate;

static inline double estimate_bytes(const Estimate *estimate) {
    return estimate->rows * estimate->row_bytes;
}

// Of rows that have been counted.
static inline Estimate estimate_exact(uint64_t rows, uint64_t bytes) {
    return (Estimate){(double)rows, (double)rows, (double)bytes / (double)max_u64(1, rows)};
}

// From those of the node's inputs. The one input of a NODE_SHARED is the root of its part.
Estimate estimate_node(const Node *node, const Estimate *inputs);

// Of a pruned plan, by estimate_node() alone.
Estimate estimate_plan(Arena *arena, const Node *node);

// The share of rows that a condition is taken to keep.
double kept_share(const Expr *condition);

// Whether sending `bytes` to every rank beats shuffling them and `saved` bytes more.
bool broadcast_pays(const Context *ctx, double bytes, double saved, uint32_t ranks);
