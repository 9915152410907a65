#include "formats/conventions/scalar.h"

#include "formats/conventions/units.h"

typedef struct {
    uint64_t number; // of the column's kind
    int64_t time;
    uint8_t is_null;
} Scalar;

static void decode_time(PieceColumn *column, Scalar *scalar) {
    column->coding.is_far =
        times_may_be_far(column) && times_are_far(column, (Vector){&scalar->number, &scalar->is_null}, 1);
    const Type type = time_coding_type(&column->coding, column->type);
    const TimeDecoder decoder = time_decoder(&column->coding, column->type.kind, type.unit);
    scalar->time = (int64_t)scalar->number; // an idle decoder writes nothing
    if (!time_decode_usual(&decoder, &scalar->number, 1, &scalar->time) &&
        time_decode_rest(&decoder, &scalar->number, 1, &scalar->time, &scalar->is_null) < 1)
        column->problem = "its time overflows";
    column->type = type;
    column->origin.unit = NULL;
}

NamedValue scalar_variable_value(Arena *arena, const char *name, Attribute stored, const AttributeSource *variable,
                                 bool is_netcdf, FillRule fill) {
    Scalar *scalar = kind_is_number(stored.kind) ? ARENA_NEW(arena, Scalar, 1) : NULL;
    if (!scalar)
        return value_of_attribute(name, stored);
    PieceColumn column = {.type = scalar_type(stored.kind), .origin.unit = find_unit(arena, variable)};
    const char *unit = column.origin.unit;
    const Counting counting = {unit && units_count_time(unit) ? unit : NULL, find_calendar(arena, variable)};
    const TimeUnits units = find_time_units(arena, variable, counting, unit);
    const Attribute given = attribute_of(arena, variable, "_FillValue");
    Packing packing = {0};
    TypeKind kind = stored.kind;
    packing_add_missing(arena, given, kind, &packing);
    if (is_netcdf)
        kind = take_netcdf_numbers(arena, variable, given.exists ? FILL_IS_GIVEN : fill, &column, &packing);
    else if (units.coding.step != 0)
        take_time_numbers(arena, variable, &column, &packing);
    packing_mark(&packing, kind, stored.values, 1, &scalar->is_null);
    if (packing.product_kind != TYPE_NULL)
        packing_scale(&packing, kind, stored.values, 1, column.type.kind, &scalar->number);
    else
        memcpy(&scalar->number, stored.values, kind_size(kind));
    take_time_units(arena, units, counting, &column);
    if (column_is_coded(&column))
        decode_time(&column, scalar);
    return (NamedValue){.name = name,
                        .type = column.type,
                        .count = 1,
                        .items = type_is_time(column.type) ? (const void *)&scalar->time : &scalar->number,
                        .is_null = scalar->is_null,
                        .unit = column.origin.unit,
                        .problem = column.problem};
}
