// What the indexes are asked, and how they answer.
#pragma once

#include "reduce/near/extents.h"

// Pairs whose extents overlap. An index appends them, and flushes when it runs out of room.
typedef struct Candidates Candidates;
struct Candidates {
    bool (*flush)(Candidates *candidates); // leaves none
    uint32_t count;
    uint32_t queries[BATCH_ROWS]; // places in the batch
    uint32_t items[BATCH_ROWS];   // numbers of the indexed rows, in the order in which they were added
};

typedef enum {
    SEEK_ALL,
    SEEK_SOME,    // any `most` for each query; on a line, the last ones
    SEEK_NEAREST, // the `most` nearest, and all that could tie with the farthest of those
} Seeking;

typedef struct {
    Seeking seeking;
    uint32_t most;
    const Extents *extents;  // of a batch
    const uint32_t *groups;  // by place in the batch: the number of the indexed rows' key that it has
    const uint32_t *queries; // the places to search for, ascending; in a tree, by group too. No group is 0
    uint32_t count;          // of those
    uint32_t *stopped;       // by place: set to whether there may be more than were given, unless all are sought
    double *limits;          // by place, for SEEK_NEAREST: a distance beyond which none is given; it is lowered
} Search;
