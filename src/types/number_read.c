#include "types/number_read.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

enum {
    DECIDING_DIGITS = 768, // no point halfway between two floats has more
    EXPONENT_BYTES = 24,
    LARGEST_EXPONENT = 100000000,
};

// Digits and an exponent need no decimal mark, so the locale of the calling program does not matter.
static double round_digits(char *digits, size_t count, int64_t exponent, bool narrow) {
    (void)snprintf(digits + count, EXPONENT_BYTES, "e%lld", (long long)exponent);
    return narrow ? strtof(digits, NULL) : strtod(digits, NULL);
}

// An estimate with 64 bits decides, unless it is too near the middle between two floats.
double round_decimal(uint64_t digits, int32_t exponent, bool narrow) {
    static const long double units[] = {1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,
                                        1e10L, 1e11L, 1e12L, 1e13L, 1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L};
    static const long double scores[] = {1e0L,   1e20L,  1e40L,  1e60L,  1e80L,  1e100L, 1e120L, 1e140L,
                                         1e160L, 1e180L, 1e200L, 1e220L, 1e240L, 1e260L, 1e280L};
    const unsigned magnitude = (unsigned)abs(exponent);
    const long double power = units[magnitude % COUNT_OF(units)] * scores[magnitude / COUNT_OF(units)];
    const long double estimate = exponent < 0 ? digits / power : digits * power;
    const long double below = estimate * (1 - 0x1p-61L);
    const long double above = estimate * (1 + 0x1p-61L);
    double value = narrow ? (float)below : (double)below;
    if (LDBL_MANT_DIG < 64 || value != (narrow ? (float)above : (double)above)) {
        char text[PLAIN_DIGITS + 1 + EXPONENT_BYTES];
        const int count = snprintf(text, sizeof text, "%llu", (unsigned long long)digits);
        value = round_digits(text, (size_t)count, exponent, narrow);
    }
    return value;
}

static bool is_word(Bytes text, const char *word) {
    return text.size == strlen(word) && strncasecmp(text.data, word, text.size) == 0;
}

Word word_read(Bytes text) {
    static const char *const missing[] = {"na", "n/a", "#n/a", "null", "none", "\\N"};
    if (text.size > strlen("false"))
        return WORD_OTHER;
    for (size_t i = 0; i < COUNT_OF(missing); i++)
        if (is_word(text, missing[i]))
            return WORD_MISSING;
    return is_word(text, "true") ? WORD_TRUE : is_word(text, "false") ? WORD_FALSE : WORD_OTHER;
}

typedef struct {
    const char *at;
    const char *end;
    size_t count; // of significant digits
    int64_t exponent;
    char *digits;
} Reader;

static bool take(Reader *reader, const char *text) {
    const size_t size = strlen(text);
    const bool found = (size_t)(reader->end - reader->at) >= size && memcmp(reader->at, text, size) == 0;
    reader->at += found ? size : 0;
    return found;
}

static bool at_digit(const Reader *reader) {
    return reader->at < reader->end && *reader->at >= '0' && *reader->at <= '9';
}

// Of the digits past those that can decide the rounding, it matters only whether any is not zero.
static size_t take_run(Reader *reader) {
    const char *first = reader->at;
    for (; at_digit(reader); reader->at++) {
        if (reader->count <= DECIDING_DIGITS) {
            reader->digits[reader->count] = *reader->at;
            reader->count += reader->count > 0 || *reader->at != '0';
        } else {
            reader->exponent++;
            if (*reader->at != '0')
                reader->digits[DECIDING_DIGITS] = '1';
        }
    }
    return (size_t)(reader->at - first);
}

static bool take_exponent(Reader *reader) {
    const bool is_negative = take(reader, "-");
    if (!is_negative)
        (void)take(reader, "+");
    if (!at_digit(reader))
        return false;
    int64_t magnitude = 0;
    for (; at_digit(reader); reader->at++)
        magnitude = magnitude < LARGEST_EXPONENT ? magnitude * 10 + (*reader->at - '0') : magnitude;
    reader->exponent += is_negative ? -magnitude : magnitude;
    return true;
}

static Number read_unsigned(Reader *reader, char decimal, bool narrow) {
    const bool starts_with_zero = reader->at < reader->end && *reader->at == '0';
    const size_t whole = take_run(reader);
    while (whole >= 1 && whole <= 3 && !starts_with_zero &&
           (take(reader, decimal == '.' ? "," : ".") || take(reader, "\u00A0") || take(reader, "\u202F")))
        if (take_run(reader) != 3)
            return (Number){0};
    Number number = {.kind = NUMBER_REAL, .has_mark = take(reader, decimal == '.' ? "." : ",")};
    const size_t fraction = number.has_mark ? take_run(reader) : 0;
    reader->exponent -= (int64_t)fraction;
    const bool has_exponent =
        take(reader, "e") || take(reader, "E") || (number.has_mark && (take(reader, "D") || take(reader, "d")));
    if (whole + fraction == 0 || (has_exponent && !take_exponent(reader)) || reader->at != reader->end)
        return (Number){0};
    if (!number.has_mark && !has_exponent) {
        for (size_t i = 0; i < reader->count && number.integer <= UINT64_MAX; i++)
            number.integer = number.integer * 10 + (reader->digits[i] - '0');
        number.kind = number.integer <= UINT64_MAX ? NUMBER_INTEGER : NUMBER_HUGE;
        number.is_padded = starts_with_zero && whole > 1;
    }
    number.real = reader->count ? round_digits(reader->digits, reader->count, reader->exponent, narrow) : 0;
    return isinf(number.real) ? (Number){0} : number;
}

Number number_read(Bytes text, char decimal, bool narrow) {
    char digits[DECIDING_DIGITS + 1 + EXPONENT_BYTES];
    Reader reader = {.at = text.data, .end = text.data + text.size, .digits = digits};
    const bool is_negative = take(&reader, "-") || take(&reader, "\u2212");
    if (!is_negative)
        (void)take(&reader, "+");
    const Bytes rest = {reader.at, (size_t)(reader.end - reader.at)};
    if (is_word(rest, "nan"))
        return (Number){.kind = NUMBER_REAL, .real = NAN};
    Number number = is_word(rest, "inf") || is_word(rest, "infinity") ? (Number){.kind = NUMBER_REAL, .real = INFINITY}
                                                                      : read_unsigned(&reader, decimal, narrow);
    if (is_negative) {
        number.integer = -number.integer;
        number.real = -number.real;
        number.kind = number.kind == NUMBER_INTEGER && number.integer < INT64_MIN ? NUMBER_HUGE : number.kind;
    }
    return number;
}
