// Arrow only recommends that its buffers be aligned, so each item is copied out.
#include "formats/memory/held_times.h"

#include "types/time_convert.h"

enum { DAY_MILLISECONDS = DAY_SECONDS * 1000 };

#define ITEM_AT(Item, held, index)                                                                                     \
    (*(Item *)memcpy(&(Item){0}, (held)->plain.values + (index) * sizeof(Item), sizeof(Item)))

static const char *count_month_day_time(MonthDayTime value, TimeUnit unit, int64_t *count) {
    const int128 nanoseconds = (int128)value.days * unit_nanoseconds(UNIT_DAY) + value.nanoseconds;
    *count = unit == UNIT_MONTH ? value.months : (int64_t)nanoseconds;
    if (unit == UNIT_MONTH ? nanoseconds != 0 : value.months != 0)
        return "both months and days or less, which an interval does not mix; make them two columns";
    return count_fits(UNIT_NANOSECOND, nanoseconds) ? NULL
                                                    : "an interval of more than 292 years; cast it to a duration";
}

ALWAYS_INLINE const char *count_item(const HeldColumn *held, uint64_t index, TimeUnit unit, int64_t *count) {
    if (held->holding == HELD_AS_MONTH_DAY_TIME)
        return count_month_day_time(ITEM_AT(MonthDayTime, held, index), unit, count);
    if (held->holding == HELD_AS_DAY_TIME) {
        const DayTime value = ITEM_AT(DayTime, held, index);
        *count = (int64_t)value.days * DAY_MILLISECONDS + value.milliseconds;
        return NULL;
    }
    const int64_t milliseconds = ITEM_AT(int64_t, held, index);
    *count = milliseconds / DAY_MILLISECONDS;
    return milliseconds % DAY_MILLISECONDS == 0 ? NULL : "a date64 that is no whole day; cast it to a timestamp";
}

const char *held_times_unpack(const HeldColumn *held, uint64_t first, size_t count, const uint8_t *nulls, TimeUnit unit,
                              int64_t *times) {
    if (held->holding == HELD_AS_INT32) {
        for (size_t i = 0; i < count; i++)
            times[i] = ITEM_AT(int32_t, held, first + i);
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        const char *problem = count_item(held, first + i, unit, &times[i]);
        if (problem && !(nulls && nulls[i]))
            return problem;
    }
    return NULL;
}

bool held_times_have_months(const HeldColumn *held, uint64_t rows, size_t items) {
    for (uint64_t i = 0; i < rows * items; i++)
        if (ITEM_AT(MonthDayTime, held, held->first_item + i).months != 0 && !is_missing(held->of_items, i) &&
            !is_missing(held->of_rows, i / items))
            return true;
    return false;
}
