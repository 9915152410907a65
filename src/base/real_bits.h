// The bits of a float64, in forms that the compiler vectorises.
#pragma once

#include "base/bytes.h"

// Adding this rounds a number below 2^51 to an integer, which then lies in the low bits of the sum.
static const double ROUNDING_SHIFT = 0x1.8p52;

ALWAYS_INLINE uint64_t bits_of_real(double real) {
    uint64_t bits = 0;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

ALWAYS_INLINE double real_of_bits(uint64_t bits) {
    double real = 0;
    memcpy(&real, &bits, sizeof real);
    return real;
}

// By a mask of all ones or none. GCC moves arithmetic into the branches of a `?:`, and then leaves the loop scalar.
ALWAYS_INLINE double blend_reals(uint64_t mask, double if_set, double if_clear) {
    return real_of_bits((bits_of_real(if_set) & mask) | (bits_of_real(if_clear) & ~mask));
}
