// The hash join of one rank, in all six kinds. No key is NULL. join.c has the method.
#pragma once

#include "data/store/partition.h"
#include "expr/expr.h"
#include "reduce/kinds.h"
#include "reduce/table/key_table.h"

typedef struct {
    JoinKind kind;
    const RowLayout *layouts[2]; // by Side, with the same key columns
    const Expr *residual;        // what a pair must meet besides equal keys; may be NULL
    Schema residual_columns;     // those that it reads
    Schema output;               // columns of either side, found by their ids
} JoinSpec;

// Without pairs to make or test, only the presence of a key matters, however many rows share it.
static inline bool only_presence_matters(const JoinSpec *spec) {
    return !join_makes_pairs(spec->kind) && !spec->residual;
}

typedef struct Joiner Joiner;

Joiner *joiner_create(Context *ctx, const JoinSpec *spec, Sink *sink);
void joiner_free(Joiner *joiner);

// Joins two partitions, the left one first, bucket by bucket, and empties them. One side counts as progress.
bool join_partitions(Joiner *joiner, const Partition *inputs, Side counted);

// The same where the matches of `side` are not tracked, and its rows are `kept` for next time. Skips the buckets in
// which `other` has none.
bool join_keeping(Joiner *joiner, Side side, const Partition *kept, const Partition *other);

// Builds all of `input` as `side`, whose matches must not be tracked, and returns the sink for the other side's rows.
RowSink *join_stream(Joiner *joiner, Side side, const Partition *input);

// The table that it has built.
const KeyTable *join_table(const Joiner *joiner);

// The sink for rows of `side` that are known to have no partner. Valid until the next call.
RowSink *join_unmatched(Joiner *joiner, Side side);
