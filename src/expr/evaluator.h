// Evaluates expressions a batch at a time.
#pragma once

#include "data/batch.h"
#include "expr/expr.h"

typedef struct Evaluator Evaluator;

// Columns are found in `input` by their ids. The expressions must outlive the evaluator.
Evaluator *evaluator_create(Context *ctx, const Schema *input, const Expr *const *exprs, uint32_t count);
void evaluator_free(Evaluator *evaluator);

// Fills one vector for each expression, valid until the next call and no longer than `batch`. A bare column is not
// copied.
bool evaluator_run(Evaluator *evaluator, const Batch *batch, Vector *results);

// Pushes the results to `sink`: in several batches, if that is needed to keep the text that they make small.
bool evaluator_push(Evaluator *evaluator, const Batch *batch, Sink *sink);

// For an evaluator of one bool expression: the rows for which it is true, in order. `selected` has room for
// BATCH_ROWS.
bool evaluator_select(Evaluator *evaluator, const Batch *batch, uint32_t *selected, uint32_t *count);
