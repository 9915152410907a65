// Finds the values at some places of an array's order, without sorting it.
#pragma once

#include "base/bytes.h"

typedef struct {
    const uint64_t *places; // from 0, in any order, and perhaps with repeats
    uint32_t count;         // of those; at least one
    int64_t *found;         // takes the value at each
    uint32_t *scratch;      // room for `count`
} Wanted;

// Overwrites `values`, and `scratch`, which has room for as many.
void select_places(int64_t *values, int64_t *scratch, size_t count, const Wanted *wanted);
