// A rank's part of a result, waiting by column until the file can be laid out.
#pragma once

#include "data/batch.h"
#include "data/store.h"

// What the layout depends on. Every member is a uint64_t whose maximum over the ranks holds for the whole column.
typedef struct {
    uint64_t has_nulls;
    uint64_t longest; // string
    uint64_t has_nul_bytes;
    uint64_t has_negative; // these two for int128
    uint64_t exceeds_int64;
} ColumnTraits;

// Refuses an int128 that fits no 64-bit type.
bool note_wide_integers(Context *ctx, const Field *field, Vector vector, size_t count, ColumnTraits *traits);

// The 64-bit kind for a column of int128, given the traits of all ranks.
bool narrow_wide_kind(Context *ctx, const Field *field, const ColumnTraits *traits, TypeKind *kind);

// A column's values are in one bucket as the file will hold them, int128 as its low 64 bits; but each string is a
// StringSize and then its text, together in one page. Its mask, in another, begins with the first batch that has a
// NULL.
typedef struct {
    Context *ctx;
    const Schema *schema;
    Store *store;
    // Where the budget cannot keep a page open for each bucket: its newest bytes, until they are worth storing.
    Buffer *waiting;
    uint64_t rows;
    ColumnTraits *traits;
    Buffer scratch;
} ResultColumns;

typedef uint32_t StringSize;

static inline uint32_t values_bucket(uint32_t column) {
    return 2 * column;
}

static inline uint32_t mask_bucket(uint32_t column) {
    return 2 * column + 1;
}

// Whatever it returns, call result_columns_free().
bool result_columns_init(Context *ctx, ResultColumns *columns, const Schema *schema);
void result_columns_free(ResultColumns *columns);
bool result_columns_append(ResultColumns *columns, const Batch *batch);

// Call it after the last batch, before the store is read.
bool result_columns_finish(ResultColumns *columns);

// Bytes of text in a column; 0 unless it holds strings.
uint64_t result_columns_text_bytes(const ResultColumns *columns, uint32_t column);
