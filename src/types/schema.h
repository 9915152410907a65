// The columns of a relation.
#pragma once

#include "types/type.h"

// Names one column throughout a plan, wherever rewrites move it.
typedef uint32_t ColumnId;

// What a stored column takes along when it passes through to the result.
typedef struct {
    Bytes attributes;      // as encoded by table/attributes.h; may be empty
    const char *unit;      // as its file spells it, or as --same-unit does; may be NULL
    const char *problem;   // of a column that unites others: the error for a query that needs it; else NULL
    uint32_t dimensions;   // of one array value, when it has two or more; else 0
    const uint64_t *shape; // their extents, whose product is the type's length
    // The rest changes no value, and only tells a program that takes the result what kind of column it once was.
    bool is_category;               // it was stored as codes and labels
    const struct Scale *categories; // those labels in their order, where they are known
    Bytes arrow_field;              // as encoded by formats/arrow/metadata.h; may be empty
} ColumnOrigin;

// The id of a field of a row that no expression reads by its id.
#define NO_COLUMN UINT32_MAX

typedef struct {
    ColumnId id;
    const char *name;
    Type type;
    bool nullable;              // false promises that no batch holds a NULL in it
    const ColumnOrigin *origin; // NULL for a computed column
} Field;

typedef struct {
    const Field *fields;
    uint32_t count;
} Schema;

// The position of a column, or `schema->count` when it is not there.
uint32_t schema_position(const Schema *schema, ColumnId id);

static inline bool schema_has(const Schema *schema, ColumnId id) {
    return schema_position(schema, id) < schema->count;
}

// Bytes of one row in vectors, not counting the text of strings.
uint64_t schema_row_bytes(const Schema *schema);
