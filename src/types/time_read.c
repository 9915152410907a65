// A date is three parts, each digits or a month's name, and the marks between them tell which is which. The clock and
// the zone are read after that, and only then is the value checked, so that text of another shape is never "invalid".
#include "types/time_read.h"

#include <strings.h>

static bool is_digit(char c) {
    return (unsigned char)(c - '0') < 10;
}

static bool is_letter(char c) {
    return (unsigned char)((c | ' ') - 'a') < 26;
}

static char peek(const Bytes *rest) {
    return rest->size ? rest->data[0] : '\0';
}

static bool take(Bytes *rest, char mark) {
    const bool is_next = rest->size && rest->data[0] == mark;
    *rest = bytes_after(*rest, is_next);
    return is_next;
}

static bool take_blanks(Bytes *rest) {
    const size_t size = rest->size;
    while (take(rest, ' '))
        ;
    return rest->size < size;
}

static Bytes take_word(Bytes *rest) {
    Bytes word = {rest->data, 0};
    while (word.size < rest->size && is_letter(rest->data[word.size]))
        word.size++;
    *rest = bytes_after(*rest, word.size);
    return word;
}

// Takes the next word if it is one of two.
static bool take_either(Bytes *rest, const char *name, const char *other) {
    Bytes after = *rest;
    const Bytes word = take_word(&after);
    const bool is_next = bytes_are_word(word, name) || bytes_are_word(word, other);
    *rest = is_next ? after : *rest;
    return is_next;
}

enum { MOST_DIGITS = 18 };

// Returns how many there were, up to `most`.
ALWAYS_INLINE uint32_t take_digits(Bytes *rest, uint32_t most, int64_t *value) {
    uint32_t count = 0;
    for (*value = 0; count < most && count < rest->size && is_digit(rest->data[count]); count++)
        *value = *value * 10 + (rest->data[count] - '0');
    *rest = bytes_after(*rest, count);
    return count;
}

// The digits after a decimal mark, in billionths.
static bool take_fraction(Bytes *rest, int64_t *billionths) {
    uint32_t count = take_digits(rest, 9, billionths);
    const bool has_digits = count > 0;
    for (; count < 9; count++)
        *billionths *= 10;
    while (is_digit(peek(rest)))
        *rest = bytes_after(*rest, 1);
    return has_digits;
}

// The place, from 1, of the name that the word is or shortens to three or four letters; else 0.
static int64_t find_name(Bytes word, const char *const *names, size_t count) {
    for (size_t i = 0; word.size >= 3 && i < count; i++)
        if ((word.data[0] | ' ') == names[i][0] && (word.data[1] | ' ') == names[i][1] &&
            (bytes_are_word(word, names[i]) || (word.size <= 4 && strncasecmp(word.data, names[i], word.size) == 0)))
            return (int64_t)i + 1;
    return 0;
}

typedef struct {
    int64_t value;
    uint32_t digits; // 0 for a month's name
} DatePart;

static bool take_part(Bytes *rest, DatePart *part) {
    static const char *const months[] = {"january", "february", "march",     "april",   "may",      "june",
                                         "july",    "august",   "september", "october", "november", "december"};
    part->digits = take_digits(rest, MOST_DIGITS, &part->value);
    if (part->digits && is_letter(peek(rest)) && part->digits <= 2 && !take_either(rest, "st", "nd"))
        (void)take_either(rest, "rd", "th");
    return part->digits || (part->value = find_name(take_word(rest), months, COUNT_OF(months))) != 0;
}

// One of - / and . as itself, with any blanks after it. Other blanks, after a comma or not, are one, and no mark is
// NUL.
static char take_mark(Bytes *rest) {
    const char mark = peek(rest);
    if (mark == '-' || mark == '/' || mark == '.' || mark == ',')
        *rest = bytes_after(*rest, 1);
    else
        return take_blanks(rest) ? ' ' : '\0';
    return take_blanks(rest) && mark == ',' ? ' ' : mark;
}

