#include "formats/hdf5/layout/cf_times.h"

#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/netcdf_conventions.h"
#include "table/attributes.h"
#include "table/times/time_units.h"
#include "types/scale.h"

// What a column's attributes say, or those of the column that it bounds. Either may be NULL.
typedef struct {
    const char *units;
    const char *calendar;
} Counting;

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
    static const char *const links[] = {"bounds", "climatology"};
    Arena *arena = description->arena;
    const Hdf5Column *column = &description->columns[index];
    const hid_t dataset = open_values(description, column);
    const char *calendar = attribute_text(arena, dataset, "calendar");
    // A calendar that is given by the lengths of its months need have no name.
    if (!calendar && has_attribute_named(dataset, "month_lengths"))
        calendar = "a calendar of its own";
    countings[index] = (Counting){column->common.origin.unit, calendar ? calendar : countings[index].calendar};
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        const uint32_t bounds = find_sibling(description, column, attribute_text(arena, dataset, links[i]));
        if (bounds < description->count && !description->columns[bounds].common.origin.unit)
            countings[bounds].units = column->common.origin.unit;
        if (bounds < description->count && !countings[bounds].calendar)
            countings[bounds].calendar = calendar;
    }
    hdf5_release(dataset);
}

static TimeCoding timedelta_coding(const Description *description, const Hdf5Column *column) {
    const ColumnOrigin *origin = &column->common.origin;
    if (!origin->unit || !attributes_have(origin->attributes, "dtype"))
        return (TimeCoding){0};
    const hid_t dataset = open_values(description, column);
    const char *dtype = attribute_text(description->arena, dataset, "dtype");
    hdf5_release(dataset);
    return dtype && bytes_start_with(bytes_of(dtype), bytes_of("timedelta64")) ? interval_units_read(origin->unit)
                                                                               : (TimeCoding){0};
}

static void take_time(Description *description, Hdf5Column *column, Counting counting, NumberState state) {
    Arena *arena = description->arena;
    PieceColumn *common = &column->common;
    TimeUnits units = counting.units ? time_units_read(arena, counting.units, counting.calendar)
                                     : (TimeUnits){.coding = timedelta_coding(description, column)};
    if (!units.count && units.coding.step == 0)
        return;
    common->origin.unit = counting.units ? counting.units : common->origin.unit;
    if (units.count) {
        common->type.scale = scale_of_count(arena->ctx, units.count);
        return;
    }
    if (state == NUMBERS_AS_STORED) {
        const hid_t dataset = open_values(description, column);
        apply_time_conventions(arena, dataset, column);
        hdf5_release(dataset);
    }
    units.coding.has_nulls = common->type.kind == TYPE_INT64 || kind_is_float(common->type.kind);
    common->coding = units.coding;
    common->note = arena_printf(arena, "stored as %s %s%s%s", kind_name(common->type.kind), common->origin.unit,
                                common->note ? ", " : "", common->note ? common->note : "");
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
