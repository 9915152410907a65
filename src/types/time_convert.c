#include "types/time_convert.h"

#include <assert.h>

ALWAYS_INLINE bool count_in(Moment moment, TimeUnit unit, int64_t *count) {
    const int128 exact =
        (int128)moment.seconds * unit_ratio(UNIT_SECOND, unit) + moment.nanoseconds / unit_nanoseconds(unit);
    *count = (int64_t)exact;
    return moment.nanoseconds % unit_nanoseconds(unit) == 0 && count_fits(unit, exact);
}

bool moment_count(Moment moment, TimeUnit unit, int64_t *count) {
    switch (unit) {
    case UNIT_DAY:
        *count = moment.seconds / DAY_SECONDS;
        return moment.seconds % DAY_SECONDS == 0 && !moment.nanoseconds;
    case UNIT_SECOND: return count_in(moment, UNIT_SECOND, count);
    case UNIT_MILLISECOND: return count_in(moment, UNIT_MILLISECOND, count);
    case UNIT_MICROSECOND: return count_in(moment, UNIT_MICROSECOND, count);
    default: return count_in(moment, UNIT_NANOSECOND, count);
    }
}

VECTORISED static void multiply(const int64_t *source, int64_t ratio, int64_t *target, uint8_t *restrict inexact,
                                size_t count) {
    assert(ratio > 0);
    const int64_t low = INT64_MIN / ratio;
    const int64_t high = INT64_MAX / ratio;
    for (size_t i = 0; i < count; i++) {
        const bool fits = (source[i] >= low) & (source[i] <= high);
        target[i] = (fits ? source[i] : 0) * ratio;
        inexact[i] = !fits;
    }
}

ALWAYS_INLINE void divide(const int64_t *source, int64_t ratio, int64_t *target, uint8_t *restrict inexact,
                          size_t count) {
    assert(ratio > 0);
    for (size_t i = 0; i < count; i++) {
        const bool is_whole = source[i] % ratio == 0;
        target[i] = is_whole ? source[i] / ratio : 0;
        inexact[i] = !is_whole;
    }
}

bool times_convert(TimeUnit from, const int64_t *source, TimeUnit to, int64_t *target, uint8_t *inexact, size_t count) {
    // A division by a constant is a multiplication.
    if (to >= from)
        multiply(source, unit_ratio(from, to), target, inexact, count);
    else if (unit_ratio(to, from) == 1000)
        divide(source, 1000, target, inexact, count);
    else if (unit_ratio(to, from) == SECOND_NANOSECONDS)
        divide(source, SECOND_NANOSECONDS, target, inexact, count);
    else
        divide(source, unit_ratio(to, from), target, inexact, count);
    return count == 0 || !memchr(inexact, 1, count);
}

const char *time_range_text(Type type) {
    const bool is_interval = type.meaning == MEANING_INTERVAL;
    switch (type.unit) {
    case UNIT_NANOSECOND: return is_interval ? "292 years" : "the years 1678 to 2261";
    case UNIT_MICROSECOND: return is_interval ? "292,000 years" : "292,000 years around 1970";
    case UNIT_MILLISECOND: return is_interval ? "292 million years" : "292 million years around 1970";
    default: return is_interval ? "292 billion years" : "292 billion years around 1970";
    }
}
