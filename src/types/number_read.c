#include "types/number_read.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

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

Word word_read(Bytes text) {
    static const Bytes missing[] = {{"-", 1},      {".", 1},    {"?", 1},    {"--", 2},   {"..", 2},   {"na", 2},
                                    {"\\N", 2},    {"---", 3},  {"...", 3},  {"n/a", 3},  {"nat", 3},  {"\u2013", 3},
                                    {"\u2014", 3}, {"#n/a", 4}, {"<na>", 4}, {"n.a.", 4}, {"null", 4}, {"none", 4}};
    // Every short word of a text file comes here, and nearly all are told by their first two bytes.
    static const bool starts[UINT8_MAX + 1] = {
        ['-'] = true, ['.'] = true, ['?'] = true, ['\\'] = true, ['#'] = true, ['<'] = true, [0xE2] = true};
    if (text.size == 0 || text.size > strlen("false"))
        return WORD_OTHER;
    const char letter = (char)(text.data[0] | ' ');
    if (!starts[(uint8_t)text.data[0]] && !(letter == 'n' && (text.size != 2 || (text.data[1] | ' ') == 'a')) &&
        !(text.size >= strlen("true") && (letter == 't' || letter == 'f')))
        return WORD_OTHER;
    for (size_t i = 0; i < COUNT_OF(missing); i++)
        if (text.size == missing[i].size && (text.data[0] | ' ') == (missing[i].data[0] | ' ') &&
            bytes_are_word(text, missing[i].data))
            return WORD_MISSING;
    return bytes_are_word(text, "true") ? WORD_TRUE : bytes_are_word(text, "false") ? WORD_FALSE : WORD_OTHER;
}

// Takes a numeral apart. Its magnitude is `digits`, as an integer, times the base to the power of `exponent`.
typedef struct {
    Bytes rest; // the text not yet taken
    bool is_negative;
    bool is_hexadecimal;
    bool has_mark;
    bool has_exponent;
    size_t count;     // of `digits`
    int64_t exponent; // of ten; of two if it is hexadecimal
    char *digits;     // the significant ones, in a DigitRoom
} Reader;

typedef char DigitRoom[DECIDING_DIGITS + 1 + EXPONENT_BYTES];

ALWAYS_INLINE bool take(Reader *reader, const char *text) {
    const bool found = bytes_start_with(reader->rest, bytes_of(text));
    reader->rest = bytes_after(reader->rest, found ? strlen(text) : 0);
    return found;
}

// Returns whether it was a minus.
static bool take_sign(Reader *reader) {
    return !take(reader, "+") && take(reader, "-");
}

static bool at_digit(const Reader *reader, bool hexadecimal) {
    if (!reader->rest.size)
        return false;
    const unsigned char next = (unsigned char)reader->rest.data[0];
    return (next >= '0' && next <= '9') || (hexadecimal && isxdigit(next));
}

static int digit_value(char digit) {
    return digit <= '9' ? digit - '0' : (digit | ' ') - 'a' + 10;
}

static int64_t exponent_of_digit(const Reader *reader) {
    return reader->is_hexadecimal ? 4 : 1;
}

// Of the digits past those that can decide the rounding, it matters only whether any is not zero.
ALWAYS_INLINE size_t take_run(Reader *reader) {
    const size_t before = reader->rest.size;
    for (; at_digit(reader, reader->is_hexadecimal); reader->rest = bytes_after(reader->rest, 1)) {
        const char digit = reader->rest.data[0];
        if (reader->count <= DECIDING_DIGITS) {
            reader->digits[reader->count] = digit;
            reader->count += reader->count > 0 || digit != '0';
        } else {
            reader->exponent += exponent_of_digit(reader);
            if (digit != '0')
                reader->digits[DECIDING_DIGITS] = '1';
        }
    }
    return before - reader->rest.size;
}

// Returns the number of its digits.
ALWAYS_INLINE size_t take_fraction(Reader *reader, char mark) {
    reader->has_mark = mark == '.' ? take(reader, ".") : take(reader, ",");
    const size_t fraction = reader->has_mark ? take_run(reader) : 0;
    reader->exponent -= (int64_t)fraction * exponent_of_digit(reader);
    return fraction;
}

