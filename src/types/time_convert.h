// Times apart from their units, and exact changes of unit.
#pragma once

#include "types/calendar.h"
#include "types/type.h"

enum { SECOND_NANOSECONDS = 1000000000 };

// 1 for a month, which mixes with no other unit.
ALWAYS_INLINE int64_t unit_nanoseconds(TimeUnit unit) {
    switch (unit) {
    case UNIT_DAY: return (int64_t)DAY_SECONDS * SECOND_NANOSECONDS;
    case UNIT_SECOND: return SECOND_NANOSECONDS;
    case UNIT_MILLISECOND: return 1000000;
    case UNIT_MICROSECOND: return 1000;
    default: return 1;
    }
}

// How many of `fine` make one `coarse`.
ALWAYS_INLINE int64_t unit_ratio(TimeUnit coarse, TimeUnit fine) {
    return unit_nanoseconds(coarse) / unit_nanoseconds(fine);
}

static inline TimeUnit finer_unit(TimeUnit a, TimeUnit b) {
    return a > b ? a : b;
}

// Of a part or a mean of such times: at least as fine as microseconds.
static inline Type divided_time_type(Type type) {
    return time_type(type.meaning == MEANING_DATE ? MEANING_TIMESTAMP : type.meaning,
                     finer_unit(type.unit, UNIT_MICROSECOND));
}

// Halves go away from zero. `divisor` is positive.
static inline int128 divide_rounding(int128 value, int128 divisor) {
    const int128 rest = value % divisor;
    return value / divisor + (2 * rest >= divisor) - (-2 * rest >= divisor);
}

// Whether a time of this unit can have the count.
ALWAYS_INLINE bool count_fits(TimeUnit unit, int128 count) {
    return unit == UNIT_DAY ? count >= -DATE_LIMIT && count <= DATE_LIMIT : count >= INT64_MIN && count <= INT64_MAX;
}

// An instant, or a length of time.
typedef struct {
    int64_t seconds;     // rounded down
    int32_t nanoseconds; // the rest, which is not negative
} Moment;

ALWAYS_INLINE Moment moment_of(int64_t count, TimeUnit unit) {
    switch (unit) {
#define CASE(UNIT)                                                                                                     \
    case UNIT:                                                                                                         \
        return (Moment){floor_divide(count, unit_ratio(UNIT_SECOND, UNIT)),                                            \
                        (int32_t)(floor_modulo(count, unit_ratio(UNIT_SECOND, UNIT)) * unit_nanoseconds(UNIT))}
        CASE(UNIT_MILLISECOND);
        CASE(UNIT_MICROSECOND);
        CASE(UNIT_NANOSECOND);
#undef CASE
    // The value under a NULL may be anything.
    case UNIT_DAY: return (Moment){(int64_t)((uint64_t)count * DAY_SECONDS), 0};
    default: return (Moment){count, 0};
    }
}

// The coarsest unit, from the second on, in which it is a whole number.
static inline TimeUnit moment_unit(Moment moment) {
    return moment.nanoseconds == 0             ? UNIT_SECOND
           : moment.nanoseconds % 1000000 == 0 ? UNIT_MILLISECOND
           : moment.nanoseconds % 1000 == 0    ? UNIT_MICROSECOND
                                               : UNIT_NANOSECOND;
}

// False where it is no whole number of the unit, or too many.
bool moment_count(Moment moment, TimeUnit unit, int64_t *count);

// As convert_exactly(), between units other than the month. `target` may be `source`.
bool times_convert(TimeUnit from, const int64_t *source, TimeUnit to, int64_t *target, uint8_t *inexact, size_t count);

// What a time of this type can be, for a message: "the years 1678 to 2261", say.
const char *time_range_text(Type type);
