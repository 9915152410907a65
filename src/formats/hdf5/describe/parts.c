#include "formats/hdf5/describe/parts.h"

#include "types/convert.h"
#include "types/scale.h"
#include "types/time_read.h"

#include <ctype.h>
#include <math.h>

Part part_unreadable(const char *problem) {
    return (Part){{.common = {.problem = problem ? problem : "out of memory", .type = scalar_type(TYPE_INT64)}},
                  NO_LENGTH};
}

void part_refuse(Part *part, const char *problem) {
    if (!part->column.common.problem)
        part->column.common.problem = part_unreadable(problem).column.common.problem;
}

Part part_placed(Description *description, hid_t group, WantedDataset wanted) {
    const uint32_t index = description->count;
    wanted.name = "";
    wanted.role = COLUMN_PLAIN;
    if (!wanted.suffix || !add_linked_dataset(description, group, wanted.suffix + 1, wanted))
        return part_unreadable(NULL);
    Part part =
        description->count > index ? (Part){description->columns[index], description->lengths[index]} : (Part){0};
    if (!part.column.common.name || part.column.common.name[0] != '\0')
        part_refuse(&part, "it is a compound, where its layout has single values");
    part.column.common.name = wanted.suffix + 1;
    description->count = index;
    return part;
}

Part part_inside(Description *description, hid_t group, const char *suffix, const char *link) {
    return part_placed(description, group,
                       (WantedDataset){.suffix = arena_printf(description->arena, "%s/%s", suffix, link)});
}

// Whether its values are stored just as they are read.
static bool is_bare(const Part *part) {
    return !part->column.labels && !part->column.offsets.suffix && !take_is_pickled(part->column.values.take);
}

static bool holds_integers(const Part *part) {
    return is_bare(part) && kind_is_integer(part->column.common.type.kind) && part->column.common.type.length == 0;
}

static void inherit_problem(Description *description, Part *whole, const char *what, const Part *part) {
    if (part->column.common.problem)
        part_refuse(whole,
                    arena_printf(description->arena, "its %s cannot be read: %s", what, part->column.common.problem));
}

Part part_of_strings(Description *description, const Part *bytes, const Part *offsets, Take take) {
    Part strings = {{.common = {.name = bytes->column.common.name, .type = scalar_type(TYPE_STRING)}}, NO_LENGTH};
    inherit_problem(description, &strings, "text", bytes);
    inherit_problem(description, &strings, "offsets", offsets);
    const Type type = bytes->column.common.type;
    const uint64_t extra = take != TAKE_STARTS;
    if (type.length > 0 || (type.kind == TYPE_STRING ? bytes->column.common.text_bytes : kind_size(type.kind)) != 1)
        part_refuse(&strings, "its text is not stored as bytes");
    if (!holds_integers(offsets) || offsets->length < extra)
        part_refuse(&strings, "its offsets are not a list of integers");
    if (offsets->length != NO_LENGTH)
        strings.length = max_u64(offsets->length, extra) - extra;
    if (strings.column.common.problem)
        return strings;
    strings.column.values = bytes->column.values;
    strings.column.offsets = offsets->column.values;
    strings.column.offsets.take = take;
    strings.column.common.text_bytes =
        next_power_of_two(min_u64(bytes->length / max_u64(offsets->length, 1), UINT32_MAX));
    return strings;
}

Part part_of_lists(Description *description, const Part *items, const Part *offsets, Take take) {
    const PieceColumn *item = &items->column.common;
    const uint64_t extra = take == TAKE_ROW;
    Part lists = {{.common = {.name = item->name, .type = scalar_type(TYPE_INT64)}},
                  offsets->length == NO_LENGTH ? NO_LENGTH : max_u64(offsets->length, extra) - extra};
    inherit_problem(description, &lists, "items", items);
    inherit_problem(description, &lists, "offsets", offsets);
    if (!type_is(item->type, CLASSES_NUMERIC) || !is_bare(items))
        part_refuse(&lists, "its items are not numbers or bools, as those of a list must be");
    if (!holds_integers(offsets) || offsets->length < extra)
        part_refuse(&lists, "its offsets are not a list of integers");
    if (lists.column.common.problem)
        return lists;
    Hdf5Column *column = &lists.column;
    if (!(column->items = arena_copy(description->arena, &items->column, sizeof(Hdf5Column))))
        return part_unreadable(NULL);
    column->items->common.origin = (ColumnOrigin){0};
    column->values = items->column.values;
    column->offsets = offsets->column.values;
    column->offsets.take = take;
    column->common.type = list_type(item->type.kind);
    column->common.origin = item->origin;
    column->common.text_bytes =
        next_power_of_two(min_u64(items->length / max_u64(lists.length, 1), UINT32_MAX)) * kind_size(item->type.kind);
    return lists;
}

Part part_of_categories(Description *description, const Part *codes, const Part *labels) {
    Part part = *codes;
    Hdf5Column *column = &part.column;
    inherit_problem(description, &part, "categories", labels);
    if (!holds_integers(codes))
        part_refuse(&part, "its category codes are not integers");
    if (!type_is(labels->column.common.type, CLASSES_SCALAR) || labels->column.labels)
        part_refuse(&part, "its categories are not single values");
    column->common.origin = (ColumnOrigin){0};
    if (column->common.problem)
        return part;
    column->labels = arena_copy(description->arena, &labels->column, sizeof(Hdf5Column));
    if (!column->labels)
        return part_unreadable(NULL);
    column->labels->common.origin = (ColumnOrigin){0};
    column->common.origin.is_category = true;
    column->common.type = labels->column.common.type;
    column->common.text_bytes = labels->column.common.text_bytes;
    column->common.resists_sampling = labels->column.common.resists_sampling;
    column->common.coding = labels->column.common.coding;
    column->common.origin.unit =
        column_has_stored_form(&labels->column.common) ? labels->column.common.origin.unit : NULL;
    column->common.note = labels->column.common.note ? labels->column.common.note : "categories";
    return part;
}

