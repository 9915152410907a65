#include "formats/netcdf/variable.h"

#include "base/limits.h"
#include "formats/conventions/numbers.h"
#include "formats/conventions/units.h"

const NetcdfVariable *find_variable(const NetcdfFile *file, const char *name) {
    for (uint32_t i = 0; name && i < file->variable_count; i++)
        if (strcmp(file->variables[i].name, name) == 0)
            return &file->variables[i];
    return NULL;
}

static Attribute attribute_from(const NamedValue *value) {
    return (Attribute){.kind = value->type.kind,
                       .count = value->problem ? 0 : value->count,
                       .values = value->items,
                       .is_utf8 = true,
                       .exists = true};
}

static Attribute read_attribute(Arena *arena, const AttributeSource *source, const char *name) {
    (void)arena;
    const NamedValues *attributes = source->held;
    for (uint32_t i = 0; i < attributes->count; i++)
        if (strcmp(attributes->items[i].name, name) == 0)
            return attribute_from(&attributes->items[i]);
    return (Attribute){0};
}

AttributeSource variable_attributes(const NetcdfVariable *variable) {
    return (AttributeSource){.read = read_attribute, .held = &variable->attributes};
}

static Bytes carried_attributes(Arena *arena, const NetcdfVariable *variable) {
    Buffer all = {0};
    for (const NamedValue *value = variable->attributes.items;
         value < variable->attributes.items + variable->attributes.count; value++)
        if (!value->problem && value->name[0] && strcmp(value->name, "_FillValue") != 0 &&
            !attributes_have(buffer_bytes(&all), value->name))
            (void)attribute_append(arena->ctx, &all, value->name, attribute_from(value));
    const Bytes carried = {arena_copy(arena, buffer_bytes(&all).data, all.size), all.size};
    buffer_free(&all);
    return carried.data ? carried : (Bytes){0};
}

// Bounds count as the variable that names them does, unless they say otherwise.
static Counting find_counting(Arena *arena, const NetcdfFile *file, const NetcdfVariable *variable, const char *unit) {
    const AttributeSource own = variable_attributes(variable);
    Counting counting = {unit && units_count_time(unit) ? unit : NULL, find_calendar(arena, &own)};
    for (uint32_t i = 0; variable->rank > 1 && (!unit || counting.units) && i < file->variable_count; i++) {
        const AttributeSource other = variable_attributes(&file->variables[i]);
        for (size_t kind = 0; kind < COUNT_OF(BOUNDS_ATTRIBUTES); kind++) {
            const char *bounds = attribute_as_text(attribute_of(arena, &other, BOUNDS_ATTRIBUTES[kind]));
            const char *units = bounds && strcmp(bounds, variable->name) == 0 ? find_unit(arena, &other) : NULL;
            if (units && units_count_time(units))
                counting = (Counting){unit ? unit : units,
                                      counting.calendar ? counting.calendar : find_calendar(arena, &other)};
        }
    }
    return counting;
}

// Looks at both ends, as for netCDF-4.
static bool has_far_times(Context *ctx, const TableFile *table, const NetcdfVariable *variable, RecordColumn *column) {
    const NetcdfFile *file = table->handle;
    const uint64_t rows = variable_extent(file, variable, 0);
    const uint64_t head = min_u64(rows, MOST_PROBED_TIMES / variable->row_items);
    const uint64_t ends[][2] = {{0, head}, {max_u64(head, rows - head), rows}};
    RecordPlaces places = {
        .count = 1, .starts = &(uint64_t){variable->start}, .strides = &(uint64_t){variable->stride}};
    const Piece piece = {.file = table->name, .path = variable->name, .stamp = table->stamp, .detail = &places};
    const WantedColumn wanted = {.stored = &column->common, .type = column->common.type};
    const ReadRequest request = {&piece, &wanted, 1, 0, rows, BATCH_ROWS};
    PieceReader *reader = record_reader_open(ctx, &request);
    bool is_far = false;
    for (size_t end = 0; reader && end < COUNT_OF(ends); end++) {
        for (uint64_t row = ends[end][0]; row < ends[end][1] && !is_far && !failed(ctx);) {
            RowChoice chosen = all_rows(row, (uint32_t)(ends[end][1] - row));
            Vector vector;
            is_far = reader->load(reader, 0, &chosen) && reader->read(reader, 0, &chosen, &vector) &&
                     times_are_far(&column->common, vector, chosen.count * variable->row_items);
            row += chosen.count;
        }
    }
    if (reader)
        reader->close(reader);
    return is_far;
}

