// How far columns repeat themselves, or each other. Rows match only if their bits do, under a NULL too, so rows that
// match are equal to any operator, and equal rows need not match.
#pragma once

#include "data/batch.h"

// How many rows match before the first that does not.
uint32_t vectors_match(Type type, Vector a, Vector b, uint32_t rows);

// How many of the rows, of which there is one at least, match the first.
static inline uint32_t vector_run(Type type, Vector vector, uint32_t rows) {
    return 1 + vectors_match(type, vector, vector_slice(vector, type, 1), rows - 1);
}

// Whether all rows match, and are so many that it pays to work on one alone.
bool vector_is_uniform(Type type, Vector vector, uint32_t rows);
