#include "formats/text/record/spelling.h"

#include "types/time_text.h"

#include <ctype.h>
#include <math.h>

static Signs number_signs(Number number, Signs if_marked, Signs if_none) {
    const bool is_negative = number.real < 0;
    const Signs signs = SIGN(NUMBER) | is_negative * SIGN(NEGATIVE) | number.is_padded * SIGN(PADDED);
    switch (number.kind) {
    case NUMBER_NONE: return if_none;
    case NUMBER_REAL: return isfinite(number.real) ? signs | (number.has_mark ? if_marked : SIGN(REAL)) : SIGN(NAN);
    case NUMBER_HUGE: return signs | SIGN(HUGE);
    default: return signs | integer_signs((uint64_t)(is_negative ? -number.integer : number.integer), is_negative);
    }
}

// An address such as 10.100.100.100 is no number.
static Signs numeral_signs(Bytes text) {
    const Signs signs = number_signs(number_read(text, '.', false), SIGN(POINT_REAL), SIGN(NOT_POINT)) |
                        number_signs(number_read(text, ',', false), SIGN(COMMA_REAL), SIGN(NOT_COMMA));
    if (!(signs & SIGN(NUMBER)))
        return signs & SIGN(NAN);
    const char *comma = memchr(text.data, ',', text.size);
    if (!comma && text.size > 12 && signs & SIGN(NOT_POINT) && text.size < 16 && isdigit((unsigned char)text.data[0]))
        return 0;
    const bool is_list = comma == text.data + 3 && isdigit((unsigned char)text.data[0]) && !(signs & SIGN(POINT_REAL));
    return signs | (!comma || signs & SIGN(NOT_POINT) ? 0 : is_list ? SIGN(MAYBE_LIST) : SIGN(THOUSANDS));
}

static Signs unit_signs(Moment moment) {
    return moment.nanoseconds ? SIGN(MILLISECONDS) << (moment_unit(moment) - UNIT_MILLISECOND) : 0;
}

Signs instant_signs(const Instant *instant) {
    return SIGN(INSTANT) | instant->has_clock * SIGN(CLOCK) | unit_signs(instant->moment) |
           (instant->proves == DATE_ORDER_DAY_FIRST) * SIGN(DAY_FIRST) |
           (instant->proves == DATE_ORDER_MONTH_FIRST) * SIGN(MONTH_FIRST);
}

Signs interval_signs(const Interval *interval) {
    return SIGN(WORD) | SIGN(INTERVAL) | (interval->months != 0) * SIGN(MONTHS) | unit_signs(interval->moment) |
           (interval->moment.seconds || interval->moment.nanoseconds) * SIGN(SECONDS);
}

// Only as relmr spells it, or as pandas does: 2 days, or -1 days +23:59:59.500000.
static Signs spelt_interval_signs(Bytes text) {
    Interval interval;
    if (!interval_read(text, &interval))
        return 0;
    int64_t count = 0;
    char ours[VALUE_TEXT_BYTES];
    const Type type = interval_type_of(&interval);
    const char *blank = memchr(text.data, ' ', text.size);
    const bool is_spelt_so =
        interval_count(&interval, type.unit, &count) &&
        (bytes_compare(text, (Bytes){ours, time_text(type, count, ours)}) == 0 ||
         (blank && bytes_start_with(bytes_after(text, (size_t)(blank - text.data)), bytes_of(" days"))));
    return is_spelt_so ? interval_signs(&interval) | (blank != NULL) * SIGN(DAYS) : 0;
}

// 1.2.10 is rather a version than a date with a short year.
static Signs time_signs(Bytes text) {
    Instant instant;
    Interval clock = {0};
    if (clock_read(text, &clock.moment))
        return text.size == strlen("00:00:00") ||
                       (text.data[text.size - 1] != '0' && text.size <= strlen("00:00:00.123456789"))
                   ? interval_signs(&clock)
                   : 0;
    switch (instant_read(text, DATE_ORDER_UNKNOWN, &instant)) {
    case TIME_VALID: return instant_signs(&instant);
    case TIME_AMBIGUOUS: return instant_signs(&instant) | SIGN(EITHER_FIRST);
    case TIME_SHORT_YEAR:
        return text.size < 8 && memchr(text.data, '.', text.size) ? 0 : SIGN(INSTANT) | SIGN(SHORT_YEAR);
    default: return spelt_interval_signs(text);
    }
}

Signs text_signs(Bytes text) {
    PlainNumber number;
    if (text.data[0] <= '9' && plain_number(text, &number))
        return plain_signs(&number, text);
    const Word word = text.size <= strlen("false") ? word_read(text) : WORD_OTHER;
    if (word != WORD_OTHER)
        return word == WORD_MISSING ? SIGN(MISSING) : SIGN(BOOL) | SIGN(BARE);
    // Most words are told at once, by the first byte that is no digit. A time may begin with a month or with 1st.
    const uint32_t digits = ~find_non_digits(text.data) & (text.size < PLAIN_BYTES ? (1U << text.size) - 1 : ~0U);
    const uint32_t lead = (uint32_t)__builtin_ctzll(~(uint64_t)digits);
    const char next = (char)(lead < text.size ? text.data[lead] | ' ' : '0');
    const bool is_letter = next >= 'a' && next <= 'z';
    const bool may_be_time =
        digits && (!is_letter || (lead ? (lead == 8 || lead < 3) && next >= 'n' && next <= 't' : !(digits & 0xF)));
    const bool may_be_number =
        is_letter ? (lead ? next == 'e' : (next == 'n' || next == 'i') && (text.size == 3 || text.size == 8))
                  : next <= '9' || lead > 0 || next == '\xE2';
    Signs signs = may_be_time ? time_signs(text) : 0;
    signs = !signs && may_be_number ? numeral_signs(text) : signs;
    return signs ? signs | (signs & VALUE_SIGNS ? SIGN(BARE) : 0) : SIGN(WORD) | SIGN(NOT_INTERVAL);
}

int digits_of_same_pattern(Bytes a, Bytes b) {
    int digits = a.size == b.size ? 0 : -1;
    for (size_t i = 0; digits >= 0 && i < a.size; i++)
        digits = isdigit((unsigned char)a.data[i]) && isdigit((unsigned char)b.data[i]) ? digits + 1
                 : a.data[i] == b.data[i]                                               ? digits
                                                                                        : -1;
    return digits;
}
