// The map of one side of a join: it computes the keys, and makes rows of them and of the columns that are used later.
#pragma once

#include "exec/producer.h"
#include "plan/strategy.h"

typedef struct {
    Producer *producer;
    const RowLayout *layout;
    const Expr *const *exprs; // one for each column of the layout
    RowSink *keyless;         // takes the rows with a NULL key, which can have no partner; NULL drops them
} JoinInput;

// `residual_columns` are those that the join's further condition reads.
bool join_input_init(JoinInput *input, const Producer *join, const JoinStrategy *strategy,
                     const Schema *residual_columns, Side side);

// Pushes the rows of a JoinInput whose keys are not NULL.
bool join_input_feed(void *input, RowSink *sink);
