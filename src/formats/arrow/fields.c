#include "formats/arrow/fields.h"

#include "base/limits.h"
#include "formats/arrow/metadata.h"
#include "types/scale.h"

enum { MOST_DIMENSIONS = 31 };

static const char *take_shape(Arena *arena, const struct ArrowSchema *column, Type *type, ColumnOrigin *origin) {
    uint64_t shape[MOST_DIMENSIONS];
    uint32_t dimensions = 0;
    uint64_t length = 1;
    for (; arrow_extent_of(column); column = column->children[0]) {
        length *= min_u64(arrow_extent_of(column), UINT32_MAX);
        if (dimensions == MOST_DIMENSIONS || length > LIMIT_VALUE_BYTES / kind_size(type->kind))
            return "it holds arrays of more than 16 MiB or 31 dimensions";
        shape[dimensions++] = arrow_extent_of(column);
    }
    type->length = dimensions > 0 ? (uint32_t)length : 0;
    origin->dimensions = dimensions > 1 ? dimensions : 0;
    origin->shape = dimensions > 1 ? arena_copy(arena, shape, dimensions * sizeof *shape) : NULL;
    return dimensions > 0 && type->kind == TYPE_STRING ? "it holds arrays of strings, which relmr does not have" : NULL;
}

static const char *time_of_day_count(char unit) {
    switch (unit) {
    case 's': return "seconds of the day";
    case 'm': return "milliseconds of the day";
    case 'u': return "microseconds of the day";
    default: return "nanoseconds of the day";
    }
}

// Returns why relmr cannot read the column, or NULL.
static const char *take_type(Arena *arena, const struct ArrowSchema *column, Type *type, ColumnOrigin *origin) {
    const struct ArrowSchema *items = arrow_items_of(column);
    const ArrowForm *form = arrow_form_of_format(items->format);
    const ArrowForm *codes = arrow_form_of_format(column->format);
    if (items->dictionary || !form || !arrow_holding_of(items->format, &(HeldColumn){0}) ||
        (column->dictionary && (!codes || !type_is(codes->type, CLASS_INTEGER) || codes->holding != HELD_PLAINLY ||
                                form->holding == HELD_AS_MONTH_DAY_TIME)))
        return arena_printf(
            arena,
            "it has Arrow's format '%s'%s, which relmr does not read; cast it to numbers, bools, times or strings",
            items->format, items == column ? "" : " inside a list or a dictionary");
    *type = form->type;
    // Times of day are counts, and those of two units must not meet.
    if (strncmp(items->format, "tt", 2) == 0)
        type->scale = scale_of_count(arena->ctx, time_of_day_count(items->format[2]));
    origin->is_category = column->dictionary && type->kind == TYPE_STRING;
    if (column->dictionary && !origin->is_category && (column->flags & ARROW_FLAG_DICTIONARY_ORDERED))
        return "it is an ordered dictionary of other values than strings; cast it to its values, or them to strings";
    if (!arrow_is_list(column))
        return take_shape(arena, column, type, origin);
    *type = list_type(form->type.kind);
    return type_is(form->type, CLASSES_NUMERIC) && form->holding <= HELD_AS_NOTHING
               ? NULL
               : "it holds lists of other items than bools, integers, float32 or float64";
}

static bool take_field(Arena *arena, const struct ArrowSchema *column, Field *field) {
    ColumnOrigin *origin = ARENA_NEW(arena, ColumnOrigin, 1);
    if (!origin)
        return false;
    ArrowOrigin came = {.outer = column->dictionary || arrow_is_list(column) ? column->format : "",
                        .item = arrow_items_of(column)->format,
                        .is_required = !(column->flags & ARROW_FLAG_NULLABLE)};
    origin->problem = take_type(arena, column, &field->type, origin);
    if (!arrow_metadata_read(arena, column->metadata, &field->type, origin, &came.pairs))
        return false;
    origin->arrow_field = arrow_origin_encode(arena, came);
    if (origin->problem) {
        *origin = (ColumnOrigin){.problem = origin->problem};
        field->type = scalar_type(TYPE_INT32);
    }
    field->origin = origin;
    return !failed(arena->ctx);
}

bool arrow_fields_take(Arena *arena, const struct ArrowSchema *given, Schema *schema) {
    if (!given || !given->release || strcmp(given->format, ARROW_STRUCT) != 0)
        return fail(arena->ctx, STATUS_USAGE, "the Arrow schema is released, or is not that of a record batch");
    if (given->n_children > LIMIT_COLUMNS)
        return fail(arena->ctx, STATUS_USAGE, "the Arrow schema has %lld fields, and the limit is 4,096",
                    (long long)given->n_children);
    Field *fields = ARENA_NEW(arena, Field, (size_t)given->n_children);
    *schema = (Schema){fields, (uint32_t)given->n_children};
    for (uint32_t i = 0; fields && i < schema->count; i++) {
        fields[i] = (Field){.id = i, .name = given->children[i]->name};
        if (!fields[i].name)
            return fail(arena->ctx, STATUS_USAGE, "field %u of the Arrow schema has no name", i);
        if (!take_field(arena, given->children[i], &fields[i]))
            return false;
    }
    return fields != NULL;
}
