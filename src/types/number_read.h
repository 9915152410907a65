// Numbers in text, read exactly and in any locale. One reader takes the spellings of files, by number_read(), and those
// of queries and options, by numeral_real() and numeral_integer(). The commonest spellings in files take a short path,
// which gives what the general one would.
#pragma once

#include "base/bytes.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

// [-]DIGITS[.DIGITS][e[+-]DIGITS] with at most 19 significant digits, and a point or a comma.
typedef struct {
    const char *whole;
    uint32_t whole_digits;
    uint32_t fraction_digits;
    int32_t exponent; // of ten, for all the digits as one integer
    char mark;        // '.', ',' or 0
    bool is_negative;
    bool has_exponent;
} PlainNumber;

enum { PLAIN_BYTES = 32, PLAIN_DIGITS = 19, PLAIN_EXPONENT = 280 };

// A bit for each of PLAIN_BYTES bytes that is not a digit.
ALWAYS_INLINE uint32_t find_non_digits(const char *bytes) {
    uint32_t found = 0;
#ifdef __SSE2__
    for (unsigned i = 0; i < PLAIN_BYTES; i += sizeof(__m128i)) {
        const __m128i lowest_first =
            _mm_add_epi8(_mm_loadu_si128((const void *)(bytes + i)), _mm_set1_epi8(0x80 - '0'));
        found |= (uint32_t)_mm_movemask_epi8(_mm_cmpgt_epi8(lowest_first, _mm_set1_epi8(INT8_MIN + 9))) << i;
    }
#else
    for (unsigned i = 0; i < PLAIN_BYTES; i++)
        found |= (uint32_t)(bytes[i] < '0' || bytes[i] > '9') << i;
#endif
    return found;
}

// Of one to eight digits.
ALWAYS_INLINE uint64_t digits_value(const char *digits, uint32_t count) {
    uint64_t word = (load_little_endian(digits) & 0x0F0F0F0F0F0F0F0FU) << (64 - 8 * count);
    word = (word * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FFU;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFFU;
    return word * ((uint64_t)10000 << 32 | 1) >> 32;
}

ALWAYS_INLINE uint64_t append_digits(uint64_t value, const char *digits, uint32_t count) {
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    for (; count > 8; count -= 8, digits += 8)
        value = value * powers[8] + digits_value(digits, 8);
    return value * powers[count] + digits_value(digits, count);
}

// All the digits as one integer.
ALWAYS_INLINE uint64_t plain_number_digits(const PlainNumber *number) {
    const uint64_t whole = append_digits(0, number->whole, number->whole_digits);
    return number->mark ? append_digits(whole, number->whole + number->whole_digits + 1, number->fraction_digits)
                        : whole;
}

// Finds the parts of a field, after whose start PLAIN_BYTES bytes can be read.
ALWAYS_INLINE bool plain_number(Bytes text, PlainNumber *number) {
    if (text.size >= PLAIN_BYTES)
        return false;
    const uint32_t size = (uint32_t)text.size;
    const bool is_negative = text.data[0] == '-';
    uint32_t stops = (find_non_digits(text.data) | 1U << size) & ~(uint32_t)is_negative;
    if (size <= is_negative)
        return false;
    uint32_t at = (uint32_t)__builtin_ctz(stops);
    *number =
        (PlainNumber){.whole = text.data + is_negative, .whole_digits = at - is_negative, .is_negative = is_negative};
    uint32_t count = number->whole_digits;
    if (at < size && (text.data[at] == '.' || text.data[at] == ',')) {
        number->mark = text.data[at];
        stops &= stops - 1;
        number->fraction_digits = (uint32_t)__builtin_ctz(stops) - at - 1;
        number->exponent = -(int32_t)number->fraction_digits;
        at += number->fraction_digits + 1;
        count += number->fraction_digits;
        for (const char *c = number->whole; count > PLAIN_DIGITS && (*c == '0' || *c == number->mark); c++)
            count -= *c == '0';
    }
    if (number->whole_digits == 0 || (number->mark && number->fraction_digits == 0) || count > PLAIN_DIGITS)
        return false;
    if (at == size || (text.data[at] | ' ') != 'e')
        return at == size;
    const char sign = text.data[at + 1];
    const uint32_t power = at + 1 + (sign == '-' || sign == '+');
    if (power >= size || size - power > 3 || (uint32_t)__builtin_ctz(stops >> power) != size - power)
        return false;
    const int32_t magnitude = (int32_t)digits_value(text.data + power, size - power);
    number->has_exponent = true;
    number->exponent += sign == '-' ? -magnitude : magnitude;
    return number->exponent >= -PLAIN_EXPONENT && number->exponent <= PLAIN_EXPONENT;
}

// The float64 nearest to digits * 10^exponent, or with `narrow` the nearest float32.
double round_decimal(uint64_t digits, int32_t exponent, bool narrow);

ALWAYS_INLINE double plain_number_real(const PlainNumber *number, bool narrow) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    const uint64_t digits = plain_number_digits(number);
    // Where both operands are exact, the quotient is rounded once.
    const bool is_exact = !narrow && digits >> 53 == 0 && (uint32_t)-number->exponent < COUNT_OF(powers);
    return (is_exact ? (double)(int64_t)digits / powers[-number->exponent]
                     : round_decimal(digits, number->exponent, narrow)) *
           (1 - 2 * number->is_negative);
}

typedef enum {
    NUMBER_NONE,
    NUMBER_INTEGER, // fits int64 or uint64
    NUMBER_HUGE,    // an integer that fits neither
    NUMBER_REAL,
} NumberKind;

typedef struct {
    NumberKind kind;
    bool has_mark;
    bool is_padded; // an integer with a leading zero
    int128 integer;
    double real;
} Number;

// Any spelling: a plus or a typeset minus, no digits on one side of the mark, thousands parted by the other mark or a
// no-break space, Fortran's 1.5D+03 and 4.000-120, nan and inf. With `narrow`, `real` is rounded to float32.
Number number_read(Bytes text, char decimal, bool narrow);

typedef enum { NUMERAL_VALID, NUMERAL_MALFORMED, NUMERAL_OUT_OF_RANGE } NumeralStatus;

// A number as C spells it, with any blanks around it: decimal or 0x and hexadecimal, nan or inf. With `narrow`, it is
// rounded to float32.
NumeralStatus numeral_real(Bytes text, bool narrow, double *real);

typedef enum {
    FRACTION_REFUSED, // a point or an exponent is malformed
    FRACTION_ROUNDED, // a decimal may have them, and is rounded half away from zero without passing through a float
} FractionRule;

// Likewise for an integer of up to 128 bits.
NumeralStatus numeral_integer(Bytes text, FractionRule rule, int128 *integer);

typedef enum { WORD_OTHER, WORD_MISSING, WORD_FALSE, WORD_TRUE } Word;

// In any case: true, false, and the names for a missing value, such as NA and -.
Word word_read(Bytes text);
