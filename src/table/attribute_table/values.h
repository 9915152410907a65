// What a format supplies so that the attributes of its objects can be read as a table.
#pragma once

#include "table/attributes.h"
#include "table/format.h"

// An attribute, or a dataset of one value.
typedef struct {
    const char *name;
    Type type; // of an item
    uint32_t count;
    const void *items; // aligned
    bool is_null;
    const char *unit;    // or NULL
    const char *problem; // why it cannot be read; or NULL
    uint32_t column;     // of the table, once that is settled
} NamedValue;

static inline NamedValue value_of_attribute(const char *name, Attribute attribute) {
    return (NamedValue){.name = name,
                        .type = scalar_type(attribute.kind),
                        .count = attribute.count,
                        .items = attribute.values,
                        .problem =
                            attribute.kind != TYPE_NULL ? NULL : "it is not numbers, bools or strings of up to 16 MiB"};
}

typedef struct {
    NamedValue *items;
    uint32_t count;
    const PieceColumn *columns; // of the table, once that is settled
} NamedValues;

static inline bool named_values_add(Arena *arena, NamedValues *values, NamedValue value) {
    NamedValue *items = failed(arena->ctx) ? NULL : arena_grow(arena, values->items, values->count, sizeof value);
    if (!items)
        return false;
    values->items = items;
    items[values->count++] = value;
    return true;
}

typedef struct AttributeFormat {
    // As find_tables(), for objects of any kind. The pattern "/" means the one that speaks for the whole file.
    bool (*find_objects)(Arena *arena, const TableFile *file, const char *pattern, StringList *paths,
                         StringList *skipped);
    bool (*read)(Arena *arena, const TableFile *file, const char *path, NamedValues *values);
} AttributeFormat;
