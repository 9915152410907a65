// Numbers in text, read exactly. The commonest spellings take a short path, which gives what the general one would.
#pragma once

#include "base/bytes.h"

// [-]DIGITS[.DIGITS][e[+-]DIGITS] with at most 19 significant digits, and a point or a comma.
typedef struct {
    uint64_t digits;
    int32_t exponent; // of ten, for `digits`
    uint32_t whole_digits;
    char mark; // '.', ',' or 0
    bool is_negative;
    bool has_exponent;
} PlainNumber;

enum { PLAIN_DIGITS = 19, PLAIN_EXPONENT = 280 };

// Appends the digits at `at` to `value`, eight at a time, and returns their end.
ALWAYS_INLINE const char *take_digits(const char *at, uint64_t *value) {
    static const uint32_t powers[] = {1, 10, 100, 1000, 10000, 100000, 1000000, 10000000, 100000000};
    const uint64_t ones = 0x0101010101010101U;
    for (;;) {
        uint64_t word = 0;
        memcpy(&word, at, sizeof word);
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
        word = __builtin_bswap64(word);
#endif
        word ^= ones * '0';
        const uint64_t others = ((word + ones * (0x80 - 10)) | word) & ones * 0x80;
        const unsigned count = others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
        word = word << (32 - 4 * count) << (32 - 4 * count);
        word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FFU;
        word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFFU;
        *value = *value * powers[count] + ((word * 10000 + (word >> 32)) & UINT32_MAX);
        if (count < 8)
            return at + count;
        at += 8;
    }
}

// `text` is a field: no digit follows it, and TEXT_SLACK bytes can be read after it.
ALWAYS_INLINE bool plain_number(Bytes text, PlainNumber *number) {
    const char *end = text.data + text.size;
    *number = (PlainNumber){.is_negative = text.data[0] == '-'};
    const char *first = text.data + number->is_negative;
    const char *at = take_digits(first, &number->digits);
    size_t count = number->whole_digits = (uint32_t)(at - first);
    if (count == 0)
        return false;
    if (at < end && (*at == '.' || *at == ',')) {
        number->mark = *at;
        const char *fraction = at + 1;
        at = take_digits(fraction, &number->digits);
        number->exponent = (int32_t)(fraction - at);
        count += (size_t)(at - fraction);
        for (const char *c = first; count > PLAIN_DIGITS && (*c == '0' || *c == number->mark) && c < at; c++)
            count -= *c == '0';
        if (at == fraction || number->exponent < -PLAIN_EXPONENT)
            return false;
    }
    if (at == end || (*at | ' ') != 'e')
        return at == end && count <= PLAIN_DIGITS;
    const char *power = at + 1 + (at[1] == '-' || at[1] == '+');
    uint64_t magnitude = 0;
    if (take_digits(power, &magnitude) != end || end == power || end - power > 3)
        return false;
    number->has_exponent = true;
    number->exponent += at[1] == '-' ? -(int32_t)magnitude : (int32_t)magnitude;
    return count <= PLAIN_DIGITS && number->exponent >= -PLAIN_EXPONENT && number->exponent <= PLAIN_EXPONENT;
}

// The nearest float64, or with `narrow` the nearest float32.
double plain_number_rounded(const PlainNumber *number, bool narrow);

ALWAYS_INLINE double plain_number_real(const PlainNumber *number) {
    static const double powers[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    // Both operands are exact, so the quotient is rounded once.
    if (number->digits >> 53 || (uint32_t)-number->exponent >= COUNT_OF(powers))
        return plain_number_rounded(number, false);
    return (double)(int64_t)number->digits / powers[-number->exponent] * (1 - 2 * number->is_negative);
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

// Any spelling: a plus or a typeset minus, no digits on one side of the mark, thousands parted by the other mark,
// Fortran's 1.5D+03, nan and inf. With `narrow`, `real` is rounded to float32.
Number number_read(Bytes text, char decimal, bool narrow);

typedef enum { WORD_OTHER, WORD_MISSING, WORD_FALSE, WORD_TRUE } Word;

// In any case: true, false, and the names for a missing value, such as NA.
Word word_read(Bytes text);