typedef enum { YEAR_FIRST, DAY_FIRST, MONTH_FIRST, EITHER_FIRST } Arrangement;

typedef struct {
    DatePart parts[3];
    Arrangement arrangement;
    bool is_before_christ;
    bool is_compact; // 20200304T
} SpeltDate;

static bool is_day_or_month(DatePart part) {
    return part.digits == 1 || part.digits == 2;
}

static bool arrange(SpeltDate *date, char mark, char second_mark) {
    const DatePart *parts = date->parts;
    const bool is_named = !parts[0].digits || !parts[1].digits;
    const bool is_marked = mark == second_mark && (mark == '-' || mark == '/' || mark == '.');
    if (!is_named && !is_marked)
        return false;
    if (parts[0].digits >= 4) {
        // A longer year is spelt only as relmr does, and 2020.1.3 is a version.
        const bool is_padded = parts[1].digits == 2 && parts[2].digits == 2;
        date->arrangement = YEAR_FIRST;
        return parts[1].digits <= 2 && is_day_or_month(parts[2]) && (mark != '.' || is_padded || is_named) &&
               (parts[0].digits == 4 || (is_padded && mark == '-'));
    }
    date->arrangement = !parts[0].digits ? MONTH_FIRST : is_named || mark == '.' ? DAY_FIRST : EITHER_FIRST;
    return parts[0].digits <= 2 && parts[1].digits <= 2 && (parts[0].digits || parts[1].digits) &&
           (parts[2].digits == 4 || parts[2].digits == 2);
}

static bool take_date(Bytes *rest, SpeltDate *date) {
    static const char *const weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                           "friday", "saturday", "sunday"};
    DatePart *parts = date->parts;
    Bytes after = *rest;
    if (find_name(take_word(&after), weekdays, COUNT_OF(weekdays)) && take_mark(&after))
        *rest = after;
    if (!take_part(rest, &parts[0]))
        return false;
    if (parts[0].digits == 8 && peek(rest) == 'T') {
        const int64_t all = parts[0].value;
        *date = (SpeltDate){{{all / 10000, 4}, {all / 100 % 100, 2}, {all % 100, 2}}, YEAR_FIRST, .is_compact = true};
        return true;
    }
    const char mark = take_mark(rest);
    if (!take_part(rest, &parts[1]))
        return false;
    const char second_mark = take_mark(rest);
    parts[2].digits = take_digits(rest, MOST_DIGITS, &parts[2].value);
    date->is_before_christ = bytes_start_with(*rest, bytes_of(" (BC)"));
    *rest = bytes_after(*rest, date->is_before_christ ? strlen(" (BC)") : 0);
    return arrange(date, mark, second_mark);
}

// Adds the zone's distance from UTC to `seconds`.
static TimeStatus read_zone(Bytes rest, int64_t *seconds) {
    (void)take_blanks(&rest);
    if (!take(&rest, 'Z'))
        (void)take_either(&rest, "utc", "gmt");
    if (rest.size == 0)
        return TIME_VALID;
    const bool is_west = take(&rest, '-');
    if (!is_west && !take(&rest, '+'))
        return take_word(&rest).size <= strlen("CHAST") && rest.size == 0 ? TIME_INVALID : TIME_NONE;
    int64_t hours = 0;
    int64_t minutes = 0;
    if (!take_digits(&rest, 2, &hours))
        return TIME_NONE;
    if ((take(&rest, ':') || is_digit(peek(&rest))) && take_digits(&rest, 2, &minutes) != 2)
        return TIME_NONE;
    if (take_blanks(&rest))
        (void)take_either(&rest, "utc", "gmt");
    *seconds += (is_west ? 60 : -60) * (hours * 60 + minutes);
    return rest.size ? TIME_NONE : hours < 24 && minutes < 60 ? TIME_VALID : TIME_INVALID;
}

