// Exact rational numbers of limited size, for decimal literals and casts to DECIMAL.
//
// A function that returns a bool gives false where its result does not fit, or does not exist.
#pragma once

#include "base/bytes.h"

enum { DECIMAL_MOST_DIGITS = 38 };

// In lowest terms. The denominator is positive, and the numerator is never the least int128.
typedef struct {
    int128 numerator;
    int128 denominator;
} Fraction;

typedef enum { ROUND_DOWN, ROUND_UP, ROUND_TO_ZERO, ROUND_HALF_AWAY, ROUND_HALF_EVEN } Rounding;

bool fraction_of(int128 numerator, int128 denominator, Fraction *result);

// [+-]DIGITS[.DIGITS], where one side of the point may be empty.
bool fraction_read(Bytes text, Fraction *result);

static inline Fraction fraction_negated(Fraction a) {
    return (Fraction){-a.numerator, a.denominator};
}

bool fraction_add(Fraction a, Fraction b, Fraction *result);
bool fraction_multiply(Fraction a, Fraction b, Fraction *result);
bool fraction_divide(Fraction a, Fraction b, Fraction *result);

// To `places` after the point, or before it when that is negative.
bool fraction_round(Fraction a, int128 places, Rounding rounding, Fraction *result);

// Whether its magnitude is less than power_of_ten(exponent).
bool fraction_is_below(Fraction a, int exponent);

// The nearest float64.
double fraction_real(Fraction a);

// For an exponent from 0 to DECIMAL_MOST_DIGITS.
int128 power_of_ten(int exponent);

uint128 common_divisor(uint128 a, uint128 b);

static inline uint128 magnitude_of(int128 value) {
    return value < 0 ? -(uint128)value : (uint128)value;
}
