// How each row of a stream compares with the one before it.
#pragma once

#include "reduce/sort/sort_key.h"

typedef enum __attribute__((packed)) { STEP_LEVEL, STEP_UP, STEP_DOWN } Step;

typedef struct {
    Context *ctx;
    SortOrder order;
    Buffer last; // a copy of the last row; empty at the start
} StepFinder;

// Compares by the first `key_count` keys of the order.
static inline StepFinder step_finder_for(Context *ctx, const SortOrder *order, uint32_t key_count) {
    return (StepFinder){.ctx = ctx, .order = sort_order(order->layout, order->keys, key_count)};
}

static inline void step_finder_free(StepFinder *finder) {
    buffer_free(&finder->last);
}

// The first row of all is a step up.
bool find_steps(StepFinder *finder, const RowBatch *batch, Step *steps);
