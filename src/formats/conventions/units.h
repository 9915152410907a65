// Units, and the times of the CF conventions, as the attributes of a variable give them.
#pragma once

#include "table/attributes.h"
#include "table/piece.h"
#include "table/times/time_units.h"

// The first of the attributes that writers use for units.
Attribute find_units(Arena *arena, const AttributeSource *variable);
// One of its values, without blanks around it. NULL where it is empty.
const char *unit_text(Arena *arena, Attribute units, uint32_t index);
// NULL unless it has exactly one.
const char *find_unit(Arena *arena, const AttributeSource *variable);

// What a variable's attributes say, or those of the variable that it bounds. Either may be NULL.
typedef struct {
    const char *units;
    const char *calendar;
} Counting;

const char *find_calendar(Arena *arena, const AttributeSource *variable);

// The attributes that name the variable which holds another's bounds.
extern const char *const BOUNDS_ATTRIBUTES[2];

// The times that a variable's numbers stand for: by `counting`, or else as xarray's timedeltas in its own `unit`.
TimeUnits find_time_units(Arena *arena, const AttributeSource *variable, Counting counting, const char *unit);

// Makes times of a column of numbers, which have been unpacked, or gives them the scale of another calendar.
void take_time_units(Arena *arena, TimeUnits units, Counting counting, PieceColumn *column);

// Whether some of these numbers, of a column of floats that stand for times, lie beyond the range of nanoseconds.
enum { MOST_PROBED_TIMES = 2048 };
bool times_are_far(const PieceColumn *column, Vector numbers, size_t count);

static inline bool times_may_be_far(const PieceColumn *column) {
    return !column->problem && column_is_coded(column) && kind_is_float(column->type.kind) &&
           time_coding_type(&column->coding, column->type).unit == UNIT_NANOSECOND;
}
