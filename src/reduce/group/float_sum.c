// Compensated sums and averages of floats. A state is the sum, what rounding has lost, and perhaps the count.
#include "reduce/group/methods.h"

#include <math.h>

// The count is a float too, which is exact up to 2^53 rows.
enum { SUM, LOST, COUNT, STATE_ITEMS };

// Knuth's two-sum, which finds the rounding error without a branch.
ALWAYS_INLINE void add(double *sum, double *lost, double value) {
    const double before = *sum;
    const double after = before + value;
    const double taken = after - before;
    *lost += (before - (after - taken)) + (value - taken);
    *sum = after;
}

ALWAYS_INLINE void add_rows(double *restrict states, const uint32_t *ids, const double *values, size_t rows,
                            size_t items) {
    for (size_t i = 0; i < rows; i++) {
        double *state = states + ids[i] * items;
        add(&state[SUM], &state[LOST], values[i]);
        if (items > COUNT)
            state[COUNT]++;
    }
}

static bool update(Accumulator *accumulator, const uint32_t *ids, Vector arguments, size_t rows) {
    if (has_tally(accumulator))
        add_rows(state_of(accumulator, 0), ids, arguments.values, rows, STATE_ITEMS);
    else
        add_rows(state_of(accumulator, 0), ids, arguments.values, rows, COUNT);
    return true;
}

VECTORISED static void update_sole(Accumulator *accumulator, Vector arguments, size_t rows) {
    const double *values = arguments.values;
    double *state = state_of(accumulator, SOLE_GROUP);
    double sums[LANES] = {0};
    double lost[LANES] = {0};
    size_t i = 0;
    for (; i + LANES <= rows; i += LANES)
#pragma GCC unroll 1
        for (size_t lane = 0; lane < LANES; lane++)
            add(&sums[lane], &lost[lane], values[i + lane]);
    for (size_t lane = 0; lane < LANES; lane++) {
        add(&state[SUM], &state[LOST], sums[lane]);
        state[LOST] += lost[lane];
    }
    for (; i < rows; i++)
        add(&state[SUM], &state[LOST], values[i]);
    state[COUNT] += (double)rows;
}

static void merge(Accumulator *accumulator, const uint32_t *ids, const void *states, size_t rows) {
    const size_t items = accumulator->state_bytes / sizeof(double);
    for (size_t i = 0; i < rows; i++) {
        const double *partial = (const double *)states + i * items;
        double *state = state_of(accumulator, ids[i]);
        add(&state[SUM], &state[LOST], partial[SUM]);
        for (size_t item = LOST; item < items; item++)
            state[item] += partial[item];
    }
}

static bool finish(const Accumulator *accumulator, const void *states, size_t rows, void *values, uint8_t *nulls) {
    const size_t items = accumulator->state_bytes / sizeof(double);
    for (size_t i = 0; i < rows; i++) {
        const double *state = (const double *)states + i * items;
        // Once the sum is infinite or NaN, the loss is NaN and means nothing.
        const double sum = isfinite(state[LOST]) ? state[SUM] + state[LOST] : state[SUM];
        nulls[i] = items > COUNT && state[COUNT] == 0;
        ((double *)values)[i] = accumulator->function == AGGREGATE_AVG && !nulls[i] ? sum / state[COUNT] : sum;
    }
    return true;
}

const AccumulatorMethods FLOAT_SUM_METHODS = {
    STATE_ITEMS * sizeof(double), sizeof(double), false, update, update_sole, merge, finish};