// All that follows the date, as a time from the start of that day in UTC.
static TimeStatus read_clock(Bytes rest, bool is_compact, Moment *clock) {
    int64_t hours = 0;
    int64_t minutes = 0;
    int64_t seconds = 0;
    int64_t fraction = 0;
    if ((!take(&rest, 'T') && take_mark(&rest) != ' ') || !take_digits(&rest, 2, &hours) ||
        (!take(&rest, ':') && !is_compact) || take_digits(&rest, 2, &minutes) != 2)
        return TIME_NONE;
    if ((take(&rest, ':') || (is_compact && is_digit(peek(&rest)))) &&
        (take_digits(&rest, 2, &seconds) != 2 ||
         ((take(&rest, '.') || take(&rest, ',')) && !take_fraction(&rest, &fraction))))
        return TIME_NONE;
    bool exists = minutes < 60 && seconds < 60 && (hours < 24 || (hours == 24 && !minutes && !seconds && !fraction));
    if (rest.size) {
        (void)take_blanks(&rest);
        const bool is_afternoon = (peek(&rest) | ' ') == 'p';
        if (take_either(&rest, "am", "pm")) {
            exists &= hours <= 12;
            hours = hours % 12 + (is_afternoon ? 12 : 0);
        }
    }
    *clock = (Moment){hours * 3600 + minutes * 60 + seconds, (int32_t)fraction};
    const TimeStatus status = rest.size ? read_zone(rest, &clock->seconds) : TIME_VALID;
    return status == TIME_VALID && !exists ? TIME_INVALID : status;
}

static CivilDate civil_in(const SpeltDate *date, Arrangement arrangement) {
    const DatePart *parts = date->parts;
    const int64_t year = parts[arrangement == YEAR_FIRST ? 0 : 2].value;
    return (CivilDate){date->is_before_christ ? 1 - year : year, (int32_t)parts[arrangement != MONTH_FIRST].value,
                       (int32_t)parts[arrangement == YEAR_FIRST ? 2 : arrangement == MONTH_FIRST].value};
}

static TimeStatus resolve_date(const SpeltDate *date, DateOrder order, CivilDate *civil, DateOrder *proves) {
    const bool is_open = date->arrangement == EITHER_FIRST;
    const CivilDate usual = civil_in(date, is_open ? DAY_FIRST : date->arrangement);
    const CivilDate other = is_open ? civil_in(date, MONTH_FIRST) : usual;
    const bool has_usual = civil_is_valid(usual);
    const bool has_other = is_open ? civil_is_valid(other) : has_usual;
    if (date->arrangement != YEAR_FIRST && date->parts[2].digits == 2)
        return has_usual || has_other ? TIME_SHORT_YEAR : TIME_NONE;
    if (has_usual != has_other)
        *proves = has_usual ? DATE_ORDER_DAY_FIRST : DATE_ORDER_MONTH_FIRST;
    if (order == DATE_ORDER_UNKNOWN && has_usual && has_other && usual.day != other.day)
        return TIME_AMBIGUOUS;
    const bool takes_other = (order == DATE_ORDER_UNKNOWN ? *proves : order) == DATE_ORDER_MONTH_FIRST;
    *civil = takes_other ? other : usual;
    return (takes_other ? has_other : has_usual) ? TIME_VALID : TIME_INVALID;
}

// The values of eight bytes that have digits where `pattern` has zeros, and its other bytes elsewhere. Each byte of the
// result holds the two digits that start there. False where the bytes are otherwise.
ALWAYS_INLINE bool read_pairs(const char *text, const char pattern[static 8], uint64_t *pairs) {
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    uint64_t marks = 0;
    for (unsigned i = 0; i < 8; i++)
        marks |= (uint64_t)(pattern[i] == '0' ? 0 : UINT8_MAX) << 8 * i;
    const uint64_t digits = load_little_endian(text) ^ load_little_endian(pattern);
    *pairs = digits * 10 + (digits >> 8);
    return !(digits & marks) && !((digits | (digits + 6 * ones)) & 0xF0 * ones);
}

