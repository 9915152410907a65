// What an Arrow field says beside its type: pairs of a key and a value, of which these are relmr's.
//
//     unit                 the column's unit; `units` is read too
//     relmr:scale          the text of a scale, unless an ordered dictionary says it all
//     relmr:labels         how many labels begin each dictionary, where others follow in the order that they came
//     relmr:KIND:NAME      an attribute: one string, or numbers with commas between them
//     relmr:problem        why the column cannot be read, where a program has put NULLs in its place
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "types/schema.h"

// How a column came, so that it can leave in the same way. Each format has a NUL after it.
typedef struct {
    const char *outer; // that of its lists, or of a dictionary's codes; else empty
    const char *item;
    bool is_required; // it was not nullable
    Bytes pairs;      // those that are not relmr's, without their count
} ArrowOrigin;

// For ColumnOrigin. Empty after a failure.
Bytes arrow_origin_encode(Arena *arena, ArrowOrigin origin);

// False for a field that did not come from Arrow.
bool arrow_origin_of(const Field *field, ArrowOrigin *origin);

// Gives a column what relmr's pairs in `metadata`, which may be NULL, say of it. `others` gets the rest.
bool arrow_metadata_read(Arena *arena, const char *metadata, Type *type, ColumnOrigin *origin, Bytes *others);

typedef struct {
    bool with_scale;
    const uint32_t *listed_labels; // NULL where all are
    Bytes others;                  // pairs, as in ArrowOrigin
} ArrowNotes;

// Writes the metadata of a field; or nothing, where it has none.
bool arrow_metadata_write(Arena *arena, const Field *field, ArrowNotes notes, Buffer *metadata);
