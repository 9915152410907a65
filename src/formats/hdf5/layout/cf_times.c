#include "formats/hdf5/layout/cf_times.h"

#include "formats/conventions/units.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/netcdf_conventions.h"

static hid_t open_values(const Description *description, const Hdf5Column *column) {
    const char *suffix = column->values.suffix;
    const char *path = arena_printf(description->arena, "%s%s", path_before(description->path, suffix), suffix);
    return path ? H5Oopen(description->file->id, path, H5P_DEFAULT) : H5I_INVALID_HID;
}

// The name is that of a sibling. `count` where the description has no such column.
static uint32_t find_sibling(const Description *description, const Hdf5Column *column, const char *name) {
    const char *slash = strrchr(column->values.suffix, '/');
    const size_t group = slash ? (size_t)(slash + 1 - column->values.suffix) : 0;
    for (uint32_t i = 0; name && slash && i < description->count; i++) {
        const char *suffix = description->columns[i].values.suffix;
        if (suffix && strncmp(suffix, column->values.suffix, group) == 0 && strcmp(suffix + group, name) == 0)
            return i;
    }
    return description->count;
}

static void read_counting(Description *description, uint32_t index, Counting *countings) {
    Arena *arena = description->arena;
    const Hdf5Column *column = &description->columns[index];
    const hid_t dataset = open_values(description, column);
    const AttributeSource source = attribute_source(dataset);
    const char *calendar = find_calendar(arena, &source);
    countings[index] = (Counting){column->common.origin.unit, calendar ? calendar : countings[index].calendar};
    for (size_t i = 0; i < COUNT_OF(BOUNDS_ATTRIBUTES); i++) {
        const uint32_t bounds = find_sibling(description, column, attribute_text(arena, dataset, BOUNDS_ATTRIBUTES[i]));
        if (bounds < description->count && !description->columns[bounds].common.origin.unit)
            countings[bounds].units = column->common.origin.unit;
        if (bounds < description->count && !countings[bounds].calendar)
            countings[bounds].calendar = calendar;
    }
    hdf5_release(dataset);
}

static void take_time(Description *description, Hdf5Column *column, Counting counting, NumberState state) {
    Arena *arena = description->arena;
    const ColumnOrigin *origin = &column->common.origin;
    if (!counting.units && !attributes_have(origin->attributes, "dtype"))
        return;
    const hid_t dataset = open_values(description, column);
    const AttributeSource source = attribute_source(dataset);
    const TimeUnits units = find_time_units(arena, &source, counting, origin->unit);
    if (units.coding.step != 0 && state == NUMBERS_AS_STORED)
        apply_time_conventions(arena, dataset, column);
    hdf5_release(dataset);
    take_time_units(arena, units, counting, &column->common);
}

// One unit for all the members of a compound cannot well be that of a time.
static bool shares_its_unit(const Description *description, uint32_t index) {
    const Hdf5Column *columns = description->columns;
    const char *unit = columns[index].common.origin.unit;
    return (index > 0 && columns[index - 1].common.origin.unit == unit) ||
           (index + 1 < description->count && columns[index + 1].common.origin.unit == unit);
}

bool take_cf_times(Description *description, NumberState state) {
    Counting *countings = ARENA_NEW(description->arena, Counting, description->count);
    for (uint32_t i = 0; countings && i < description->count; i++) {
        const char *units = description->columns[i].common.origin.unit;
        if (units && units_count_time(units) && !shares_its_unit(description, i))
            read_counting(description, i, countings);
    }
    for (uint32_t i = 0; countings && i < description->count; i++) {
        Hdf5Column *column = &description->columns[i];
        if (!column->common.problem && kind_is_number(column->common.type.kind))
            take_time(description, column, countings[i], state);
    }
    return !failed(description->arena->ctx);
}