// Takes an exponent if one of `letters`, in either case, begins it. Returns whether the numeral then ends.
ALWAYS_INLINE bool take_ending(Reader *reader, const char *letters) {
    if (!reader->rest.size)
        return true;
    if (!strchr(letters, reader->rest.data[0] | ' '))
        return false;
    reader->has_exponent = true;
    reader->rest = bytes_after(reader->rest, 1);
    const bool is_negative = take_sign(reader);
    if (!at_digit(reader, false))
        return false;
    int64_t magnitude = 0;
    for (; at_digit(reader, false); reader->rest = bytes_after(reader->rest, 1))
        magnitude = magnitude < LARGEST_EXPONENT ? magnitude * 10 + digit_value(reader->rest.data[0]) : magnitude;
    reader->exponent += is_negative ? -magnitude : magnitude;
    return !reader->rest.size;
}

// Of the first `count` digits, which are decimal and at most PLAIN_DIGITS.
static uint64_t leading_value(const Reader *reader, size_t count) {
    uint64_t value = 0;
    for (size_t i = 0; i < count; i++)
        value = value * 10 + (uint64_t)(reader->digits[i] - '0');
    return value;
}

static double round_hexadecimal(const Reader *reader, bool narrow) {
    char text[sizeof "0x" + sizeof(DigitRoom)];
    (void)snprintf(text, sizeof text, "0x%.*sp%lld", (int)reader->count, reader->digits, (long long)reader->exponent);
    return narrow ? strtof(text, NULL) : strtod(text, NULL);
}

// Infinite when it is too large.
static double real_magnitude(const Reader *reader, bool narrow) {
    if (!reader->count)
        return 0;
    if (reader->is_hexadecimal)
        return round_hexadecimal(reader, narrow);
    if (reader->count <= PLAIN_DIGITS && llabs(reader->exponent) <= PLAIN_EXPONENT)
        return round_decimal(leading_value(reader, reader->count), (int32_t)reader->exponent, narrow);
    return round_digits(reader->digits, reader->count, reader->exponent, narrow);
}

// With its sign, rounded half away from zero. False when that takes more than 128 bits.
static bool rounded_integer(const Reader *reader, int128 *value) {
    const int sign = reader->is_negative ? -1 : 1;
    const int base = reader->is_hexadecimal ? 16 : 10;
    const int64_t count = (int64_t)reader->count;
    const int64_t point = count ? count + reader->exponent : 0;
    int64_t at = reader->is_hexadecimal || point < 0
                     ? 0
                     : (int64_t)min_u64(min_u64((uint64_t)point, reader->count), PLAIN_DIGITS);
    *value = sign * (int128)leading_value(reader, (size_t)at);
    for (; at < point; at++)
        if (__builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, at < count ? sign * digit_value(reader->digits[at]) : 0, value))
            return false;
    const bool rounds_away = point >= 0 && point < count && reader->digits[point] >= '5';
    return !__builtin_add_overflow(*value, rounds_away ? sign : 0, value);
}

static bool is_infinity(Bytes text) {
    return bytes_are_word(text, "inf") || bytes_are_word(text, "infinity");
}

// Fortran drops the letter from an exponent of three digits, as in 4.00000-120. A range such as 1.5-200 has fewer
// digits.
static void take_bare_exponent(Reader *reader, size_t whole, size_t fraction) {
    const Bytes rest = reader->rest;
    if (whole > 1 || fraction < 3 || rest.size != 4 || (rest.data[0] != '-' && rest.data[0] != '+') ||
        rest.data[1] < '1' || rest.data[1] > '3' || !isdigit((unsigned char)rest.data[2]) ||
        !isdigit((unsigned char)rest.data[3]))
        return;
    const int magnitude = 100 * digit_value(rest.data[1]) + 10 * digit_value(rest.data[2]) + digit_value(rest.data[3]);
    reader->exponent += rest.data[0] == '-' ? -magnitude : magnitude;
    reader->has_exponent = true;
    reader->rest.size = 0;
}

