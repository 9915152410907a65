// States that are made of exact sums: the heads of a few, and then perhaps a count of rows.
#pragma once

#include "reduce/group/methods.h"

static inline size_t sums_in_state(const Accumulator *accumulator) {
    return accumulator->state_bytes / sizeof(Head);
}

static inline SumColumn sum_column(Accumulator *accumulator, size_t which) {
    return (SumColumn){accumulator->states.data, accumulator->states.size / accumulator->state_bytes,
                       accumulator->state_bytes, which, &accumulator->tails};
}

static inline ExactSum sum_in_state(Accumulator *accumulator, size_t id, size_t which) {
    const SumColumn column = sum_column(accumulator, which);
    return sum_in_column(&column, id);
}

// Of a state that has its tally.
static inline int64_t *count_in_state(const Accumulator *accumulator, size_t id) {
    return (int64_t *)state_of(accumulator, id + 1) - 1;
}

// Adds each value to the sum `which` of its row's state. With `counts` the row is counted too.
bool sum_states_add(Accumulator *accumulator, size_t which, const uint32_t *ids, const double *values, size_t rows,
                    bool counts);

// Comes between that and any reading of the sums.
bool sum_states_settle(Accumulator *accumulator);

// The methods pack() and merge_packed(). A partial is a group's states as they lie, and then any tails.
bool sum_states_pack(Accumulator *accumulator, size_t first, size_t rows, Bytes *partials);
bool sum_states_merge(Accumulator *accumulator, const uint32_t *ids, const Bytes *partials, size_t rows);