static void describe_numbers(Arena *arena, const TableFile *table, const NetcdfVariable *variable, VariableUse use,
                             RecordColumn *column) {
    const AttributeSource source = variable_attributes(variable);
    const Attribute fill = attribute_of(arena, &source, "_FillValue");
    PieceColumn *common = &column->common;
    const Counting counting = find_counting(arena, table->handle, variable, common->origin.unit);
    const TimeUnits units = find_time_units(arena, &source, counting, common->origin.unit);
    packing_add_missing(arena, fill, column->kind, &column->packing);
    if (use != VARIABLE_AS_STORED || units.coding.step != 0)
        column->kind = take_netcdf_numbers(arena, &source, fill.exists ? FILL_IS_GIVEN : FILL_BY_DEFAULT, common,
                                           &column->packing);
    take_time_units(arena, units, counting, common);
    if (use <= VARIABLE_AS_STORED && times_may_be_far(common))
        common->coding.is_far = has_far_times(arena->ctx, table, variable, column);
}

static void describe_characters(Arena *arena, const NetcdfVariable *variable, VariableUse use, RecordColumn *column) {
    const AttributeSource source = variable_attributes(variable);
    const char *fill = attribute_as_text(attribute_of(arena, &source, "_FillValue"));
    column->coding = FIELD_CHARACTERS;
    column->common.type.length = column->common.origin.dimensions = 0;
    column->common.text_bytes = column->width;
    if (use <= VARIABLE_AS_STORED && variable->rank > 2)
        column->common.problem = "arrays of strings are not supported; grid() reads them";
    else if (fill && (use == VARIABLE_BY_CELL || variable->rank == 1))
        column->packing.missing = (Bytes){fill, 1};
}

void describe_variable(Arena *arena, const TableFile *table, const NetcdfVariable *variable, VariableUse use,
                       RecordColumn *column) {
    const NetcdfFile *file = table->handle;
    const AttributeSource source = variable_attributes(variable);
    const uint64_t items = use == VARIABLE_BY_CELL     ? 1
                           : use == VARIABLE_BY_STRING ? variable_extent(file, variable, variable->rank - 1)
                                                       : variable->row_items;
    uint64_t *shape = ARENA_NEW(arena, uint64_t, variable->rank);
    for (uint32_t axis = 1; shape && axis < variable->rank; axis++)
        shape[axis - 1] = variable_extent(file, variable, axis);
    *column = (RecordColumn){
        .common = {.name = variable->name,
                   .type = plain_type(variable->kind, items > 1 ? (uint32_t)min_u64(items, UINT32_MAX) : 0),
                   .origin = {.attributes = carried_attributes(arena, variable),
                              .unit = find_unit(arena, &source),
                              .dimensions = items > 1 && variable->rank > 2 ? variable->rank - 1 : 0,
                              .shape = shape}},
        .width = items * variable_item_bytes(variable),
        .kind = variable->kind};
    if (variable->rank == 0)
        column->common.problem = "it is a scalar, which has no rows; attributes() reads it";
    else if (column->width > LIMIT_VALUE_BYTES)
        column->common.problem = "each of its rows is larger than the limit of 16 MiB; grid() reads it";
    else if (variable->kind == TYPE_STRING)
        describe_characters(arena, variable, use, column);
    else
        describe_numbers(arena, table, variable, use, column);
    column->common.nullable = packing_has_nulls(&column->packing);
}
