// The grammar is [MULTIPLE] STEP SHIFT DATE [CLOCK] [ZONE], in any case:
//
//     SHIFT   since   after   from   ref   @
//     DATE    2000-01-02   1-1-1   2000-1   2000   20000102   or any that instant_read() takes
//     CLOCK   after blanks or a T:   3:04:05.25   03:04   3   030405
//     ZONE    Z   UTC   GMT   -6   -6:30   +0530   0:00
#include "table/times/time_units.h"

#include "types/number_read.h"
#include "types/time_read.h"
#include "types/time_text.h"

#include <ctype.h>
#include <math.h>
#include <strings.h>

#define STANDARD "standard" // Julian up to 1582-10-04, which the Gregorian 1582-10-15 follows
#define PROLEPTIC "proleptic_gregorian"

typedef struct {
    const char *name;
    int64_t nanoseconds; // 0 where it is no fixed or whole number of them
    double multiple;
} Step;

typedef struct {
    CivilDate date; // as it is written, in any calendar
    int64_t clock;  // these two are in nanoseconds
    int64_t zone;
} Origin;

static bool take(const char **text, const char *word) {
    const bool found = strncasecmp(*text, word, strlen(word)) == 0;
    *text += found ? strlen(word) : 0;
    return found;
}

static bool take_blanks(const char **text) {
    const size_t size = strspn(*text, " \t");
    *text += size;
    return size > 0;
}

static size_t digits_at(const char *text) {
    return strspn(text, "0123456789");
}

// Takes up to `most` digits, and at least one.
static bool take_number(const char **text, size_t most, int32_t *number) {
    const size_t count = min_u64(most, digits_at(*text));
    *number = 0;
    for (size_t i = 0; i < count; i++)
        *number = *number * 10 + *(*text)++ - '0';
    return count > 0;
}

// The first of each row names it in a count. In UDUNITS, m is the metre.
static const struct {
    int64_t nanoseconds;
    const char *names[5];
} STEPS[] = {
    {0, {"picosecond", "ps"}},
    {1, {"nanosecond", "nanosec", "nsec", "ns"}},
    {10, {"shake"}},
    {1000, {"microsecond", "microsec", "usec", "us", "\u00B5s"}},
    {1000000, {"millisecond", "millisec", "msec", "ms"}},
    {10000000, {"centisecond", "cs", "jiffy", "jiffies"}},
    {100000000, {"decisecond", "ds"}},
    {SECOND_NANOSECONDS, {"second", "sec", "s"}},
    {60LL * SECOND_NANOSECONDS, {"minute", "min"}},
    {1000LL * SECOND_NANOSECONDS, {"kilosecond", "ks"}},
    {3600LL * SECOND_NANOSECONDS, {"hour", "hr", "h"}},
    {1LL * DAY_SECONDS * SECOND_NANOSECONDS, {"day", "d"}},
    {7LL * DAY_SECONDS * SECOND_NANOSECONDS, {"week"}},
    {14LL * DAY_SECONDS * SECOND_NANOSECONDS, {"fortnight"}},
    {0, {"month", "mon"}},
    {0, {"year", "yr"}},
    {0, {"common_year"}},
};

static bool find_step(Bytes word, Step *step) {
    const bool is_plural = word.size > 2 && tolower((unsigned char)word.data[word.size - 1]) == 's';
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        for (size_t n = 0; n < COUNT_OF(STEPS[i].names) && STEPS[i].names[n]; n++) {
            const char *name = STEPS[i].names[n];
            if (bytes_are_word(word, name) || (is_plural && bytes_are_word((Bytes){word.data, word.size - 1}, name))) {
                step->name = STEPS[i].names[0];
                step->nanoseconds = STEPS[i].nanoseconds;
                return true;
            }
        }
    }
    return false;
}

static bool take_step(const char **text, Step *step) {
    (void)take_blanks(text);
    *step = (Step){.multiple = 1};
    const Bytes multiple = {*text, digits_at(*text) > 0 ? strspn(*text, "0123456789.eE+-") : 0};
    if (multiple.size > 0 && numeral_real(multiple, false, &step->multiple) != NUMERAL_VALID)
        return false;
    *text += multiple.size;
    (void)take_blanks(text);
    const Bytes word = {*text, strcspn(*text, " \t@")};
    *text += word.size;
    (void)take_blanks(text);
    if (!find_step(word, step))
        return false;
    const double exact = step->multiple * (double)step->nanoseconds;
    const bool is_whole = exact <= (double)LONGEST_STEP && fabs(exact - round(exact)) <= exact * 1e-15;
    step->nanoseconds = is_whole ? llround(exact) : 0;
    return true;
}

