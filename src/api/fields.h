// A program's fields as the engine's.
#pragma once

#include "base/arena.h"
#include "data/batch.h"
#include "relmr/types.h"
#include "types/list.h"

_Static_assert(sizeof(relmr_string) == sizeof(Bytes) && offsetof(relmr_string, size) == offsetof(Bytes, size),
               "strings differ");
_Static_assert(sizeof(relmr_vector) == sizeof(Vector) && offsetof(relmr_vector, nulls) == offsetof(Vector, nulls),
               "vectors differ");
_Static_assert(sizeof(relmr_items) == sizeof(List) && offsetof(relmr_items, nulls) == offsetof(List, nulls),
               "lists differ");
_Static_assert((int)RELMR_BOOL == (int)TYPE_BOOL && (int)RELMR_UINT64 == (int)TYPE_UINT64 &&
                   (int)RELMR_FLOAT32 == (int)TYPE_FLOAT32 && (int)RELMR_STRING == (int)TYPE_STRING,
               "types differ");

// Of its items. A scale is left behind.
relmr_type public_type(Type type);

// Checks the fields, and numbers them from `first_id`. `what` names the schema in an error.
bool take_schema(Arena *arena, const char *what, relmr_schema given, ColumnId first_id, Schema *schema);

// Refuses a schema that cannot be a table's: one with no columns, or with two of one name.
bool check_table_schema(Arena *arena, const char *what, const Schema *schema);