bool clock_read(Bytes text, Moment *clock) {
    uint64_t pairs = 0;
    int64_t fraction = 0;
    if (text.size < strlen("00:00:00") || !read_pairs(text.data, "00:00:00", &pairs))
        return false;
    const uint8_t hours = (uint8_t)pairs;
    const uint8_t minutes = (uint8_t)(pairs >> 24);
    const uint8_t seconds = (uint8_t)(pairs >> 48);
    text = bytes_after(text, strlen("00:00:00"));
    if (take(&text, '.') && !take_fraction(&text, &fraction))
        return false;
    *clock = (Moment){hours * 3600 + minutes * 60 + seconds, (int32_t)fraction};
    return text.size == 0 && hours < 24 && minutes < 60 && seconds < 60;
}

// The commonest spellings, 2020-03-04 and 2020-03-04T12:30:00.25Z, give what the general way would.
static bool read_iso(Bytes text, Instant *instant) {
    enum { DATE_BYTES = 10 };
    uint64_t first = 0;
    uint64_t last = 0;
    if (text.size < DATE_BYTES || !read_pairs(text.data, "0000-00-", &first) ||
        !read_pairs(text.data + 2, "00-00-00", &last))
        return false;
    const CivilDate date = {(uint8_t)first * 100 + (uint8_t)last, (uint8_t)(last >> 24), (uint8_t)(last >> 48)};
    Bytes rest = bytes_after(text, DATE_BYTES);
    *instant = (Instant){.has_clock = rest.size > 0};
    rest.size -= rest.size > 1 && rest.data[rest.size - 1] == 'Z';
    if (!civil_is_valid(date) ||
        (rest.size && !((take(&rest, ' ') || take(&rest, 'T')) && clock_read(rest, &instant->moment))))
        return false;
    instant->moment.seconds += days_of_civil(date) * DAY_SECONDS;
    return true;
}

TimeStatus instant_read(Bytes text, DateOrder order, Instant *instant) {
    if (read_iso(text, instant))
        return TIME_VALID;
    SpeltDate date = {0};
    *instant = (Instant){0};
    if (!take_date(&text, &date))
        return TIME_NONE;
    instant->has_clock = text.size > 0;
    const TimeStatus of_clock = text.size ? read_clock(text, date.is_compact, &instant->moment) : TIME_VALID;
    if (of_clock == TIME_NONE)
        return TIME_NONE;
    CivilDate civil = {0};
    const TimeStatus of_date = resolve_date(&date, order, &civil, &instant->proves);
    if (of_date == TIME_NONE || of_clock == TIME_VALID) {
        instant->moment.seconds += of_date == TIME_VALID ? days_of_civil(civil) * DAY_SECONDS : 0;
        return of_date;
    }
    return of_clock;
}

static const struct {
    int64_t length;
    const char *names[4]; // each of more than one letter may have an s after it
} SPANS[] = {
    [SPAN_NANOSECOND] = {1, {"nanosecond", "ns", "nsec"}},
    [SPAN_MICROSECOND] = {1000, {"microsecond", "us", "usec", "usecond"}},
    [SPAN_MILLISECOND] = {1000000, {"millisecond", "ms", "msec", "msecond"}},
    [SPAN_SECOND] = {SECOND_NANOSECONDS, {"second", "s", "sec"}},
    [SPAN_MINUTE] = {60LL * SECOND_NANOSECONDS, {"minute", "m", "min"}},
    [SPAN_HOUR] = {3600LL * SECOND_NANOSECONDS, {"hour", "h", "hr"}},
    [SPAN_DAY] = {(int64_t)DAY_SECONDS * SECOND_NANOSECONDS, {"day", "d"}},
    [SPAN_WEEK] = {(int64_t)WEEK_DAYS * DAY_SECONDS * SECOND_NANOSECONDS, {"week", "w"}},
    [SPAN_MONTH] = {1, {"month", "mon"}},
    [SPAN_QUARTER] = {3, {"quarter"}},
    [SPAN_YEAR] = {YEAR_MONTHS, {"year", "y", "yr"}},
    [SPAN_DECADE] = {120, {"decade"}},
    [SPAN_CENTURY] = {1200, {"century", "centuries"}},
    [SPAN_MILLENNIUM] = {12000, {"millennium", "millennia"}},
};

