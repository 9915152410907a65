// What quantiles mean: which of some sorted values they need, and what they make of those.
//
// Places count from 0. Each fraction needs two, which are equal unless it lies between two values.
#pragma once

#include "base/arena.h"
#include "data/batch.h"
#include "reduce/kinds.h"

enum { PLACES_PER_FRACTION = 2 };

static inline bool aggregate_is_quantile(AggregateFunction function) {
    return function == AGGREGATE_MEDIAN || function == AGGREGATE_QUANTILE_CONT || function == AGGREGATE_QUANTILE_DISC;
}

// Whether the call takes the values from the greatest down, as WITHIN GROUP (ORDER BY x DESC) asks.
static inline bool options_descend(const AggregateOptions *options) {
    return options && options->order_count && options->order->descending;
}

// One call.
typedef struct {
    Type argument, result;
    const double *fractions;
    uint32_t count; // of those
    bool interpolates;
    bool descending;
} Quantile;

Quantile quantile_for(AggregateFunction function, const AggregateOptions *options, Type argument, Type result);

// Without interpolation, the value that is taken is number ceil(count * this), counted from 1, or else the first.
double quantile_share(double fraction);

// For `count` values, at least one.
void quantile_places(const Quantile *quantile, uint64_t count, uint64_t *places);

// Fills row `row` of `results` from the ordinals at those places; with NULLs when `count` is 0.
bool quantile_finish(Context *ctx, const Quantile *quantile, uint64_t count, const int64_t *found,
                     const VectorBuffer *results, size_t row);

// The first rows of `results` as a vector.
Vector results_vector(const VectorBuffer *results, Type type, size_t rows);