static Number read_finite(Reader *reader, char decimal, bool narrow) {
    const bool starts_with_zero = bytes_start_with(reader->rest, bytes_of("0"));
    const size_t whole = take_run(reader);
    // One number has one such separator, so that the comma in 1 802,172 is its decimal mark.
    const char *separator = bytes_start_with(reader->rest, bytes_of("\u00A0"))   ? "\u00A0"
                            : bytes_start_with(reader->rest, bytes_of("\u202F")) ? "\u202F"
                            : decimal == '.'                                     ? ","
                                                                                 : ".";
    while (whole >= 1 && whole <= 3 && !starts_with_zero && take(reader, separator))
        if (take_run(reader) != 3)
            return (Number){0};
    const size_t fraction = take_fraction(reader, decimal);
    take_bare_exponent(reader, whole, fraction);
    if (whole + fraction == 0 || !take_ending(reader, reader->has_mark ? "ed" : "e"))
        return (Number){0};
    const double real = real_magnitude(reader, narrow);
    Number number = {.kind = NUMBER_REAL, .has_mark = reader->has_mark, .real = reader->is_negative ? -real : real};
    if (!reader->has_mark && !reader->has_exponent) {
        const bool fits =
            rounded_integer(reader, &number.integer) && number.integer >= INT64_MIN && number.integer <= UINT64_MAX;
        number.kind = fits ? NUMBER_INTEGER : NUMBER_HUGE;
        number.is_padded = starts_with_zero && whole > 1;
    }
    return isinf(real) ? (Number){0} : number;
}

Number number_read(Bytes text, char decimal, bool narrow) {
    DigitRoom digits;
    Reader reader = {.rest = text, .digits = digits};
    reader.is_negative = take(&reader, "\u2212") || take_sign(&reader);
    if (bytes_are_word(reader.rest, "nan"))
        return (Number){.kind = NUMBER_REAL, .real = NAN};
    if (is_infinity(reader.rest))
        return (Number){.kind = NUMBER_REAL, .real = reader.is_negative ? -INFINITY : INFINITY};
    return read_finite(&reader, decimal, narrow);
}

static Reader start_numeral(Bytes text, DigitRoom digits) {
    Reader reader = {.rest = bytes_trimmed(text)};
    reader.digits = digits;
    reader.is_negative = take_sign(&reader);
    return reader;
}

static bool take_numeral(Reader *reader) {
    reader->is_hexadecimal = take(reader, "0x") || take(reader, "0X");
    const size_t whole = take_run(reader);
    return whole + take_fraction(reader, '.') > 0 && take_ending(reader, reader->is_hexadecimal ? "p" : "e");
}

// Some C libraries print a word after it, as in nan(ind).
static bool is_nan(Bytes text) {
    const size_t start = strlen("nan(");
    if (text.size <= start || !bytes_are_word((Bytes){text.data, start}, "nan("))
        return bytes_are_word(text, "nan");
    size_t end = start;
    while (end < text.size && (isalnum((unsigned char)text.data[end]) || text.data[end] == '_'))
        end++;
    return bytes_are_word(bytes_after(text, end), ")");
}

NumeralStatus numeral_real(Bytes text, bool narrow, double *real) {
    DigitRoom digits;
    Reader reader = start_numeral(text, digits);
    const Bytes word = reader.rest;
    const bool has_digits = take_numeral(&reader);
    if (!has_digits && !is_nan(word) && !is_infinity(word))
        return NUMERAL_MALFORMED;
    const double magnitude = has_digits ? real_magnitude(&reader, narrow) : is_nan(word) ? NAN : INFINITY;
    *real = reader.is_negative ? -magnitude : magnitude;
    return has_digits && isinf(magnitude) ? NUMERAL_OUT_OF_RANGE : NUMERAL_VALID;
}

NumeralStatus numeral_integer(Bytes text, FractionRule rule, int128 *integer) {
    DigitRoom digits;
    Reader reader = start_numeral(text, digits);
    if (!take_numeral(&reader) ||
        ((reader.has_mark || reader.has_exponent) && (rule == FRACTION_REFUSED || reader.is_hexadecimal)))
        return NUMERAL_MALFORMED;
    return rounded_integer(&reader, integer) ? NUMERAL_VALID : NUMERAL_OUT_OF_RANGE;
}
