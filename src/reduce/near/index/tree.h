// A k-d tree of extents, whose branches have their bounding boxes. packets.h has the search.
#pragma once

#include "reduce/near/index/arranger.h"
#include "reduce/near/index/runs.h"
#include "reduce/near/index/search.h"

// Large leaves are quicker to build and slower to search. They are not for choosing partners.
enum { LEAF_SIZE = 12, LARGE_LEAF_SIZE = 32 };

// Reaches from any place within FARTHEST to any other, and the sum of two still has a square.
static const double LONGEST_RADIUS = 1e153;

// A branch that a search has yet to enter.
typedef struct {
    size_t branch;
    double gap; // from the queries, at least
} Waiting;

// An extent is its centre, its radius, and the two ends of each stretch. A box is the two ends of its centres on each
// axis, their greatest radius, the two ends of each band, and, on the axis where its children part, the end of the
// first and the start of the second. All are float64.
typedef struct Tree Tree;
typedef bool TreeSearcher(Tree *tree, const Search *search, Candidates *candidates);
struct Tree {
    Context *ctx;
    const Geometry *geometry;
    TreeSearcher *search;
    Arranger arranger;
    double weights[MOST_AXES]; // that the rows were arranged by
    Buffer added;              // by item: its extent
    Buffer extents;            // by place in the arranger's order
    Buffer boxes;              // by branch
    Buffer run_ends;           // by place in a long leaf, if partners are chosen: the end of its run
    Buffer stack, hits, heaps; // for a search
};

ALWAYS_INLINE size_t extent_size(size_t ball_axes, size_t bands) {
    return ball_axes + 1 + 2 * bands;
}

ALWAYS_INLINE size_t box_size(size_t ball_axes, size_t bands) {
    return 2 * (ball_axes + bands) + 3;
}

// It searches with the best vectors of this processor that have at most so many bits.
Tree tree_for(Context *ctx, const Geometry *geometry, uint32_t most_bits);
void tree_free(Tree *tree);
void tree_clear(Tree *tree);
bool tree_add(Tree *tree, const Extents *extents);

// `groups` has a number for each item that was added; those with 0 are left out. `queries` are like those to come.
bool tree_build(Tree *tree, const uint32_t *groups, uint32_t group_count, const RunOrder *runs, const Extents *queries);

TreeSearcher search_packets_128, search_packets_256, search_packets_512;
