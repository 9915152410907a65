// Brings the rows that search an index to it, a *slice* at a time. For a tree they first wait in a chunk and are put in
// order, since neighbours search it together.
#pragma once

#include "reduce/near/cells/guests.h"
#include "reduce/near/index/index.h"

// With so many queries for each indexed row, those that search together reach few of them.
enum { QUERIES_PER_ITEM = 32 };

typedef struct {
    const RowBatch *rows; // past any tags
    Extents *extents;
    const uint32_t *groups; // 0 for a row without a partner in the index
} Slice;

typedef struct {
    RowSink sink;
    bool (*search)(void *state, const Slice *slice);
    void *state;
    NearIndex *index;
    const RowLayout *layout; // of the rows that come, which may be tagged; change it only after a flush
    Extents *extents;
    RowList chunk;
    Buffer groups;
    Arranger arranger;
} Queries;

// Takes zeroed queries with their `search`, `state` and `index`. Free them even when this fails.
bool queries_init(Queries *queries);
void queries_free(Queries *queries);

// Searches for the rows that wait.
bool queries_flush(Queries *queries);
