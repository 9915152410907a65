// Counts of rows, or of values.
#include "reduce/group/methods.h"

static bool update(Accumulator *accumulator, const uint32_t *ids, const Vector *arguments, size_t rows) {
    uint64_t *counts = state_of(accumulator, 0);
    const uint8_t *nulls = arguments->nulls;
    const size_t items = type_items(accumulator->arguments[0]);
    if (nulls)
        for (size_t i = 0; i < rows; i++)
            counts[ids[i]] += value_is_present(nulls, i, items);
    else
#pragma GCC unroll 4
        for (size_t i = 0; i < rows; i++)
            counts[ids[i]]++;
    return true;
}

VECTORISED static bool update_one(Accumulator *accumulator, uint32_t id, const Vector *arguments, size_t rows) {
    const uint8_t *nulls = arguments->nulls;
    const size_t items = type_items(accumulator->arguments[0]);
    uint32_t missing = 0;
    for (size_t i = 0; nulls && i < rows; i++)
        missing += !value_is_present(nulls, i, items);
    *(uint64_t *)state_of(accumulator, id) += rows - missing;
    return true;
}

static void merge(Accumulator *accumulator, const uint32_t *ids, const void *states, size_t rows) {
    uint64_t *counts = state_of(accumulator, 0);
    for (size_t i = 0; i < rows; i++)
        counts[ids[i]] += ((const uint64_t *)states)[i];
}

static bool finish(Accumulator *accumulator, size_t first, size_t rows, void *values, uint8_t *nulls) {
    memcpy(values, state_of(accumulator, first), rows * accumulator->state_bytes);
    memset(nulls, 0, rows);
    return true;
}

static bool slide_count(Accumulator *accumulator, size_t id, Slide slide, void *values, uint8_t *nulls) {
    const size_t items = type_items(accumulator->arguments[0]);
    const uint8_t *leaving = slide.leaving->nulls;
    const uint8_t *entering = slide.entering->nulls;
    uint64_t *state = state_of(accumulator, id);
    uint64_t *counts = values;
    uint64_t count = *state;
    SLIDE_STEPS(&slide, step, row, count = 0, count -= value_is_present(leaving, row, items),
                count += value_is_present(entering, row, items), if (counts) counts[step] = count)
    *state = count;
    if (nulls)
        memset(nulls, 0, slide.steps);
    return true;
}

const AccumulatorMethods COUNT_METHODS = {.state_bytes = sizeof(uint64_t),
                                          .takes_any = true,
                                          .update = update,
                                          .update_one = update_one,
                                          .merge = merge,
                                          .finish = finish,
                                          .slide = slide_count};
