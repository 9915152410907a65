#include "data/decoder.h"

#include "data/width.h"

typedef struct ColumnPlace {
    bool second;
    const RowSlot *slot;
} ColumnPlace;

ALWAYS_INLINE void collect_items(char *restrict target, const char *const *restrict rows, size_t count, size_t offset,
                                 size_t width) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(target + i * width, rows[i] + offset, width);
}

static void collect(char *target, const char *const *rows, size_t count, size_t offset, size_t width) {
    WITH_ITEM_WIDTH(width, collect_items, target, rows, count, offset)
}

static Vector all_null(Type type, uint32_t count, VectorBuffer *buffer) {
    memset(buffer->values.data, 0, count * type_size(type));
    memset(buffer->nulls.data, 1, count * type_items(type));
    for (uint32_t i = 0; type.kind == TYPE_STRING && i < count; i++)
        ((Bytes *)buffer->values.data)[i].data = "";
    return (Vector){buffer->values.data, (const uint8_t *)buffer->nulls.data};
}

VECTORISED static void find_missing_times(const int64_t *times, size_t count, uint8_t *restrict nulls) {
    for (size_t i = 0; i < count; i++)
        nulls[i] = times[i] == NOT_A_TIME;
}

static Vector decode_column(const RowLayout *layout, const RowSlot *slot, Type type, const char *const *rows,
                            uint32_t count, VectorBuffer *buffer) {
    if (type.kind == TYPE_STRING)
        for (uint32_t i = 0; i < count; i++)
            ((Bytes *)buffer->values.data)[i] = row_string(layout, rows[i], slot);
    else
        collect(buffer->values.data, rows, count, slot->offset, type_size(type));
    if (slot->has_nat)
        find_missing_times((const void *)buffer->values.data, count, (uint8_t *)buffer->nulls.data);
    else if (slot->null_offset != NO_NULLS)
        collect(buffer->nulls.data, rows, count, slot->null_offset, type_items(type));
    else
        return (Vector){buffer->values.data, NULL};
    const bool any = memchr(buffer->nulls.data, 1, count * type_items(type));
    return (Vector){buffer->values.data, any ? (const uint8_t *)buffer->nulls.data : NULL};
}

bool decode_pairs(Decoder *decoder, const char *const *first, const char *const *second, uint32_t count, Batch *batch) {
    BatchBuffer *buffer = &decoder->buffer;
    for (uint32_t i = 0; i < buffer->schema.count; i++) {
        const Type type = buffer->schema.fields[i].type;
        const ColumnPlace *place = &decoder->places[i];
        const char *const *rows = place->second ? second : first;
        if (!vector_buffer_reserve(decoder->ctx, &buffer->buffers[i], type, count))
            return false;
        buffer->columns[i] =
            rows ? decode_column(decoder->layouts[place->second], place->slot, type, rows, count, &buffer->buffers[i])
                 : all_null(type, count, &buffer->buffers[i]);
    }
    *batch = (Batch){buffer->columns, count};
    return true;
}

bool decoder_push_pairs(Decoder *decoder, const char *const *first, const char *const *second, uint32_t count) {
    for (uint32_t done = 0; done < count; done += decoder->batch_rows) {
        const uint32_t rows = (uint32_t)min_u64(decoder->batch_rows, count - done);
        Batch batch;
        if (!decode_pairs(decoder, first ? first + done : NULL, second ? second + done : NULL, rows, &batch) ||
            !decoder->next->push(decoder->next, &batch))
            return false;
    }
    return true;
}

static bool decode(RowSink *sink, const RowBatch *batch) {
    return decoder_push_pairs((Decoder *)sink, batch->rows, NULL, batch->count);
}

bool decoder_init(Context *ctx, Decoder *decoder, const Schema *schema, const RowLayout *first, const RowLayout *second,
                  Sink *next) {
    *decoder = (Decoder){.sink = {decode}, .ctx = ctx, .next = next, .layouts = {first, second}};
    decoder->batch_rows = schema_batch_rows(schema);
    decoder->places = allocate(ctx, schema->count, sizeof *decoder->places);
    if (!decoder->places || !batch_buffer_init(ctx, &decoder->buffer, schema))
        return false;
    for (uint32_t i = 0; i < schema->count; i++) {
        const ColumnId id = schema->fields[i].id;
        const bool in_second = second && !schema_has(&first->schema, id);
        const RowLayout *layout = in_second ? second : first;
        decoder->places[i] = (ColumnPlace){in_second, &layout->slots[schema_position(&layout->schema, id)]};
    }
    return true;
}

void decoder_free(Decoder *decoder) {
    free(decoder->places);
    batch_buffer_free(&decoder->buffer);
    decoder->places = NULL;
}
