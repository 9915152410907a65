#include "data/batch.h"

#include "data/width.h"

enum { SCATTER_AHEAD = 32 };

bool vector_buffer_reserve(Context *ctx, VectorBuffer *buffer, Type type, size_t rows) {
    return buffer_reserve(ctx, &buffer->values, rows * type_size(type)) &&
           buffer_reserve(ctx, &buffer->nulls, rows * type_items(type));
}

ALWAYS_INLINE void fill_sized(char *restrict target, const char *restrict value, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++)
        memcpy(target + i * size, value, size);
}

VECTORISED void vector_fill(void *target, const void *value, size_t size, size_t count) {
    WITH_ITEM_WIDTH(size, fill_sized, target, value, count)
}

void vector_buffer_free(VectorBuffer *buffer) {
    buffer_free(&buffer->values);
    buffer_free(&buffer->nulls);
}

ALWAYS_INLINE void gather_items(char *restrict target, const char *restrict source, const uint32_t *restrict indices,
                                size_t count, size_t width) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        memcpy(target + i * width, source + indices[i] * width, width);
}

static void gather(char *target, const void *source, const uint32_t *indices, size_t count,
                   size_t width){WITH_ITEM_WIDTH(width, gather_items, target, source, indices, count)}

ALWAYS_INLINE void scatter_items(char *restrict target, const char *restrict source, const uint32_t *places,
                                 size_t count, size_t width) {
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(target + places[min_u64(i + SCATTER_AHEAD, count - 1)] * width, 1);
        memcpy(target + places[i] * width, source + i * width, width);
    }
}

static void scatter(char *target, const void *source, const uint32_t *places, size_t count, size_t width) {
    WITH_ITEM_WIDTH(width, scatter_items, target, source, places, count)
}

typedef void Mover(char *target, const void *source, const uint32_t *indices, size_t count, size_t width);

static bool move_rows(Context *ctx, Mover *move, Vector source, Type type, const uint32_t *indices, uint32_t rows,
                      VectorBuffer *buffer, Vector *moved) {
    if (!vector_buffer_reserve(ctx, buffer, type, rows))
        return false;
    move(buffer->values.data, source.values, indices, rows, type_size(type));
    if (source.nulls)
        move(buffer->nulls.data, source.nulls, indices, rows, type_items(type));
    *moved = (Vector){buffer->values.data, source.nulls ? (const uint8_t *)buffer->nulls.data : NULL};
    return true;
}

bool vector_gather(Context *ctx, Vector source, Type type, const uint32_t *indices, uint32_t rows, VectorBuffer *buffer,
                   Vector *gathered) {
    return move_rows(ctx, gather, source, type, indices, rows, buffer, gathered);
}

bool vector_scatter(Context *ctx, Vector source, Type type, const uint32_t *places, uint32_t rows, VectorBuffer *buffer,
                    Vector *scattered) {
    return move_rows(ctx, scatter, source, type, places, rows, buffer, scattered);
}

Batch batch_slice(const Schema *schema, const Batch *batch, uint32_t first, uint32_t end, Vector *room) {
    for (uint32_t i = 0; i < schema->count; i++)
        room[i] = vector_slice(batch->columns[i], schema->fields[i].type, first);
    return (Batch){room, end - first};
}

bool batch_buffer_init(Context *ctx, BatchBuffer *buffer, const Schema *schema) {
    *buffer = (BatchBuffer){*schema, allocate_zeroed(ctx, schema->count, sizeof(Vector)),
                            allocate_zeroed(ctx, schema->count, sizeof(VectorBuffer))};
    return buffer->columns && buffer->buffers;
}

void batch_buffer_free(BatchBuffer *buffer) {
    for (uint32_t i = 0; buffer->buffers && i < buffer->schema.count; i++)
        vector_buffer_free(&buffer->buffers[i]);
    free(buffer->buffers);
    free(buffer->columns);
    *buffer = (BatchBuffer){0};
}

bool batch_gather(Context *ctx, const Batch *source, const uint32_t *indices, uint32_t rows, BatchBuffer *buffer,
                  Batch *gathered) {
    for (uint32_t i = 0; i < buffer->schema.count; i++)
        if (!vector_gather(ctx, source->columns[i], buffer->schema.fields[i].type, indices, rows, &buffer->buffers[i],
                           &buffer->columns[i]))
            return false;
    *gathered = (Batch){buffer->columns, rows};
    return true;
}

VECTORISED static uint64_t text_bytes(const Schema *schema, const Batch *batch) {
    uint64_t bytes = 0;
    for (uint32_t column = 0; column < schema->count; column++) {
        if (schema->fields[column].type.kind != TYPE_STRING)
            continue;
        const Bytes *texts = batch->columns[column].values;
        for (size_t row = 0, rows = batch->rows; row < rows; row++)
            bytes += texts[row].size;
    }
    return bytes;
}

bool batch_push_by_text(const Schema *schema, const Batch *batch, Vector *room, Sink *sink) {
    Batch slice = {room, batch->rows};
    for (uint32_t first = 0; first < batch->rows; first += slice.rows) {
        slice =
            batch_slice(schema, batch, first, (uint32_t)min_u64(first + 2 * (uint64_t)slice.rows, batch->rows), room);
        while (slice.rows > 1 && text_bytes(schema, &slice) > MIB)
            slice.rows /= 2;
        if (!sink->push(sink, &slice))
            return false;
    }
    return true;
}

uint32_t batch_rows_for(uint64_t row_bytes) {
    return (uint32_t)clamp_u64((1 << 20) / max_u64(1, row_bytes), 1, BATCH_ROWS);
}

uint32_t schema_batch_rows(const Schema *schema) {
    return batch_rows_for(schema_row_bytes(schema));
}