bool mask_fits(const Part *part, const Part *mask) {
    const TypeKind kind = mask->column.common.type.kind;
    return (kind == TYPE_BOOL || kind == TYPE_INT8 || kind == TYPE_UINT8) && is_bare(mask) &&
           mask->length == part->length && type_items(mask->column.common.type) == type_items(part->column.common.type);
}

void part_mask(Description *description, Part *part, const Part *mask) {
    part->column.mask = mask->column.values;
    inherit_problem(description, part, "mask", mask);
    if (!mask_fits(part, mask))
        part_refuse(part, "its mask is not bools of its own shape");
}

static void null_number(Description *description, Part *part, TypeKind kind, const void *value) {
    const TypeKind stored = part->column.common.type.kind;
    void *fill = arena_allocate(description->arena, 1, kind_size(stored));
    uint8_t inexact = 0;
    if (fill && is_bare(part) && convert_exactly(kind, value, stored, fill, &inexact, 1)) {
        part->column.has_fill = true;
        part->column.fill = (Bytes){fill, kind_size(stored)};
    }
}

void part_null_integer(Description *description, Part *part, int64_t value) {
    if (kind_is_integer(part->column.common.type.kind))
        null_number(description, part, TYPE_INT64, &value);
}

void part_null_nan(Description *description, Part *part) {
    if (kind_is_float(part->column.common.type.kind))
        null_number(description, part, TYPE_FLOAT64, &(double){NAN});
}

void part_null_text(Part *part, const char *text) {
    if (type_is(part->column.common.type, CLASS_TEXT) && is_bare(part)) {
        part->column.has_fill = true;
        part->column.fill = bytes_of(text);
    }
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// Of numpy's "[ms]" or "[15m]", in nanoseconds. It is 0 for months, years and parts of a nanosecond.
static int64_t numpy_step(const char *bracket) {
    static const struct {
        const char *name;
        TimeSpan span;
    } units[] = {{"ns]", SPAN_NANOSECOND}, {"us]", SPAN_MICROSECOND}, {"ms]", SPAN_MILLISECOND}, {"s]", SPAN_SECOND},
                 {"m]", SPAN_MINUTE},      {"h]", SPAN_HOUR},         {"D]", SPAN_DAY},          {"W]", SPAN_WEEK}};
    char *name = (char *)bracket + 1;
    const long long multiple = isdigit((unsigned char)*name) ? strtoll(bracket + 1, &name, 10) : 1;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(name, units[i].name) == 0 && multiple <= LONGEST_STEP / span_length(units[i].span))
            return multiple * span_length(units[i].span);
    return 0;
}

void part_of_times(Description *description, Part *part, const char *dtype) {
    PieceColumn *column = &part->column.common;
    const bool is_interval = dtype && starts_with(dtype, "timedelta64");
    const bool is_period = dtype && starts_with(dtype, "period[");
    if (!dtype || column->type.kind != TYPE_INT64 || !(is_interval || is_period || starts_with(dtype, "datetime64")))
        return;
    // Older pandas had nanoseconds only, and did not name them.
    const char *unit = strchr(dtype, '[') ? dtype : arena_printf(description->arena, "%s[ns]", dtype);
    if (!unit)
        return;
    column->origin.unit = unit;
    const TimeCoding coding = {.step = is_period ? 0 : numpy_step(strchr(unit, '[')),
                               .meaning = is_interval ? MEANING_INTERVAL : MEANING_TIMESTAMP};
    column->note = coding.step == 0 ? NULL : unit;
    if (coding.step == 0)
        column->type.scale = scale_of_count(description->arena->ctx, unit);
    else
        column_take_coding(column, coding);
    part_null_integer(description, part, NOT_A_TIME);
}

bool add_part(Description *description, const char *name, const Part *part) {
    Hdf5Column *column = add_column(description, name, part->column.common.role, part->length);
    if (column) {
        *column = part->column;
        column->common.name = name;
    }
    return !failed(description->arena->ctx);
}

bool align_lengths(Description *description) {
    Hdf5Column *columns = description->columns;
    uint64_t rows = NO_LENGTH;
    for (uint32_t i = 0; rows == NO_LENGTH && i < description->count; i++)
        rows = description->lengths[i];
    if (rows == NO_LENGTH)
        return refuse_layout(description,
                             description->count == 0
                                 ? "it has no columns"
                                 : arena_printf(description->arena, "no column can be read; for \"%s\", %s",
                                                columns[0].common.name, columns[0].common.problem));
    for (uint32_t i = 0; i < description->count; i++) {
        if (!columns[i].common.problem && description->lengths[i] != rows && description->lengths[i] != NO_LENGTH)
            columns[i].common.problem =
                arena_printf(description->arena, "it has %llu rows, but its table has %llu",
                             (unsigned long long)description->lengths[i], (unsigned long long)rows);
        description->lengths[i] = rows;
    }
    return !failed(description->arena->ctx);
}

bool refuse_layout(const Description *description, const char *cause) {
    return cause && fail(description->arena->ctx, STATUS_FAILED,
                         "cannot read %s:%s (%s): %s; the path of a dataset inside it reads that as it is stored",
                         description->file->name, description->path, description->layout, cause);
}