bool span_find(Bytes name, TimeSpan *span) {
    const bool is_plural = name.size > 2 && (name.data[name.size - 1] | ' ') == 's';
    for (*span = SPAN_NANOSECOND; *span <= SPAN_MILLENNIUM; ++*span)
        for (size_t i = 0; i < COUNT_OF(SPANS[0].names) && SPANS[*span].names[i]; i++)
            if (bytes_are_word(name, SPANS[*span].names[i]) ||
                (is_plural && bytes_are_word((Bytes){name.data, name.size - 1}, SPANS[*span].names[i])))
                return true;
    return false;
}

int64_t span_length(TimeSpan span) {
    return SPANS[span].length;
}

// Adds one amount with its unit, or a clock. Each is below 2^110, so only a long list of them needs the caller's check.
static bool take_amount(Bytes *rest, int128 *months, int128 *nanoseconds) {
    const int sign = take(rest, '-') ? -1 : 1;
    if (sign > 0)
        (void)take(rest, '+');
    int64_t whole = 0;
    int64_t fraction = 0;
    int64_t seconds = 0;
    const bool has_whole = take_digits(rest, MOST_DIGITS, &whole) > 0;
    if (has_whole && take(rest, ':')) {
        int64_t minutes = 0;
        if (take_digits(rest, 2, &minutes) != 2 || minutes >= 60 ||
            (take(rest, ':') && (take_digits(rest, 2, &seconds) != 2 || seconds >= 60 ||
                                 (take(rest, '.') && !take_fraction(rest, &fraction)))))
            return false;
        *nanoseconds += sign * ((((int128)whole * 60 + minutes) * 60 + seconds) * SECOND_NANOSECONDS + fraction);
        return rest->size == 0 || peek(rest) == ' ';
    }
    if (take(rest, '.') ? !take_fraction(rest, &fraction) : !has_whole)
        return false;
    (void)take_blanks(rest);
    TimeSpan span = SPAN_SECOND;
    if (!span_find(take_word(rest), &span))
        return false;
    const int128 part = (int128)fraction * span_length(span);
    *(span >= SPAN_MONTH ? months : nanoseconds) +=
        sign * ((int128)whole * span_length(span) + part / SECOND_NANOSECONDS);
    return span < SPAN_MONTH || part % SECOND_NANOSECONDS == 0;
}

bool interval_read(Bytes text, Interval *interval) {
    int128 months = 0;
    int128 nanoseconds = 0;
    do {
        if (!take_amount(&text, &months, &nanoseconds) || !count_fits(UNIT_MONTH, months) ||
            nanoseconds < (int128)INT64_MIN * SECOND_NANOSECONDS ||
            nanoseconds > (int128)INT64_MAX * SECOND_NANOSECONDS)
            return false;
        if (text.size > 1)
            (void)take(&text, ',');
        (void)take_blanks(&text);
    } while (text.size);
    const int32_t rest = (int32_t)(nanoseconds % SECOND_NANOSECONDS);
    *interval = (Interval){
        (int64_t)months,
        {(int64_t)(nanoseconds / SECOND_NANOSECONDS) - (rest < 0), rest < 0 ? rest + SECOND_NANOSECONDS : rest}};
    return true;
}

bool interval_count(const Interval *interval, TimeUnit unit, int64_t *count) {
    *count = interval->months;
    return unit == UNIT_MONTH ? !interval->moment.seconds && !interval->moment.nanoseconds
                              : !interval->months && moment_count(interval->moment, unit, count);
}
