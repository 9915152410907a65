#include "types/time_text.h"

#include "types/time_convert.h"

static char *put_two(char *end, uint32_t value) {
    end[0] = (char)('0' + value / 10);
    end[1] = (char)('0' + value % 10);
    return end + 2;
}

static char *put_integer(char *end, int64_t value) {
    char digits[NUMBER_TEXT_BYTES];
    const size_t size = number_text(TYPE_INT64, &value, 0, digits);
    return mempcpy(end, digits, size);
}

static char *put_date(char *end, int64_t days) {
    const CivilDate date = civil_of_days(days);
    const int64_t year = date.year > 0 ? date.year : 1 - date.year;
    end = year >= 10000 ? put_integer(end, year / 100) : put_two(end, (uint32_t)year / 100);
    end = put_two(end, (uint32_t)(year % 100));
    *end++ = '-';
    end = put_two(end, (uint32_t)date.month);
    *end++ = '-';
    end = put_two(end, (uint32_t)date.day);
    return date.year > 0 ? end : stpcpy(end, " (BC)");
}

static char *put_clock(char *end, uint32_t seconds, uint32_t nanoseconds) {
    end = put_two(end, seconds / 3600);
    *end++ = ':';
    end = put_two(end, seconds / 60 % 60);
    *end++ = ':';
    end = put_two(end, seconds % 60);
    if (nanoseconds)
        *end++ = '.';
    for (; nanoseconds; nanoseconds = nanoseconds % (SECOND_NANOSECONDS / 10) * 10)
        *end++ = (char)('0' + nanoseconds / (SECOND_NANOSECONDS / 10));
    return end;
}

// Nothing for 0; else such as "3 days", and a blank if more follows.
static char *put_amount(char *end, int64_t amount, const char *unit, bool more_follows) {
    if (amount == 0)
        return end;
    end = stpcpy(put_integer(end, amount), unit);
    return stpcpy(stpcpy(end, amount == 1 || amount == -1 ? "" : "s"), more_follows ? " " : "");
}

static char *put_interval(char *end, int64_t count, TimeUnit unit) {
    if (count == 0)
        return put_clock(end, 0, 0);
    if (unit == UNIT_MONTH)
        return put_amount(put_amount(end, count / YEAR_MONTHS, " year", count % YEAR_MONTHS != 0), count % YEAR_MONTHS,
                          " month", false);
    const int64_t in_day = count % unit_ratio(UNIT_DAY, unit);
    end = put_amount(end, count / unit_ratio(UNIT_DAY, unit), " day", in_day != 0);
    if (in_day < 0)
        *end++ = '-';
    const Moment clock = moment_of(in_day < 0 ? -in_day : in_day, unit);
    return in_day ? put_clock(end, (uint32_t)clock.seconds, (uint32_t)clock.nanoseconds) : end;
}

size_t time_text(Type type, int64_t count, char text[VALUE_TEXT_BYTES]) {
    char *end = text;
    const Moment moment = moment_of(count, type.unit);
    if (type.meaning == MEANING_INTERVAL)
        end = put_interval(end, count, type.unit);
    else
        end = put_date(end, floor_divide(moment.seconds, DAY_SECONDS));
    if (type.meaning == MEANING_TIMESTAMP) {
        *end++ = ' ';
        end = put_clock(end, (uint32_t)floor_modulo(moment.seconds, DAY_SECONDS), (uint32_t)moment.nanoseconds);
    }
    *end = '\0';
    return (size_t)(end - text);
}
