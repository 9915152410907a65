// Variances and standard deviations, by Welford's update and Chan's merge. Values are measured from the first one that
// a state saw, and integers are subtracted exactly, so large values with a small spread lose no digits.
#include "reduce/group/methods.h"

#include <math.h>

typedef union {
    int128 integer;
    double real;
} Point;

typedef struct {
    Point origin;
    double count;
    double mean;    // from the origin
    double squares; // of the distances from the mean
} Moments;

ALWAYS_INLINE Point point_at(const void *values, size_t row, TypeKind kind) {
    switch (kind) {
    case TYPE_FLOAT64: return (Point){.real = ((const double *)values)[row]};
    case TYPE_INT64: return (Point){((const int64_t *)values)[row]};
    case TYPE_UINT64: return (Point){((const uint64_t *)values)[row]};
    default: return (Point){((const int128 *)values)[row]};
    }
}

ALWAYS_INLINE double distance(Point from, Point to, TypeKind kind) {
    if (kind == TYPE_FLOAT64)
        return to.real - from.real;
    int128 exact;
    if (__builtin_sub_overflow(to.integer, from.integer, &exact))
        return (double)to.integer - (double)from.integer;
    // Converting 128 bits takes a call.
    return exact == (int64_t)exact ? (double)(int64_t)exact : (double)exact;
}

ALWAYS_INLINE void add_rows(Moments *states, const uint32_t *ids, const void *values, size_t rows, TypeKind kind) {
    for (size_t i = 0; i < rows; i++) {
        Moments *state = &states[ids[i]];
        const Point point = point_at(values, i, kind);
        if (state->count == 0)
            state->origin = point;
        const double value = distance(state->origin, point, kind);
        const double step = value - state->mean;
        state->mean += step / ++state->count;
        state->squares += step * (value - state->mean);
    }
}

static bool update(Accumulator *accumulator, const uint32_t *ids, Vector arguments, size_t rows) {
    const TypeKind kind = widened_kind(accumulator->argument.kind);
    if (kind == TYPE_FLOAT64)
        add_rows(state_of(accumulator, 0), ids, arguments.values, rows, TYPE_FLOAT64);
    else
        add_rows(state_of(accumulator, 0), ids, arguments.values, rows, kind);
    return true;
}

static void unite(Moments *state, const Moments *other, TypeKind kind) {
    if (state->count == 0) {
        *state = *other;
    } else if (other->count > 0) {
        const double step = distance(state->origin, other->origin, kind) + (other->mean - state->mean);
        const double share = other->count / (state->count + other->count);
        state->squares += other->squares + step * step * state->count * share;
        state->mean += step * share;
        state->count += other->count;
    }
}

ALWAYS_INLINE double sum_in_lanes(const double *values, size_t rows) {
    double sums[LANES] = {0};
    size_t i = 0;
    for (; i + LANES <= rows; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += values[i + lane];
    double sum = 0;
    for (; i < rows; i++)
        sum += values[i];
    for (size_t lane = 0; lane < LANES; lane++)
        sum += sums[lane];
    return sum;
}

// Two passes over the batch need no division for each row.
VECTORISED static void update_sole(Accumulator *accumulator, Vector arguments, size_t rows) {
    const TypeKind kind = widened_kind(accumulator->argument.kind);
    Moments batch = {.origin = point_at(arguments.values, 0, kind), .count = (double)rows};
    double terms[BATCH_ROWS];
    if (kind == TYPE_FLOAT64)
        for (size_t i = 0; i < rows; i++)
            terms[i] = ((const double *)arguments.values)[i] - batch.origin.real;
    else
        for (size_t i = 0; i < rows; i++)
            terms[i] = distance(batch.origin, point_at(arguments.values, i, kind), kind);
    batch.mean = sum_in_lanes(terms, rows) / batch.count;
    for (size_t i = 0; i < rows; i++)
        terms[i] = (terms[i] - batch.mean) * (terms[i] - batch.mean);
    batch.squares = sum_in_lanes(terms, rows);
    unite(state_of(accumulator, SOLE_GROUP), &batch, kind);
}

static void merge(Accumulator *accumulator, const uint32_t *ids, const void *states, size_t rows) {
    const TypeKind kind = widened_kind(accumulator->argument.kind);
    for (size_t i = 0; i < rows; i++)
        unite(state_of(accumulator, ids[i]), (const Moments *)states + i, kind);
}

static bool finish(const Accumulator *accumulator, const void *states, size_t rows, void *values, uint8_t *nulls) {
    const AggregateFunction function = accumulator->function;
    const bool of_sample = function == AGGREGATE_VAR_SAMP || function == AGGREGATE_STDDEV_SAMP;
    const bool takes_root = function == AGGREGATE_STDDEV_SAMP || function == AGGREGATE_STDDEV_POP;
    for (size_t i = 0; i < rows; i++) {
        const Moments *state = (const Moments *)states + i;
        const double freedom = state->count - of_sample;
        nulls[i] = freedom <= 0;
        const double variance = nulls[i] ? 0 : state->squares / freedom;
        ((double *)values)[i] = takes_root ? sqrt(variance) : variance;
    }
    return true;
}

const AccumulatorMethods VARIANCE_METHODS = {sizeof(Moments), 0, false, update, update_sole, merge, finish};
