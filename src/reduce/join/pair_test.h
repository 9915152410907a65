// Tests pairs of rows against a join's residual condition.
#pragma once

#include "data/decoder.h"
#include "expr/evaluator.h"
#include "reduce/join/join.h"

typedef struct {
    Decoder input;
    Evaluator *condition; // NULL where there is none
} PairTest;

// Takes a zeroed test. Free it even when this fails.
bool pair_test_init(Context *ctx, PairTest *test, const JoinSpec *spec);
void pair_test_free(PairTest *test);

// Lists the places of the pairs that pass, of at most BATCH_ROWS, and sets `count` to how many do.
bool pair_test_select(PairTest *test, const char *const *left, const char *const *right, uint32_t *count,
                      uint32_t *selected);
