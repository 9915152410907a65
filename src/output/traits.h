// What a writer must learn from all of a column before it can choose how to store it.
#pragma once

#include "data/batch.h"

// Every member is a uint64_t whose maximum over the ranks holds for the whole column.
typedef struct {
    uint64_t has_nulls;
    uint64_t longest; // string
    uint64_t has_nul_bytes;
    uint64_t has_null_items; // in lists
    uint64_t has_negative;   // these two for int128
    uint64_t exceeds_int64;
} ColumnTraits;

// Refuses an int128 that fits no 64-bit type.
bool note_wide_integers(Context *ctx, const Field *field, Vector vector, size_t count, ColumnTraits *traits);

// The 64-bit kind for a column of int128, given the traits of all ranks.
bool narrow_wide_kind(Context *ctx, const Field *field, const ColumnTraits *traits, TypeKind *kind);
