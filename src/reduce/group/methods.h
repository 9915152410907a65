// What each family of aggregates does to its states.
#pragma once

#include "reduce/group/accumulator.h"

// Independent running values in a loop, so that it vectorises though floats do not associate.
enum { LANES = 16 };

typedef struct AccumulatorMethods {
    size_t state_bytes; // whole words
    size_t tally_bytes; // the end of a state that only averages, and groups that may see no value, need

    // Whether the arguments come as they are. If not, they have no NULLs and are of the widened_kind().
    bool takes_any;
    bool (*update)(Accumulator *accumulator, const uint32_t *ids, Vector arguments, size_t rows);
    void (*update_sole)(Accumulator *accumulator, Vector arguments, size_t rows); // optional

    // NULL when results serve as partial states, and are merged by update().
    void (*merge)(Accumulator *accumulator, const uint32_t *ids, const void *states, size_t rows);

    // `nulls` comes zeroed.
    bool (*finish)(const Accumulator *accumulator, const void *states, size_t rows, void *values, uint8_t *nulls);
} AccumulatorMethods;

extern const AccumulatorMethods COUNT_METHODS, INTEGER_SUM_METHODS, FLOAT_SUM_METHODS, EXTREME_METHODS,
    VARIANCE_METHODS, KEPT_EXTREME_METHODS, SOME_ROW_METHODS;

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
