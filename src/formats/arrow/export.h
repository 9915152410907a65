// Columns as Arrow has them: first how each is to leave, then its schema and its batches.
#pragma once

#include "data/batch.h"
#include "formats/arrow/forms.h"
#include "output/traits.h"

// Every member is a uint64_t whose maximum over the ranks holds for the whole column.
typedef struct {
    ColumnTraits traits;     // of an int128
    uint64_t is_binary;      // our strings are any bytes, and Arrow's are UTF-8
    uint64_t has_new_labels; // besides those that were known
} ArrowFindings;

typedef struct {
    const Field *field;
    const char *item_format;
    Holding holding;            // of its items
    const char *outer_format;   // of its lists or its codes; else NULL
    const struct Scale *labels; // that each dictionary begins with; may be NULL
    bool is_dictionary;
    uint32_t dimensions; // of its arrays, each of which is a fixed-size list
    const uint64_t *shape;
    bool is_plain;
    bool is_required; // not nullable
    Bytes pairs;      // of metadata, as in ArrowOrigin
    ArrowFindings *found;
} ArrowColumn;

// Plain columns have no dictionaries, no metadata, and arrays of one dimension. The others are as like what they were
// made from as their values allow. NULL after a failure.
ArrowColumn *arrow_columns_plan(Arena *arena, const Schema *schema, bool is_plain);

// With what has been found so far. The caller releases `schema`, unless this fails.
bool arrow_schema_make(Arena *arena, const ArrowColumn *columns, uint32_t count, struct ArrowSchema *schema);
