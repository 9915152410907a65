// A rank's part of a result, waiting by column until the file can be laid out.
#pragma once

#include "data/store/store.h"
#include "output/traits.h"

// A column's values are in one bucket as the file will hold them, int128 as its low 64 bits; but each string or list is
// a StringSize and then its text, together in one page. Its mask, in another, begins with the first batch that has a
// NULL.
typedef struct {
    Context *ctx;
    const Schema *schema;
    Store *store;
    // Where the budget cannot keep a page open for each bucket: its newest bytes, until they are worth storing.
    Buffer *waiting;
    uint64_t rows;
    uint64_t *list_items; // [column]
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

// The bytes of a column's strings, or the items of its lists; else 0.
uint64_t result_columns_items(const ResultColumns *columns, uint32_t column);
