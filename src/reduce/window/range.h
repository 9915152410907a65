// The edges of frames in RANGE. Each value of the order key has a position, which ascends with the rows of a partition.
// An edge is the first row of the partition whose position is not below the edge's target.
#pragma once

#include "reduce/window/track.h"
#include "reduce/window/window.h"

typedef struct {
    Track *track;
    SortKey key; // its column is the track's
    FrameEdge edge;
    bool is_end;
    Pile keys;
    int128 *targets;   // of the batch at hand
    int128 *positions; // of the rows `held`
    Span held;
    uint64_t row;  // the last edge that was found
    int128 target; // and its target
} RangeEdge;

// The first four members are set before. Free it even when this fails.
bool range_edge_init(RangeEdge *edge);
void range_edge_free(RangeEdge *edge);

// The least target of the rank's row and those after it in its partition, or the greatest of it and those before.
bool range_edge_target(RangeEdge *edge, uint64_t row, bool greatest, int128 *target);

// The first of `rows`, which are of one partition, that is not below `target`; or their end.
bool range_edge_search(RangeEdge *edge, Span rows, int128 target, uint64_t *found);

// The edges of the next of the rank's rows, given their partitions. They lie in `zone` or at its end.
bool range_edge_find(RangeEdge *edge, Span rows, const uint64_t *begins, const uint64_t *ends, Span zone,
                     uint64_t *edges);
