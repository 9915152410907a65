// The ends of rows' stretches of a band, as keys.
//
// A *key* is an int64 that orders as the places on an axis do: an integer itself, or the bits of a float64. An end that
// cannot be worked out exactly moves outwards, and one beyond an int64 stops at its limit. Both keep every order that
// holds between the exact ends, so no pair is lost.
#pragma once

#include "expr/space.h"
#include "reduce/near/geometry.h"

// Adding zero turns -0.0 into 0.0.
ALWAYS_INLINE int64_t key_of_real(double real) {
    const uint64_t bits = bits_of_real(real + 0);
    return (int64_t)(bits ^ (-(bits >> 63) >> 1));
}

ALWAYS_INLINE double real_of_key(int64_t key) {
    return real_of_bits((uint64_t)key ^ (-((uint64_t)key >> 63) >> 1));
}

// Clears `present` for the rows that have a NULL or a NaN. `room` holds three batches of float64.
void stretch_keys(const Stretch *stretch, uint32_t which, const RowBatch *batch, double *room, int64_t *keys,
                  uint32_t *present);