// Stops at the origin, which must have a year: "seconds since launch" and "hours since 0" are mere durations.
static bool take_head(const char **text, Step *step) {
    if (!take_step(text, step) ||
        !(take(text, "since") || take(text, "after") || take(text, "from") || take(text, "ref") || take(text, "@")))
        return false;
    (void)take_blanks(text);
    const char *year = *text + (**text == '-' || **text == '+');
    Instant instant;
    return digits_at(year) >= 4 || (digits_at(year) > 0 && year[digits_at(year)] == '-') ||
           instant_read(bytes_trimmed(bytes_of(*text)), DATE_ORDER_UNKNOWN, &instant) != TIME_NONE;
}

static bool take_date(const char **text, CivilDate *date) {
    const int sign = take(text, "-") ? -1 : 1;
    if (sign > 0)
        (void)take(text, "+");
    const size_t digits = digits_at(*text);
    const bool is_packed = (*text)[digits] != '-';
    int32_t year = 0;
    *date = (CivilDate){.month = 1, .day = 1};
    if ((is_packed && digits != 4 && digits != 6 && digits != 8) || !take_number(text, is_packed ? 4 : 9, &year))
        return false;
    date->year = (int64_t)sign * year;
    if ((is_packed ? digits >= 6 : take(text, "-")) && !take_number(text, 2, &date->month))
        return false;
    if ((is_packed ? digits == 8 : take(text, "-")) && !take_number(text, 2, &date->day))
        return false;
    return digits_at(*text) == 0;
}

// Of a clock or a zone.
static bool take_clock(const char **text, int64_t *nanoseconds) {
    const size_t digits = digits_at(*text);
    const bool is_packed = digits > 2;
    int32_t parts[3] = {0};
    bool ok = take_number(text, is_packed ? 2 - digits % 2 : 2, &parts[0]);
    size_t count = 1;
    for (; ok && count < COUNT_OF(parts) && (is_packed ? digits_at(*text) > 0 : take(text, ":")); count++)
        ok = take_number(text, 2, &parts[count]);
    *nanoseconds = ((parts[0] * 60LL + parts[1]) * 60 + parts[2]) * SECOND_NANOSECONDS;
    if (count == COUNT_OF(parts) && take(text, "."))
        for (int64_t size = SECOND_NANOSECONDS / 10; digits_at(*text) > 0; size /= 10)
            *nanoseconds += (*(*text)++ - '0') * size;
    return ok && parts[0] < 24 && parts[1] < 60 && parts[2] <= 60 && digits_at(*text) == 0;
}

static bool take_zone(const char **text, int64_t *zone) {
    (void)take_blanks(text);
    (void)(take(text, "Z") || take(text, "UTC") || take(text, "GMT") || take(text, "UT"));
    (void)take_blanks(text);
    const int sign = take(text, "-") ? -1 : 1;
    if ((sign < 0 || take(text, "+") || digits_at(*text) > 0) && !take_clock(text, zone))
        return false;
    *zone *= sign;
    (void)take_blanks(text);
    (void)take(text, "UTC");
    return true;
}

static bool read_origin(const char *whole, Origin *origin) {
    const char *text = whole;
    *origin = (Origin){0};
    if (take_date(&text, &origin->date)) {
        (void)take_blanks(&text);
        const bool has_clock = take(&text, "T") || take(&text, "_") || digits_at(text) > 0;
        if ((!has_clock || take_clock(&text, &origin->clock)) && take_zone(&text, &origin->zone) &&
            bytes_trimmed(bytes_of(text)).size == 0)
            return true;
    }
    Instant instant;
    if (instant_read(bytes_trimmed(bytes_of(whole)), DATE_ORDER_UNKNOWN, &instant) != TIME_VALID)
        return false;
    const Moment moment = instant.moment;
    *origin = (Origin){.date = civil_of_days(floor_divide(moment.seconds, DAY_SECONDS)),
                       .clock = floor_modulo(moment.seconds, DAY_SECONDS) * SECOND_NANOSECONDS + moment.nanoseconds};
    return true;
}

