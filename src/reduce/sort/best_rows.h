// The combiner of a sort with a limit: drops rows that cannot be among a rank's first.
#pragma once

#include "data/encoder.h"
#include "reduce/sort/sorter.h"

// Its sink takes batches. It must not be moved.
typedef struct BestRows {
    Sink sink;
    struct BestRowsInlet {
        RowSink sink;
        struct BestRows *best;
    } inlet; // takes the rows of `encoder`
    Encoder encoder;
    BatchBuffer candidates; // the rows of a batch that pass on their first digit
    Sorter held;            // the best rows so far, and those that came since the last cut
    Sorter spare;           // takes the rows that survive a cut
    Buffer threshold;       // the SpelledKey that a row must come before; empty until enough rows have been seen
    uint64_t wanted;        // the limit, with its offset
    bool overflowed;        // the wanted rows are too many to hold, so rows go straight on
    RowSink *next;
} BestRows;

// `wanted` is more than 0. Free it even when this fails.
bool best_rows_init(Context *ctx, BestRows *best, const SortOrder *order, uint64_t wanted, RowSink *next);
void best_rows_free(BestRows *best);

// Passes on the rows that it holds.
bool best_rows_finish(BestRows *best);
