#include "api/fields.h"

#include "base/limits.h"
#include "table/unique_names.h"

static const char *field_problem(const relmr_field *field) {
    if (!field->name)
        return "has no name";
    if (field->type < RELMR_BOOL || field->type > RELMR_STRING || (TypeKind)field->type == TYPE_INT128)
        return "has no valid type";
    if (field->type == RELMR_STRING && field->length > 0)
        return "is an array of strings, which relmr does not have";
    return type_size(plain_type((TypeKind)field->type, field->length)) > LIMIT_VALUE_BYTES
               ? "is an array of more than 16 MiB"
               : NULL;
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
        fields[i] =
            (Field){first_id + i, field->name, plain_type((TypeKind)field->type, field->length), field->nullable, NULL};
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
