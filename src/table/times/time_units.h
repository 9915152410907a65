// Units such as "days since 2021-03-01", as the CF conventions take them from UDUNITS.
#pragma once

#include "base/arena.h"
#include "table/times/coding.h"

// At most one of the two is set, and neither where the units are not those of a time.
typedef struct {
    TimeCoding coding;
    const char *count; // for a scale: the same for all spellings of one step, origin and calendar
} TimeUnits;

// Whether they are a step of time since an origin.
bool units_count_time(const char *units);

// `calendar` may be NULL. Steps of no fixed length, other calendars than ours, and origins that are none of its
// instants give a count. Check the context too.
TimeUnits time_units_read(Arena *arena, const char *units, const char *calendar);

// Of a bare step, such as "hours". Zeroed for any other text.
TimeCoding interval_units_read(const char *units);
