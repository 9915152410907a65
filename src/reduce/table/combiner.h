// The bounded table in which a map folds rows with equal keys before the shuffle.
#pragma once

#include "reduce/table/hot_keys.h"

// In buckets. Beyond the cache, folding a row costs more than sending it, unless each row that is sent has cost calls
// of a program's functions, or the rows come in laps and so pass through the table in order.
typedef enum { COMBINER_IN_CACHE = 16, COMBINER_FOR_CALLS = 96, COMBINER_FOR_LAPS = 1024 } CombinerSize;

typedef struct {
    KeyTable table;          // its owner adds the keys, and keeps any states beside it
    CombinerSize size;       // at which it is full
    HotKeys hot;             // among the rows that bypass the table
    uint64_t rows_seen;      // since it was emptied
    uint64_t rows_to_bypass; // before the table is tried again
    uint64_t next_bypass;    // the next stretch, as a multiple of the rows that filled the table
} Combiner;

// Free it even when this fails.
bool combiner_init(Context *ctx, Combiner *combiner, const RowLayout *layout, CombinerSize size);
void combiner_free(Combiner *combiner);

// Counts `rows` that are about to come, and tells whether they should go past the table.
bool combiner_bypasses(Combiner *combiner, uint32_t rows);

// Pushes rows that bypass the table to `next`, but those of hot keys to `hot`, or nowhere when that is NULL. A key is
// hot only after one of its rows has gone to `next`.
bool combiner_pass(Combiner *combiner, const RowLayout *layout, const RowBatch *batch, RowSink *next, RowSink *hot);

// `extra_bytes` is what the caller keeps beside the table.
bool combiner_is_full(const Combiner *combiner, uint64_t extra_bytes);

// Judges the table and empties it.
bool combiner_restart(Combiner *combiner);

// Empties the table for rows of other keys, and forgets all verdicts.
bool combiner_start_anew(Combiner *combiner);

// A sink that passes on only the rows that its combiner has not seen.
typedef struct {
    RowSink sink;
    Combiner combiner;
    RowSink *next;
} Deduplicator;

bool deduplicator_init(Context *ctx, Deduplicator *deduplicator, const RowLayout *layout, RowSink *next);
