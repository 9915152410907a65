// Binary fractions of any length, for the last steps of an exact sum: adding, multiplying and one rounding.
//
// A number is the sum of digit * 2^(32 * place) over a window of places. Digits have signs and 64 bits, so 2^30 terms
// can be added before anything is carried. Carrying leaves each in [-2^31, 2^31), and none that is zero at either end
// of the window. The first digit then has the number's sign, and so has that of any remainder.
#pragma once

#include "base/bytes.h"

// Places reach far enough each way for a product of four sums of floats.
enum { DIGIT_BITS = 32, TERM_DIGITS = 3, PLACE_REACH = 160 };

// `value` * 2^`exponent`, where the value has at most 64 bits beside its sign.
typedef struct {
    int128 value;
    int32_t exponent;
} Term;

// `value` is finite.
static inline Term term_of(double value) {
    enum { FRACTION_BITS = 52, EXPONENT_MASK = 0x7ff, BIAS = 1075 };
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    const int32_t exponent = (int32_t)(bits >> FRACTION_BITS & EXPONENT_MASK);
    const int64_t fraction = (int64_t)(bits & (((uint64_t)1 << FRACTION_BITS) - 1));
    const int64_t magnitude = fraction | (int64_t)(exponent > 0) << FRACTION_BITS;
    const int64_t sign = -(int64_t)(bits >> 63);
    return (Term){(magnitude ^ sign) - sign, exponent + (exponent == 0) - BIAS};
}

// The lowest of the TERM_DIGITS places that it adds to.
static inline int32_t term_place(Term term) {
    return term.exponent >> 5;
}

// `digits` starts at term_place().
static inline void term_add(Term term, int64_t *digits) {
    const int128 shifted = term.value * ((int64_t)1 << (term.exponent & (DIGIT_BITS - 1)));
    digits[0] += (uint32_t)shifted;
    digits[1] += (uint32_t)(shifted >> DIGIT_BITS);
    digits[2] += (int64_t)(shifted >> 2 * DIGIT_BITS);
}

typedef struct {
    int32_t first, end;            // the window; what lies outside it is not initialised
    int64_t room[2 * PLACE_REACH]; // by place, from -PLACE_REACH
} Digits;

static inline void digits_clear(Digits *number) {
    number->first = number->end = 0;
}

static inline int64_t digit_at(const Digits *number, int32_t place) {
    return number->room[PLACE_REACH + place];
}

// Widens the window to hold these places, and returns the digit at `first`.
int64_t *digits_open(Digits *number, int32_t first, int32_t end);

void digits_add(Digits *number, double value);
void digits_carry(Digits *number);

// Adds `sign` * `a` * `b`. The factors have been carried.
void digits_add_product(Digits *number, int sign, const Digits *a, const Digits *b);

// `fraction` * 2^`exponent`: a float that neither overflows nor underflows. The exponent is even.
typedef struct {
    double fraction;
    int32_t exponent;
} Scaled;

// The nearest of 53 bits, with ties to even. It carries the number.
Scaled digits_round(Digits *number);
