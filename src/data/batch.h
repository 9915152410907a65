// Rows by column, a few thousand at a time, and the sinks that they are pushed to.
#pragma once

#include "base/memory.h"
#include "types/schema.h"

enum { BATCH_ROWS = 2048 };

// The most rows to put in a batch: BATCH_ROWS, or fewer where they would take over 1 MiB.
uint32_t schema_batch_rows(const Schema *schema);
uint32_t batch_rows_for(uint64_t row_bytes);

// One column of a batch. `values` holds type_items() items a row, in native byte order and aligned for their type.
// `nulls` holds a 0 or 1 for each item, or is NULL when none is missing. The value under a NULL means nothing, but is
// initialised; for a string it is a valid Bytes.
typedef struct {
    const void *values;
    const uint8_t *nulls;
} Vector;

// A view of at most BATCH_ROWS rows, valid only during the call that it is passed to. It may have no columns.
typedef struct {
    const Vector *columns;
    uint32_t rows;
} Batch;

// Embed a Sink as the first member of its owner. push() returns false to stop its producer, which then returns false
// too: after a failure, or because no more rows are wanted. failed() tells the two apart.
typedef struct Sink Sink;
struct Sink {
    bool (*push)(Sink *sink, const Batch *batch);
};

// Reusable room for a vector. A zeroed one is empty.
typedef struct {
    Buffer values;
    Buffer nulls;
} VectorBuffer;

bool vector_buffer_reserve(Context *ctx, VectorBuffer *buffer, Type type, size_t rows);
void vector_buffer_free(VectorBuffer *buffer);

// Writes one value of `size` bytes `count` times.
void vector_fill(void *target, const void *value, size_t size, size_t count);

// The vector without its first `first` rows.
static inline Vector vector_slice(Vector vector, Type type, size_t first) {
    return (Vector){(const char *)vector.values + first * type_size(type),
                    vector.nulls ? vector.nulls + first * type_items(type) : NULL};
}

// Copies the rows `indices[0..rows)` into `buffer`. Strings still point to the source's text.
bool vector_gather(Context *ctx, Vector source, Type type, const uint32_t *indices, uint32_t rows, VectorBuffer *buffer,
                   Vector *gathered);

// The inverse: row `i` goes to `places[i]`, which are a permutation.
bool vector_scatter(Context *ctx, Vector source, Type type, const uint32_t *places, uint32_t rows, VectorBuffer *buffer,
                    Vector *scattered);

// The rows from `first` to `end`, in as many columns as `schema` has. `room` holds a vector for each.
Batch batch_slice(const Schema *schema, const Batch *batch, uint32_t first, uint32_t end, Vector *room);

// Reusable room for a batch of one schema.
typedef struct {
    Schema schema;
    Vector *columns;
    VectorBuffer *buffers;
} BatchBuffer;

bool batch_buffer_init(Context *ctx, BatchBuffer *buffer, const Schema *schema);
void batch_buffer_free(BatchBuffer *buffer);

// Copies the rows `indices[0..rows)` of every column into `buffer`.
bool batch_gather(Context *ctx, const Batch *source, const uint32_t *indices, uint32_t rows, BatchBuffer *buffer,
                  Batch *gathered);

// Pushes a batch in slices of at most about 1 MiB of text, for a sink that keeps copies: the rows may all point to a
// few long strings, as after a join. `room` holds a vector for each column.
bool batch_push_by_text(const Schema *schema, const Batch *batch, Vector *room, Sink *sink);
