// Finds the keys that many rows share, from a sample of the rows as they pass.
//
// Each slot of a small sketch votes for one hash: a sampled row adds a vote if it has that hash, and takes one away if
// not. So only a hash that outnumbers all others of its slot gathers votes, and its key then becomes a suspect.
#pragma once

#include "reduce/table/key_table.h"

typedef struct {
    uint64_t gap;          // the mean distance between sampled rows
    uint64_t fewest_votes; // that make a suspect, however few the rows
    uint64_t rarest;       // a suspect has at least one in this many of the rows so far
} Suspicion;

typedef struct {
    KeyTable suspects; // keys alone
    Suspicion suspicion;
    Buffer votes;          // the sketch: a hash and its votes for each slot
    Buffer key;            // a new suspect's key, as a row of its own
    uint64_t rows_seen;    // in this stream
    uint64_t rows_to_skip; // before the next that is sampled
    uint64_t draws;        // random numbers taken so far
} HotKeys;

// `key_layout` has the key columns and no others. Free it even when this fails.
bool hot_keys_init(Context *ctx, HotKeys *hot, const RowLayout *key_layout);
void hot_keys_free(HotKeys *hot);

// Starts on another stream of rows, and keeps the suspects.
bool hot_keys_restart(HotKeys *hot, Suspicion suspicion);
bool hot_keys_watch(HotKeys *hot, const RowLayout *layout, const RowBatch *batch);
