// Times in text. One reader takes the spellings of files and those of queries.
#pragma once

#include "types/time_convert.h"

// Of a date such as 04/03/2020.
typedef enum { DATE_ORDER_UNKNOWN, DATE_ORDER_DAY_FIRST, DATE_ORDER_MONTH_FIRST } DateOrder;

typedef enum {
    TIME_NONE,       // it is not spelt as a time
    TIME_VALID,      // the only status that gives a value
    TIME_AMBIGUOUS,  // it is a time with the day first, and another with the month first
    TIME_SHORT_YEAR, // it may be a time, whose year has two digits
    TIME_INVALID,    // it is spelt as one, but there is no such day or hour, or its zone has only a name
} TimeStatus;

typedef struct {
    Moment moment;    // in UTC; digits past the nanosecond are dropped
    bool has_clock;   // else it is a date
    DateOrder proves; // the only order in which it is a time, if its spelling has two
} Instant;

// The date is one of these, with a month's name in English and in any case, and perhaps a weekday before it:
//
//     2020-03-04   2020/3/4   2020.03.04   04.03.2020   04/03/2020   04-03-2020   4 Mar 2020   04-MAR-2020
//     March 4, 2020   2020-Mar-04   0044-03-15 (BC)
//
// A clock may follow after a T or blanks: 12:30, 12:30:00.25 or 1:30 PM. So may a zone after that: Z, UTC, GMT, +01,
// +0100 or -05:30. 20200304T123000 is taken too. `text` has no blanks around it.
TimeStatus instant_read(Bytes text, DateOrder order, Instant *instant);

// Only a time of day in its commonest spelling, 02:30:00 or 02:30:00.25.
bool clock_read(Bytes text, Moment *clock);

// A date, or a timestamp in the coarsest unit that holds it.
static inline Type instant_type(const Instant *instant) {
    return instant->has_clock ? timestamp_type(moment_unit(instant->moment)) : date_type();
}

typedef struct {
    int64_t months;
    Moment moment; // what it has besides
} Interval;

// Amounts with units, a clock, or both: "90 days", "1.5h", "1 year 2 months", "-1 days +23:59:59.5", "1 day, 2:00:00".
// False for any other text, for a part of a month, and past 64 bits of seconds.
bool interval_read(Bytes text, Interval *interval);

// The type of an interval that has only months, or none: in the coarsest unit that holds it.
static inline Type interval_type_of(const Interval *interval) {
    return interval_type(interval->months ? UNIT_MONTH : moment_unit(interval->moment));
}

// False where it is no whole number of the unit, or too many.
bool interval_count(const Interval *interval, TimeUnit unit, int64_t *count);

// The spans by which SQL cuts times, shortest first.
typedef enum {
    SPAN_NANOSECOND,
    SPAN_MICROSECOND,
    SPAN_MILLISECOND,
    SPAN_SECOND,
    SPAN_MINUTE,
    SPAN_HOUR,
    SPAN_DAY,
    SPAN_WEEK,
    SPAN_MONTH,
    SPAN_QUARTER,
    SPAN_YEAR,
    SPAN_DECADE,
    SPAN_CENTURY,
    SPAN_MILLENNIUM,
} TimeSpan;

// By a name such as "day", "Hours" or "ms".
bool span_find(Bytes name, TimeSpan *span);

// In nanoseconds; from SPAN_MONTH on, in months.
int64_t span_length(TimeSpan span);
