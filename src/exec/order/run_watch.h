// Watches a column of integers for whether it ascends, and for how many rows in a run have one value.
#pragma once

#include "data/batch.h"

// Only one value in so many is looked at for the runs.
enum { RUN_STRIDE = 16 };

// Start one with its sink and its kind, by run_watch_for().
typedef struct {
    Sink sink; // takes batches of that one column, and has enough at the first value that is out of order
    TypeKind kind;
    bool is_broken; // by such a value, or a NULL
    uint64_t rows;
    int64_t first, last;
    int64_t sampled;
    uint64_t streak; // the samples in a row that have been equal to it
    uint64_t longest_streak;
} RunWatch;

RunWatch run_watch_for(TypeKind kind);

// No run has been longer.
static inline uint64_t run_watch_longest(const RunWatch *watch) {
    return (watch->longest_streak + 1) * RUN_STRIDE;
}
