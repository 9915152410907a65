// Tries the candidates of an index against the join's condition, and gives the rows of the result.
#pragma once

#include "reduce/join/pair_test.h"
#include "reduce/near/cells/cuts.h"
#include "reduce/near/join/queries.h"
#include "reduce/near/spec.h"

typedef struct {
    Candidates candidates; // first, so that their flush leads back here
    Context *ctx;
    const NearSpec *spec;
    NearIndex index;
    const Slice *slice;              // at hand
    const KeyRange *region;          // of the cell at hand; NULL if there is only one
    const char *rows[2][BATCH_ROWS]; // by side: those of the candidates
    PairTest test;
    Extents *reaches[2]; // where rows of both sides are copied
    Decoder output;
    uint64_t tried;
} Trial;

// Takes a zeroed trial. Free it even when this fails.
bool trial_init(Context *ctx, Trial *trial, const NearSpec *spec, Sink *sink);
void trial_free(Trial *trial);

// Sets `rows` for the first `count` of some pairs of the slice and the index.
void trial_pick_rows(Trial *trial, const uint32_t *queries, const uint32_t *items, uint32_t count);

// Both leave fewer candidates, with their rows. They count those that they drop in `rejected`, by query, if that is
// given. The first keeps those that meet the condition, and the second those that no other cell gives.
bool trial_test(Trial *trial, uint32_t *rejected);
bool trial_drop_repeats(Trial *trial, uint32_t *rejected);

// Gives rows of `side` without a partner.
bool trial_give_alone(Trial *trial, Side side, const RowBatch *rows);
