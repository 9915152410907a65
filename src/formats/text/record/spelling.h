// What the spelling of a field says about it. The sample, the census and the writer all judge fields by these signs.
#pragma once

#include "base/bytes.h"
#include "types/number_read.h"
#include "types/time_read.h"

typedef enum {
    SEEN_EMPTY,
    SEEN_MISSING, // a mark such as NA or -, which is text in a column of text
    SEEN_NAN,     // or inf
    SEEN_WORD,    // none of the others, or an interval
    SEEN_NOT_INTERVAL,
    SEEN_NOT_AMOUNT, // a word other than $5 or 12%
    SEEN_CHROMOSOME,
    SEEN_PROSE, // with a quote or a line end inside, which no mark for missing has
    SEEN_BOOL,
    SEEN_BARE, // a value that no quotes declare to be text
    SEEN_QUOTED,
    SEEN_NUMBER,
    SEEN_PLAIN,    // by plain_number()
    SEEN_NEGATIVE, // unless it is surely a real
    SEEN_UNSIGNED, // an integer above int64
    SEEN_INEXACT,  // an integer that float64 would round
    SEEN_HUGE,
    SEEN_PADDED,      // 06, 0042.1
    SEEN_BOTH_PADDED, // 05.20
    SEEN_REAL,
    SEEN_POINT_REAL, // if the decimal mark is a point
    SEEN_COMMA_REAL,
    SEEN_NOT_POINT, // a number only if the decimal mark is a comma
    SEEN_NOT_COMMA,
    SEEN_OTHER_MARK, // no number with the decimal mark that its file must have
    SEEN_MAYBE_LIST, // 100,200
    SEEN_THOUSANDS,  // 10,200 or 100,200.5
    SEEN_INSTANT,
    SEEN_CLOCK,
    SEEN_DAY_FIRST, // it has no other order
    SEEN_MONTH_FIRST,
    SEEN_EITHER_FIRST,
    SEEN_SHORT_YEAR,
    SEEN_INTERVAL,
    SEEN_DAYS, // an interval that is more than a clock, which could be an angle too
    SEEN_MONTHS,
    SEEN_SECONDS,      // an interval other than 0 without months
    SEEN_MILLISECONDS, // this and the next two: the unit that a time needs
    SEEN_MICROSECONDS,
    SEEN_NANOSECONDS,
    SEEN_COUNT,
} Sign;

typedef uint64_t Signs;
#define SIGN(name) ((Signs)1 << SEEN_##name)
#define VALUE_SIGNS (SIGN(BOOL) | SIGN(NUMBER) | SIGN(INSTANT))

static inline Signs integer_signs(uint64_t magnitude, bool is_negative) {
    const bool is_inexact = magnitude >> 53 >> __builtin_ctzll(magnitude | (uint64_t)1 << 63);
    const bool is_beyond = magnitude > (uint64_t)INT64_MAX + is_negative;
    return is_inexact * SIGN(INEXACT) | is_beyond * (is_negative ? SIGN(HUGE) : SIGN(UNSIGNED));
}

// 1.234 can also be an integer with its thousands parted.
ALWAYS_INLINE Signs plain_signs(const PlainNumber *number, Bytes text) {
    const Signs signs = SIGN(NUMBER) | SIGN(PLAIN) | SIGN(BARE) | number->is_negative * SIGN(NEGATIVE);
    const bool starts_with_zero = number->whole[0] == '0';
    if (number->has_exponent && !number->mark)
        return signs | SIGN(REAL);
    Signs padded = 0;
    if (starts_with_zero & (number->whole_digits > 1))
        padded = !number->mark || number->whole_digits > 3 ? SIGN(PADDED)
                                                           : (text.data[text.size - 1] == '0') * SIGN(BOTH_PADDED);
    if (!number->mark)
        return signs | padded |
               (number->whole_digits > 15 ? integer_signs(plain_number_digits(number), number->is_negative) : 0);
    const bool is_grouped =
        number->fraction_digits == 3 && number->whole_digits <= 3 && !starts_with_zero && !number->has_exponent;
    if (number->mark == '.')
        return signs | padded | SIGN(POINT_REAL) | !is_grouped * SIGN(NOT_COMMA);
    return signs | padded | SIGN(COMMA_REAL) |
           (!is_grouped                 ? SIGN(NOT_POINT)
            : number->whole_digits == 3 ? SIGN(MAYBE_LIST)
                                        : SIGN(THOUSANDS));
}

static inline bool is_one_of(char c, const char *set) {
    while (*set && *set != c)
        set++;
    return *set != '\0';
}

// X, Y, W, Z and MT; and an arm or a part, such as 2L and 2A.
static inline bool names_chromosome(Bytes text) {
    if (text.size != 2)
        return text.size == 1 && text.data[0] >= 'W' && text.data[0] <= 'Z';
    return memcmp(text.data, "MT", 2) == 0 ||
           (text.data[0] > '0' && text.data[0] <= '9' && is_one_of(text.data[1], "LRAB"));
}

// Of text that is not empty, and after whose start PLAIN_BYTES bytes can be read.
Signs text_signs(Bytes text);

Signs instant_signs(const Instant *instant);
Signs interval_signs(const Interval *interval);

// How many digits two texts have, if they are the same but for those; else -1.
int digits_of_same_pattern(Bytes a, Bytes b);
