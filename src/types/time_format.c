// The C library does the work, in the C locale that every call of the API sets. It knows no fractions, and takes zones
// by name or from the environment. So those directives are dealt with here, and taken out of what it is given.
#include "types/time_format.h"

#include <limits.h>
#include <stdio.h>
#include <strings.h>
#include <time.h>

enum { TM_YEAR_0 = 1900, LONGEST_TEXT = 255 };

static TimeUnit fraction_unit(char letter) {
    return letter == 'g'   ? UNIT_MILLISECOND
           : letter == 'f' ? UNIT_MICROSECOND
           : letter == 'n' ? UNIT_NANOSECOND
                           : UNIT_NONE;
}

// What the C library is to get for a directive, or NULL for the same.
static const char *respelling(char letter, FormatUse use) {
    switch (letter) {
    case 'c': return use == FORMAT_TO_READ ? "%F %T" : "%4Y-%m-%d %T";
    case 'x':
    case 'F': return use == FORMAT_TO_READ ? "%F" : "%4Y-%m-%d";
    case 'Y': return use == FORMAT_TO_READ ? NULL : "%4Y";
    case 'G': return "%4G";
    case 'z': return use == FORMAT_TO_READ ? NULL : "+00";
    case 'Z': return use == FORMAT_TO_READ ? NULL : "UTC";
    default: return NULL;
    }
}

const char *time_format_parse(Bytes text, FormatUse use, TimeFormat *format) {
    static const char for_clocks[] = "cfgHIMnprRSTXzZ";
    static const char for_dates[] = "aAbBdDeFhjmuwxyY%";
    static const char for_weeks[] = "GUVW";
    *format = (TimeFormat){.unit = UNIT_SECOND};
    if (text.size == 0 || text.size >= TIME_FORMAT_BYTES || memchr(text.data, '\0', text.size))
        return "must have 1 to 199 bytes of text";
    char *end = format->text;
    for (size_t at = 0; at < text.size;) {
        if (text.data[at] != '%') {
            *end++ = text.data[at++];
            continue;
        }
        const size_t size = at + 1 < text.size && text.data[at + 1] == '-' ? 3 : 2;
        if (at + size > text.size)
            return "ends in the middle of a directive";
        const char letter = text.data[at + size - 1];
        if (strchr(for_weeks, letter) && use == FORMAT_TO_READ)
            return "counts weeks, which can be written but not read";
        if ((!strchr(for_clocks, letter) && !strchr(for_dates, letter) && !strchr(for_weeks, letter)) ||
            (size == 3 && !strchr("dHIjmMSy", letter)))
            return "has an unknown directive; the usual ones are %Y %m %d %H %M %S %f %z %b %j %y %I %p";
        format->has_clock |= strchr(for_clocks, letter) != NULL;
        format->unit = finer_unit(format->unit, fraction_unit(letter));
        const char *other = respelling(letter, use);
        if ((size_t)(end - format->text) + strlen(other ? other : "") + 3 + text.size - at >= sizeof format->text)
            return "has too many directives";
        end = other ? stpcpy(end, other) : mempcpy(end, text.data + at, size);
        at += size;
    }
    return NULL;
}

static void cut_out(char *text, size_t size) {
    memmove(text, text + size, strlen(text + size) + 1);
}

// Reads the fraction or the name of UTC at `place`, and returns its size, which is 0 where there is none.
static size_t read_own(char letter, const char *place, int32_t *nanoseconds) {
    if (letter == 'Z')
        return strncasecmp(place, "utc", 3) == 0 || strncasecmp(place, "gmt", 3) == 0 ? 3 : *place == 'Z';
    const size_t digits = strspn(place, "0123456789");
    *nanoseconds = 0;
    for (size_t i = 0; i < 9; i++)
        *nanoseconds = *nanoseconds * 10 + (i < digits ? place[i] - '0' : 0);
    return digits;
}

bool time_format_read(const TimeFormat *format, Bytes text, Instant *instant) {
    char pattern[sizeof format->text];
    char rest[LONGEST_TEXT + 1];
    *instant = (Instant){.has_clock = format->has_clock};
    if (text.size > LONGEST_TEXT || memchr(text.data, '\0', text.size))
        return false;
    *(char *)mempcpy(rest, text.data, text.size) = '\0';
    memcpy(pattern, format->text, strlen(format->text) + 1);
    // What comes before such a directive tells where its text is. The last call sees all the rest, as %I and %p need.
    for (char *directive = strchr(pattern, '%'); directive; directive = strchr(directive, '%')) {
        if (directive[1] != 'Z' && fraction_unit(directive[1]) == UNIT_NONE) {
            directive += 2;
            continue;
        }
        *directive = '\0';
        char *place = strptime(rest, pattern, &(struct tm){.tm_mday = 1});
        const size_t size = place ? read_own(directive[1], place, &instant->moment.nanoseconds) : 0;
        if (size == 0)
            return false;
        cut_out(place, size);
        *directive = '%';
        cut_out(directive, 2);
    }
    struct tm parts = {.tm_mday = 1};
    const char *end = strptime(rest, pattern, &parts);
    const CivilDate date = {parts.tm_year + TM_YEAR_0, parts.tm_mon + 1, parts.tm_mday};
    if (!end || *end || !civil_is_valid(date) || parts.tm_sec >= 60)
        return false;
    instant->moment.seconds =
        ((days_of_civil(date) * 24 + parts.tm_hour) * 60 + parts.tm_min) * 60 + parts.tm_sec - parts.tm_gmtoff;
    return true;
}

bool time_format_write(const TimeFormat *format, Moment moment, char text[FORMATTED_TIME_BYTES], size_t *size) {
    const int64_t days = floor_divide(moment.seconds, DAY_SECONDS);
    const int clock = (int)floor_modulo(moment.seconds, DAY_SECONDS);
    const CivilDate date = civil_of_days(days);
    if (date.year < INT_MIN / 2 || date.year > INT_MAX / 2)
        return false;
    // Unlike gmtime_r(), this takes no leap seconds from the environment's zone.
    const struct tm parts = {.tm_year = (int)date.year - TM_YEAR_0,
                             .tm_mon = date.month - 1,
                             .tm_mday = date.day,
                             .tm_hour = clock / 3600,
                             .tm_min = clock / 60 % 60,
                             .tm_sec = clock % 60,
                             .tm_wday = (weekday_of(days) + 1) % WEEK_DAYS,
                             .tm_yday = (int)(days - first_day_of_year(date.year))};
    char pattern[2 * sizeof format->text];
    char *end = pattern;
    for (const char *c = format->text; *c; c += *c == '%' ? 2 : 1) {
        const TimeUnit unit = *c == '%' ? fraction_unit(c[1]) : UNIT_NONE;
        if (unit == UNIT_NONE)
            end = mempcpy(end, c, *c == '%' ? 2 : 1);
        else
            end +=
                snprintf(end, 10, "%0*d", 3 * (unit - UNIT_SECOND), (int)(moment.nanoseconds / unit_nanoseconds(unit)));
    }
    *end = '\0';
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" // time_format_parse() has checked it
    *size = strftime(text, FORMATTED_TIME_BYTES, pattern, &parts);
#pragma GCC diagnostic pop
    return true;
}
