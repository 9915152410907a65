#include "api/fields.h"

#include "base/limits.h"
#include "table/unique_names.h"

_Static_assert(RELMR_TIMESTAMP_NS - RELMR_TIMESTAMP_S == UNIT_NANOSECOND - UNIT_SECOND &&
                   RELMR_INTERVAL_NS - RELMR_INTERVAL_S == UNIT_NANOSECOND - UNIT_SECOND,
               "units differ");

// Its kind is TYPE_NULL where `given` is no type.
static Type item_type(relmr_type given) {
    if (given >= RELMR_TIMESTAMP_S && given <= RELMR_TIMESTAMP_NS)
        return timestamp_type((TimeUnit)(UNIT_SECOND + given - RELMR_TIMESTAMP_S));
    if (given >= RELMR_INTERVAL_S && given <= RELMR_INTERVAL_NS)
        return interval_type((TimeUnit)(UNIT_SECOND + given - RELMR_INTERVAL_S));
    if (given == RELMR_DATE || given == RELMR_INTERVAL_MONTHS)
        return given == RELMR_DATE ? date_type() : interval_type(UNIT_MONTH);
    const bool is_kind = given >= RELMR_BOOL && given <= RELMR_STRING && (TypeKind)given != TYPE_INT128;
    return scalar_type(is_kind ? (TypeKind)given : TYPE_NULL);
}

static Type field_type(const relmr_field *field) {
    Type type = item_type(field->type);
    if (field->length == RELMR_LIST)
        return list_type(type.kind);
    type.length = field->length;
    return type;
}

relmr_type public_type(Type type) {
    switch (type.meaning) {
    case MEANING_DATE: return RELMR_DATE;
    case MEANING_TIMESTAMP: return (relmr_type)(RELMR_TIMESTAMP_S + type.unit - UNIT_SECOND);
    case MEANING_INTERVAL:
        return type.unit == UNIT_MONTH ? RELMR_INTERVAL_MONTHS
                                       : (relmr_type)(RELMR_INTERVAL_S + type.unit - UNIT_SECOND);
    default: return (relmr_type)type_unnested(type).kind;
    }
}

static const char *field_problem(const relmr_field *field) {
    if (!field->name)
        return "has no name";
    if (item_type(field->type).kind == TYPE_NULL)
        return "has no valid type";
    if (field->length == RELMR_LIST && field->type >= RELMR_STRING)
        return "is a list of strings or times, and a list holds numbers or bools";
    if (field->type == RELMR_STRING && field->length > 0)
        return "is an array of strings, which relmr does not have";
    return type_size(field_type(field)) > LIMIT_VALUE_BYTES ? "is an array of more than 16 MiB" : NULL;
}

bool take_schema(Arena *arena, const char *what, relmr_schema given, ColumnId first_id, Schema *schema) {
    if (given.count > LIMIT_COLUMNS || (given.count > 0 && !given.fields))
        return fail(arena->ctx, STATUS_USAGE, "%s has %zu fields, %s", what, given.count,
                    given.fields ? "and the limit is 4,096" : "but no pointer to them");
    Field *fields = ARENA_NEW(arena, Field, given.count);
    for (uint32_t i = 0; fields && i < given.count; i++) {
        const relmr_field *field = &given.fields[i];
        if (field_problem(field))
            return fail(arena->ctx, STATUS_USAGE, "field %u of %s %s", i, what, field_problem(field));
        fields[i] = (Field){first_id + i, field->name, field_type(field), field->nullable, NULL};
    }
    *schema = (Schema){fields, (uint32_t)given.count};
    return fields != NULL;
}

bool check_table_schema(Arena *arena, const char *what, const Schema *schema) {
    const char **names = ARENA_NEW(arena, const char *, schema->count);
    for (uint32_t i = 0; names && i < schema->count; i++)
        names[i] = schema->fields[i].name;
    if (!names || !make_names_unique(arena, names, schema->count))
        return false;
    for (uint32_t i = 0; i < schema->count; i++)
        if (names[i] != schema->fields[i].name)
            return fail(arena->ctx, STATUS_USAGE, "%s has two fields named '%s'", what, schema->fields[i].name);
    return schema->count > 0 || fail(arena->ctx, STATUS_USAGE, "%s has no fields", what);
}
