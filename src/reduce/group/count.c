// Counts of rows, or of values. An array is missing when all its items are.
#include "reduce/group/methods.h"

static bool is_present(const uint8_t *nulls, size_t row, size_t items) {
    return items == 1 ? !nulls[row] : memchr(nulls + row * items, 0, items) != NULL;
}

static bool update(Accumulator *accumulator, const uint32_t *ids, Vector arguments, size_t rows) {
    uint64_t *counts = state_of(accumulator, 0);
    const size_t items = type_items(accumulator->argument);
    if (arguments.nulls)
        for (size_t i = 0; i < rows; i++)
            counts[ids[i]] += is_present(arguments.nulls, i, items);
    else
#pragma GCC unroll 4
        for (size_t i = 0; i < rows; i++)
            counts[ids[i]]++;
    return true;
}

VECTORISED static void update_sole(Accumulator *accumulator, Vector arguments, size_t rows) {
    const size_t items = type_items(accumulator->argument);
    uint32_t missing = 0;
    for (size_t i = 0; arguments.nulls && i < rows; i++)
        missing += !is_present(arguments.nulls, i, items);
    *(uint64_t *)state_of(accumulator, SOLE_GROUP) += rows - missing;
}

static void merge(Accumulator *accumulator, const uint32_t *ids, const void *states, size_t rows) {
    uint64_t *counts = state_of(accumulator, 0);
    for (size_t i = 0; i < rows; i++)
        counts[ids[i]] += ((const uint64_t *)states)[i];
}

static bool finish(const Accumulator *accumulator, const void *states, size_t rows, void *values, uint8_t *nulls) {
    memcpy(values, states, rows * accumulator->state_bytes);
    memset(nulls, 0, rows);
    return true;
}

const AccumulatorMethods COUNT_METHODS = {sizeof(uint64_t), 0, true, update, update_sole, merge, finish};
