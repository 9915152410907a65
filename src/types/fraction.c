#include "types/fraction.h"

#include <math.h>

uint128 common_divisor(uint128 a, uint128 b) {
    while (b) {
        const uint128 rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

int128 power_of_ten(int exponent) {
    int128 power = 1;
    for (int i = 0; i < exponent; i++)
        power *= 10;
    return power;
}

// Of a number and a positive one.
static int128 shared_factor(int128 a, int128 positive) {
    return (int128)common_divisor(magnitude_of(a), (uint128)positive);
}

bool fraction_of(int128 numerator, int128 denominator, Fraction *result) {
    if (denominator == 0 || (magnitude_of(numerator) | magnitude_of(denominator)) >> 127)
        return false;
    const int128 factor =
        denominator < 0 ? -shared_factor(numerator, -denominator) : shared_factor(numerator, denominator);
    *result = (Fraction){numerator / factor, denominator / factor};
    return true;
}

bool fraction_read(Bytes text, Fraction *result) {
    const bool negative = text.size && text.data[0] == '-';
    text = bytes_after(text, negative || (text.size && text.data[0] == '+'));
    const char *point = memchr(text.data, '.', text.size);
    if (text.size == (point != NULL))
        return false;
    while (point && text.data[text.size - 1] == '0')
        text.size--;
    int128 numerator = 0;
    int128 denominator = 1;
    for (const char *c = text.data; c < text.data + text.size; c++) {
        if (c == point)
            continue;
        if (*c < '0' || *c > '9' || __builtin_mul_overflow(numerator, 10, &numerator) ||
            __builtin_add_overflow(numerator, *c - '0', &numerator) ||
            (point && c > point && __builtin_mul_overflow(denominator, 10, &denominator)))
            return false;
    }
    return fraction_of(negative ? -numerator : numerator, denominator, result);
}

bool fraction_add(Fraction a, Fraction b, Fraction *result) {
    const int128 factor = shared_factor(a.denominator, b.denominator);
    return !__builtin_mul_overflow(a.numerator, b.denominator / factor, &a.numerator) &&
           !__builtin_mul_overflow(b.numerator, a.denominator / factor, &b.numerator) &&
           !__builtin_add_overflow(a.numerator, b.numerator, &a.numerator) &&
           !__builtin_mul_overflow(a.denominator, b.denominator / factor, &a.denominator) &&
           fraction_of(a.numerator, a.denominator, result);
}

bool fraction_multiply(Fraction a, Fraction b, Fraction *result) {
    const int128 first = shared_factor(a.numerator, b.denominator);
    const int128 second = shared_factor(b.numerator, a.denominator);
    return !__builtin_mul_overflow(a.numerator / first, b.numerator / second, &a.numerator) &&
           !__builtin_mul_overflow(a.denominator / second, b.denominator / first, &a.denominator) &&
           fraction_of(a.numerator, a.denominator, result);
}

bool fraction_divide(Fraction a, Fraction b, Fraction *result) {
    return fraction_of(b.denominator, b.numerator, &b) && fraction_multiply(a, b, result);
}

static int128 whole_of(Fraction a, Rounding rounding) {
    const int128 whole = a.numerator / a.denominator;
    const int128 rest = a.numerator % a.denominator;
    const int sign = (rest > 0) - (rest < 0);
    const uint128 twice = 2 * magnitude_of(rest);
    switch (rounding) {
    case ROUND_DOWN: return whole - (sign < 0);
    case ROUND_UP: return whole + (sign > 0);
    case ROUND_HALF_AWAY: return twice >= (uint128)a.denominator ? whole + sign : whole;
    case ROUND_HALF_EVEN: return twice + (whole % 2 != 0) > (uint128)a.denominator ? whole + sign : whole;
    default: return whole;
    }
}

bool fraction_round(Fraction a, int128 places, Rounding rounding, Fraction *result) {
    if (magnitude_of(places) > DECIMAL_MOST_DIGITS)
        return false;
    const int128 power = power_of_ten((int)magnitude_of(places));
    const Fraction step = places < 0 ? (Fraction){power, 1} : (Fraction){1, power};
    return fraction_divide(a, step, &a) && fraction_multiply((Fraction){whole_of(a, rounding), 1}, step, result);
}

bool fraction_is_below(Fraction a, int exponent) {
    return magnitude_of(a.numerator / a.denominator) < (uint128)power_of_ten(exponent);
}

// Long division to at least 64 bits. The last one says whether anything is left, so the one rounding is right.
double fraction_real(Fraction a) {
    const uint128 divisor = (uint128)a.denominator;
    if ((magnitude_of(a.numerator) | divisor) >> 53 == 0)
        return (double)(int64_t)a.numerator / (double)(int64_t)a.denominator;
    uint128 quotient = magnitude_of(a.numerator) / divisor;
    uint128 rest = magnitude_of(a.numerator) % divisor;
    int exponent = 0;
    for (; rest && quotient >> 63 == 0; exponent--) {
        rest *= 2;
        quotient = 2 * quotient + (rest >= divisor);
        rest -= rest >= divisor ? divisor : 0;
    }
    const double real = ldexp((double)(quotient | (rest != 0)), exponent);
    return a.numerator < 0 ? -real : real;
}
