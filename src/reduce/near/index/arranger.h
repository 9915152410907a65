// Puts rows in an order in which neighbours in space lie together, and can note the tree that this order has.
#pragma once

#include "reduce/near/extents.h"

// The first child of a branch follows it.
typedef struct {
    uint32_t first, end; // its places in the order
    uint32_t second;     // its second child, or 0 in a leaf
    uint32_t axis;       // on which the first child lies below the second
} Branch;

// Start one with `ctx`, `geometry` and `leaf_size`.
typedef struct {
    Context *ctx;
    const Geometry *geometry;
    uint32_t leaf_size; // at which rows are left in any order
    bool notes_branches;
    uint32_t count;
    Buffer places[MOST_AXES]; // by row: the middle of its extent
    Buffer order;             // the numbers of the rows; those of group 0 come first
    Buffer group_starts;      // by group: its first place in the order
    Buffer branches;
    Buffer roots;   // by group: its branch, if it has rows
    uint32_t depth; // of the deepest branch
    Buffer starts;  // those of the slots of all grids at hand
    Buffer room[2], coordinates;
} Arranger;

void arranger_free(Arranger *arranger);
void arranger_clear(Arranger *arranger);
bool arranger_add(Arranger *arranger, const Extents *extents);

// `groups` has a number for each row. A step on each axis counts by its weight.
bool arranger_run(Arranger *arranger, const uint32_t *groups, uint32_t group_count, const double *weights);
