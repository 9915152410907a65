// What each family of aggregates does to its states.
//
// Methods know nothing of arrays that are taken item by item. A group then has a state for each item, side by side, and
// they get the items as rows and the states' numbers as ids.
#pragma once

#include "reduce/group/accumulator.h"

typedef struct AccumulatorMethods {
    size_t state_bytes; // whole words
    size_t tally_bytes; // the end of a state that only averages, and groups that may see no value, need

    // Whether the arguments come as they are. If not, they have no NULLs and are of the widened_kind().
    bool takes_any;
    bool (*update)(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, size_t rows);
    bool (*update_one)(Accumulator *accumulator, uint32_t id, const Vector *arguments, size_t rows); // optional

    // Optional. Row `i` belongs to the state `first` + `i`. The one argument is widened, and may have NULLs.
    bool (*update_range)(Accumulator *accumulator, size_t first, Vector argument, size_t rows);

    // Optional. Brings the states up to date, where update() may leave work undone.
    bool (*settle)(Accumulator *accumulator);

    // A partial is a group's states as they lie, for merge(); or a string, where states point to more. With neither,
    // results serve as partials, and are merged by update(). The ids of pack() and merge_packed() are those of groups.
    void (*merge)(Accumulator *accumulator, const uint32_t *ids, const void *states, size_t rows);
    bool (*pack)(Accumulator *accumulator, size_t first, size_t rows, Bytes *partials);
    bool (*merge_packed)(Accumulator *accumulator, const uint32_t *ids, const Bytes *partials, size_t rows);

    // `nulls` comes zeroed.
    bool (*finish)(Accumulator *accumulator, size_t first, size_t rows, void *values, uint8_t *nulls);

    // Optional. Both vectors of the slide are there. Unless it `takes_any`, they are widened, and the first argument's
    // flags mark the rows in which any is NULL. `values` is NULL when no results are wanted.
    bool (*slide)(Accumulator *accumulator, size_t id, Slide slide, void *values, uint8_t *nulls);
} AccumulatorMethods;

extern const AccumulatorMethods COUNT_METHODS, TRUTH_METHODS, INTEGER_SUM_METHODS, FLOAT_SUM_METHODS, VARIANCE_METHODS,
    COVARIANCE_METHODS, REGRESSION_METHODS, CORRELATION_METHODS, EXTREME_METHODS, ARG_EXTREME_METHODS,
    KEPT_EXTREME_METHODS, KEPT_ARG_EXTREME_METHODS, SOME_ROW_METHODS;

// int64, uint64, int128 or float64.
static inline TypeKind widened_kind(TypeKind kind) {
    return kind_is_float(kind) ? TYPE_FLOAT64 : kind_size(kind) < sizeof(int64_t) ? TYPE_INT64 : kind;
}

static inline bool has_tally(const Accumulator *accumulator) {
    return accumulator->state_bytes == accumulator->methods->state_bytes;
}

static inline void *state_of(const Accumulator *accumulator, size_t id) {
    return accumulator->states.data + id * accumulator->state_bytes;
}

static inline bool row_is_null(Vector vector, size_t row) {
    return vector.nulls && vector.nulls[row];
}

// An array is missing when all its items are.
static inline bool value_is_present(const uint8_t *nulls, size_t row, size_t items) {
    return !nulls || (items == 1 ? !nulls[row] : memchr(nulls + row * items, 0, items) != NULL);
}