static const char *calendar_name(Arena *arena, const char *calendar) {
    static const char *const synonyms[][2] = {{"", STANDARD},          {"gregorian", STANDARD}, {"365_day", "noleap"},
                                              {"no_leap", "noleap"},   {"365_days", "noleap"},  {"366_day", "all_leap"},
                                              {"360_days", "360_day"}, {"360", "360_day"},      {"iso8601", PROLEPTIC}};
    const Bytes word = bytes_trimmed(bytes_of(calendar ? calendar : ""));
    for (size_t i = 0; i < COUNT_OF(synonyms); i++)
        if (bytes_are_word(word, synonyms[i][0]))
            return synonyms[i][1];
    char *name = arena_copy(arena, word.data, word.size);
    for (size_t i = 0; name && i < word.size; i++)
        name[i] = (char)tolower((unsigned char)name[i]);
    return name;
}

static bool is_before(CivilDate date, CivilDate other) {
    const int64_t months = months_of_civil(date) - months_of_civil(other);
    return months < 0 || (months == 0 && date.day < other.day);
}

static bool is_gregorian(CivilDate date) {
    return !is_before(date, (CivilDate){1582, 10, 15});
}

// From 1970. The Julian calendar has no year 0, so that -1 is 1 BC.
static bool days_of_julian(CivilDate date, int64_t *days) {
    enum { DAYS_FROM_JULIAN_YEAR_0 = 719530 };
    const int64_t year = date.year + (date.year < 0);
    // The years 2000 to 2003 have the months of any four Julian ones.
    const CivilDate alike = {2000 + floor_modulo(year, 4), date.month, date.day};
    if (date.year == 0 || !civil_is_valid(alike) || !is_before(date, (CivilDate){1582, 10, 5}))
        return false;
    *days = floor_divide(year, 4) * (4 * 365 + 1) + days_of_civil(alike) - first_day_of_year(2000) -
            DAYS_FROM_JULIAN_YEAR_0;
    return true;
}

static bool find_day(CivilDate date, const char *calendar, int64_t *days) {
    if (strcmp(calendar, STANDARD) == 0 && !is_gregorian(date))
        return days_of_julian(date, days);
    if (!civil_is_valid(date) || (strcmp(calendar, STANDARD) != 0 && strcmp(calendar, PROLEPTIC) != 0))
        return false;
    *days = days_of_civil(date);
    return true;
}

static const char *origin_text(Arena *arena, const Origin *origin) {
    char clock[VALUE_TEXT_BYTES] = "";
    if (origin->clock != origin->zone)
        (void)time_text(interval_type(UNIT_NANOSECOND), origin->clock - origin->zone, clock);
    return arena_printf(arena, "%04lld-%02d-%02d%s%s", (long long)origin->date.year, origin->date.month,
                        origin->date.day, clock[0] ? " " : "", clock);
}

bool units_count_time(const char *units) {
    return take_head(&units, &(Step){0});
}

TimeUnits time_units_read(Arena *arena, const char *units, const char *calendar) {
    Step step;
    if (!take_head(&units, &step) || !(calendar = calendar_name(arena, calendar)))
        return (TimeUnits){0};
    Origin origin;
    int64_t days = 0;
    const bool has_origin = read_origin(units, &origin);
    if (has_origin && step.nanoseconds > 0 && find_day(origin.date, calendar, &days))
        return (TimeUnits){.coding = {.origin = (int128)days * unit_nanoseconds(UNIT_DAY) + origin.clock - origin.zone,
                                      .step = step.nanoseconds,
                                      .meaning = MEANING_TIMESTAMP}};
    if (has_origin && is_gregorian(origin.date) && strcmp(calendar, PROLEPTIC) == 0)
        calendar = STANDARD;
    char multiple[NUMBER_TEXT_BYTES] = "";
    if (step.multiple != 1)
        (void)number_text(TYPE_FLOAT64, &step.multiple, 0, multiple);
    const char *since = has_origin ? origin_text(arena, &origin) : units;
    return (TimeUnits){.count = since ? arena_printf(arena, "%s%s%ss since %s, %s", multiple, multiple[0] ? " " : "",
                                                     step.name, since, calendar)
                                      : NULL};
}

TimeCoding interval_units_read(const char *units) {
    Step step;
    return take_step(&units, &step) && !units[0] ? (TimeCoding){.step = step.nanoseconds, .meaning = MEANING_INTERVAL}
                                                 : (TimeCoding){0};
}
