#include "formats/conventions/units.h"

#include "types/number_text.h"
#include "types/scale.h"

#include <assert.h>
#include <ctype.h>

// As in CF, NeXus and NWB; NASA's products; and openPMD, which gives a factor.
static const char *const NAMES[] = {"units", "unit", "Units", "Unit", "UNITS", "unitSI"};

Attribute find_units(Arena *arena, const AttributeSource *variable) {
    Attribute attribute = {.kind = TYPE_NULL};
    for (size_t i = 0; attribute.kind == TYPE_NULL && i < COUNT_OF(NAMES); i++)
        attribute = attribute_of(arena, variable, NAMES[i]);
    return attribute;
}

const char *unit_text(Arena *arena, Attribute units, uint32_t index) {
    char number[NUMBER_TEXT_BYTES];
    Bytes text = units.kind == TYPE_STRING ? ((const Bytes *)units.values)[index]
                                           : (Bytes){number, number_text(units.kind, units.values, index, number)};
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    while (text.size > 0 && isspace((unsigned char)text.data[0]))
        text = (Bytes){text.data + 1, text.size - 1};
    return text.size > 0 ? arena_copy(arena, text.data, text.size) : NULL;
}

const char *find_unit(Arena *arena, const AttributeSource *variable) {
    const Attribute units = find_units(arena, variable);
    return units.count == 1 ? unit_text(arena, units, 0) : NULL;
}

// A calendar that is given by the lengths of its months need have no name.
const char *find_calendar(Arena *arena, const AttributeSource *variable) {
    const char *calendar = attribute_as_text(attribute_of(arena, variable, "calendar"));
    return !calendar && attribute_of(arena, variable, "month_lengths").exists ? "a calendar of its own" : calendar;
}

const char *const BOUNDS_ATTRIBUTES[] = {"bounds", "climatology"};

TimeUnits find_time_units(Arena *arena, const AttributeSource *variable, Counting counting, const char *unit) {
    if (counting.units)
        return time_units_read(arena, counting.units, counting.calendar);
    const char *dtype = unit ? attribute_as_text(attribute_of(arena, variable, "dtype")) : NULL;
    const bool is_timedelta = dtype && bytes_start_with(bytes_of(dtype), bytes_of("timedelta64"));
    return (TimeUnits){.coding = is_timedelta ? interval_units_read(unit) : (TimeCoding){0}};
}

void take_time_units(Arena *arena, TimeUnits units, Counting counting, PieceColumn *column) {
    if (!units.count && units.coding.step == 0)
        return;
    column->origin.unit = counting.units ? counting.units : column->origin.unit;
    if (units.count) {
        column->type.scale = scale_of_count(arena->ctx, units.count);
        return;
    }
    column->coding = units.coding;
    column->coding.has_nulls = column->type.kind == TYPE_INT64 || kind_is_float(column->type.kind);
    column->note = arena_printf(arena, "stored as %s %s%s%s", kind_name(column->type.kind), column->origin.unit,
                                column->note ? ", " : "", column->note ? column->note : "");
}

bool times_are_far(const PieceColumn *column, Vector numbers, size_t count) {
    const TimeDecoder decoder = time_decoder(&column->coding, column->type.kind, UNIT_NANOSECOND);
    int64_t times[MOST_PROBED_TIMES];
    uint8_t nulls[MOST_PROBED_TIMES] = {0};
    assert(count <= MOST_PROBED_TIMES);
    if (numbers.nulls)
        memcpy(nulls, numbers.nulls, count);
    return !time_decode_usual(&decoder, numbers.values, count, times) &&
           time_decode_rest(&decoder, numbers.values, count, times, nulls) < count;
}
