// Rows from a row: the items of its arrays or lists, or the values between its bounds.
#pragma once

#include "plan/node.h"

// A Series whose arguments are still expressions.
typedef struct {
    SeriesKind kind;
    const Expr *arguments[SERIES_ARGUMENTS];
} SeriesCall;

static inline uint32_t series_argument_count(SeriesKind kind) {
    return kind == SERIES_ITEMS ? 1 : SERIES_ARGUMENTS;
}

// Keeps the columns of `input`, with their ids, and its order. Then it has a column for each call, and the place.
const Node *plan_generate(Planner *planner, const Node *input, const SeriesCall *calls, uint32_t count,
                          bool keeps_empty);

// How many of a NODE_GENERATE's columns are its input's.
uint32_t generate_passed_count(const Node *generate);

// The column of its input that is an argument of one of its series.
const Field *generate_argument(const Node *generate, const Series *series, uint32_t index);

// The number of values, for a step that is not 0. The 2^64 values of the longest closed range count as one less.
static inline uint64_t range_length(int64_t first, int64_t end, int64_t step, bool is_closed) {
    if (first == end || (first < end) != (step > 0))
        return first == end && is_closed;
    const uint64_t span = (step > 0 ? (uint64_t)end - (uint64_t)first : (uint64_t)first - (uint64_t)end) - !is_closed;
    const uint64_t stride = step > 0 ? (uint64_t)step : -(uint64_t)step;
    return min_u64(stride == 1 ? span : span / stride, UINT64_MAX - 1) + 1;
}

#define fail_zero_step(ctx, status) fail(ctx, status, "the step of a range cannot be 0")
