// count_if, bool_and and bool_or. All are kept as counts, so that rows can be taken back.
#include "reduce/group/methods.h"

typedef struct {
    uint64_t values, trues;
} Truths;

static bool update(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, size_t rows) {
    Truths *states = state_of(accumulator, 0);
    const int64_t *values = arguments->values;
    for (size_t i = 0; i < rows; i++) {
        states[ids[i]].values++;
        states[ids[i]].trues += values[i] != 0;
    }
    return true;
}

VECTORISED static bool update_one(Accumulator *accumulator, uint32_t id, const Vector *arguments, size_t rows) {
    Truths *state = state_of(accumulator, id);
    const int64_t *values = arguments->values;
    uint64_t trues = 0;
    for (size_t i = 0; i < rows; i++)
        trues += values[i] != 0;
    *state = (Truths){state->values + rows, state->trues + trues};
    return true;
}

static void merge(Accumulator *accumulator, const uint32_t *ids, const void *states, size_t rows) {
    const Truths *partials = states;
    for (size_t i = 0; i < rows; i++) {
        Truths *state = state_of(accumulator, ids[i]);
        *state = (Truths){state->values + partials[i].values, state->trues + partials[i].trues};
    }
}

ALWAYS_INLINE void finish_one(AggregateFunction function, Truths state, size_t row, void *values, uint8_t *nulls) {
    nulls[row] = state.values == 0;
    if (function == AGGREGATE_COUNT_IF)
        ((uint64_t *)values)[row] = state.trues;
    else
        ((uint8_t *)values)[row] = function == AGGREGATE_BOOL_OR ? state.trues > 0 : state.trues == state.values;
}

static bool finish(Accumulator *accumulator, size_t first, size_t rows, void *values, uint8_t *nulls) {
    const Truths *states = state_of(accumulator, first);
    for (size_t i = 0; i < rows; i++)
        finish_one(accumulator->function, states[i], i, values, nulls);
    return true;
}

ALWAYS_INLINE void count_row(Truths *state, Vector vector, size_t row, int sign) {
    if (row_is_null(vector, row))
        return;
    state->values += (uint64_t)sign;
    state->trues += ((const int64_t *)vector.values)[row] ? (uint64_t)sign : 0;
}

static bool slide_truths(Accumulator *accumulator, size_t id, Slide slide, void *values, uint8_t *nulls) {
    const AggregateFunction function = accumulator->function;
    const Vector leaving = *slide.leaving;
    const Vector entering = *slide.entering;
    Truths *home = state_of(accumulator, id);
    Truths state = *home;
    SLIDE_STEPS(&slide, step, row, state = (Truths){0}, count_row(&state, leaving, row, -1),
                count_row(&state, entering, row, 1), if (values) finish_one(function, state, step, values, nulls))
    *home = state;
    return true;
}

const AccumulatorMethods TRUTH_METHODS = {.state_bytes = sizeof(Truths),
                                          .update = update,
                                          .update_one = update_one,
                                          .merge = merge,
                                          .finish = finish,
                                          .slide = slide_truths};
