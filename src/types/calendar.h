// The proleptic Gregorian calendar, without leap seconds. Days count from 1970-01-01, and the year 0 is 1 BC.
//
// The arithmetic takes years from March, so that a leap day comes last. The calendar repeats after 400 years, and from
// March on any five months have 153 days.
#pragma once

#include "base/bytes.h"

enum { DAY_SECONDS = 86400, WEEK_DAYS = 7, YEAR_MONTHS = 12 };

// No date lies further from 1970, so that its start is a timestamp in seconds. The functions here take any such day.
#define DATE_LIMIT (INT64_MAX / DAY_SECONDS)

// Years beyond this have no dates.
#define YEAR_LIMIT (DATE_LIMIT / 366)

typedef struct {
    int64_t year;
    int32_t month; // from 1
    int32_t day;   // from 1
} CivilDate;

// These two round down. `divisor` is positive.
ALWAYS_INLINE int64_t floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

ALWAYS_INLINE int64_t floor_modulo(int64_t value, int64_t divisor) {
    return value % divisor + (value % divisor < 0 ? divisor : 0);
}

static inline int32_t days_in_month(int64_t year, int32_t month) {
    if (month == 2)
        return year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) ? 29 : 28;
    return 30 + (month + month / 8) % 2;
}

static inline bool civil_is_valid(CivilDate date) {
    return date.year >= -YEAR_LIMIT && date.year <= YEAR_LIMIT && date.month >= 1 && date.month <= YEAR_MONTHS &&
           date.day >= 1 && date.day <= days_in_month(date.year, date.month);
}

enum { CYCLE_YEARS = 400, CYCLE_DAYS = 146097, DAYS_FROM_MARCH_OF_YEAR_0 = 719468 };

ALWAYS_INLINE int64_t days_of_civil(CivilDate date) {
    const int64_t year = date.year - (date.month < 3);
    const uint32_t years = (uint32_t)floor_modulo(year, CYCLE_YEARS);
    const uint32_t months = (uint32_t)(date.month < 3 ? date.month + 9 : date.month - 3);
    const uint32_t days = years * 365 + years / 4 - years / 100 + (months * 153 + 2) / 5;
    return floor_divide(year, CYCLE_YEARS) * CYCLE_DAYS + days + date.day - 1 - DAYS_FROM_MARCH_OF_YEAR_0;
}

// The day that is `day` after March 1 of a year that starts a cycle.
ALWAYS_INLINE CivilDate civil_after(int64_t first_year, uint32_t day) {
    // In quarters of days, every century of a cycle is equally long, and so is every year of a century.
    const uint32_t quarters = day * 4 + 3;
    const uint32_t in_century = quarters % CYCLE_DAYS | 3;
    const uint32_t in_year = in_century % 1461 / 4;
    const uint32_t months = (in_year * 5 + 2) / 153;
    const uint32_t years = quarters / CYCLE_DAYS * 100 + in_century / 1461 + (months > 9);
    return (CivilDate){first_year + years, (int32_t)(months > 9 ? months - 9 : months + 3),
                       (int32_t)(in_year - (months * 153 + 2) / 5 + 1)};
}

ALWAYS_INLINE CivilDate civil_of_days(int64_t days) {
    const int64_t from_march = days + DAYS_FROM_MARCH_OF_YEAR_0;
    return civil_after(floor_divide(from_march, CYCLE_DAYS) * CYCLE_YEARS,
                       (uint32_t)floor_modulo(from_march, CYCLE_DAYS));
}

// The same in 32 bits, which vector code can divide, for the 2.9 million years from March of the year 0.
ALWAYS_INLINE bool day_is_usual(int64_t days) {
    return (uint64_t)(days + DAYS_FROM_MARCH_OF_YEAR_0) < UINT32_MAX / 4;
}

ALWAYS_INLINE CivilDate civil_of_usual_days(int64_t days) {
    return civil_after(0, (uint32_t)(days + DAYS_FROM_MARCH_OF_YEAR_0));
}

// From 0 for Monday.
ALWAYS_INLINE int32_t weekday_of(int64_t days) {
    return (int32_t)floor_modulo(days + 3, WEEK_DAYS);
}

// Months count from January of the year 0.
ALWAYS_INLINE int64_t months_of_civil(CivilDate date) {
    return date.year * YEAR_MONTHS + date.month - 1;
}

// The first day of a month.
ALWAYS_INLINE CivilDate civil_of_months(int64_t months) {
    return (CivilDate){floor_divide(months, YEAR_MONTHS), (int32_t)floor_modulo(months, YEAR_MONTHS) + 1, 1};
}

// The same day of another month, or the last that this has.
ALWAYS_INLINE CivilDate civil_in_month(CivilDate date, int64_t months) {
    CivilDate moved = civil_of_months(months);
    const int32_t last = days_in_month(moved.year, moved.month);
    moved.day = date.day < last ? date.day : last;
    return moved;
}

static inline int64_t first_day_of_year(int64_t year) {
    return days_of_civil((CivilDate){year, 1, 1});
}
