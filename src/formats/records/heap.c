#include "formats/records/heap.h"

#include <limits.h>

// Writers fill the heap row by row or column by column, so the next arrays mostly follow. A jump reads less ahead.
enum { READ_AHEAD_BYTES = 64 << 10, AFTER_JUMP_BYTES = 2 << 10 };

typedef struct {
    uint64_t items;
    uint64_t offset;
    uint64_t bytes;
} HeapArray;

static uint64_t big_endian(const char *bytes, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << CHAR_BIT | (uint8_t)bytes[i];
    return number;
}

// A count that is past all limits stays so.
static HeapArray array_at(const RecordColumn *column, Fields fields, size_t index) {
    const char *descriptor = fields.first + chosen_offset(fields.rows, index) * fields.stride;
    const uint64_t items = min_u64(big_endian(descriptor, column->descriptor_half), (uint64_t)1 << 56) * column->parts;
    return (HeapArray){items, big_endian(descriptor + column->descriptor_half, column->descriptor_half),
                       column->coding == FIELD_BITS
                           ? (items + CHAR_BIT - 1) / CHAR_BIT
                           : items * (column->coding == FIELD_NUMBERS ? kind_size(column->kind) : 1)};
}

void heap_cut(const RecordColumn *column, Fields fields, RowChoice *rows) {
    uint64_t bytes = 0;
    uint32_t count = 0;
    while (count < rows->count && bytes < LIST_BATCH_BYTES)
        bytes += array_at(column, fields, count++).bytes;
    row_choice_cut(rows, chosen_row(rows, count - 1) + 1);
}

static const char *hold(HeapReader *heap, const RecordFile *file, HeapArray array) {
    const RecordPlaces *places = file->piece->detail;
    const uint64_t end = heap->held_start + heap->held.size;
    if (array.offset < heap->held_start || array.offset + array.bytes > end) {
        const bool follows = array.offset >= heap->held_start && array.offset <= end + AFTER_JUMP_BYTES;
        const uint64_t size = clamp_u64(follows ? READ_AHEAD_BYTES : AFTER_JUMP_BYTES, array.bytes,
                                        places->heap_end - places->heap_start - array.offset);
        heap->held_start = array.offset;
        heap->held.size = 0;
        if (!buffer_extend(file->ctx, &heap->held, size) ||
            !record_file_read(file, places->heap_start + array.offset, heap->held.data, size))
            return NULL;
    }
    return heap->held.data + (array.offset - heap->held_start);
}

// The offset of an empty array means nothing.
static const char *fetch_array(HeapReader *heap, const RecordFile *file, const FieldDecoder *decoder, HeapArray array,
                               uint64_t row) {
    const RecordPlaces *places = file->piece->detail;
    const Type type = decoder->wanted->stored->type;
    const uint64_t size = places->heap_end - places->heap_start;
    if (array.items == 0)
        return "";
    const char *problem = array.offset > size || array.bytes > size - array.offset
                              ? "lies outside the table's heap, so the file is damaged"
                          : list_is_too_long(array.items, type_is_list(type) ? type.item : TYPE_UINT8)
                              ? "is larger than the limit of 16 MiB"
                              : NULL;
    return !problem || refuse_field(decoder, row, problem) ? hold(heap, file, array) : NULL;
}

static bool read_strings(HeapReader *heap, const RecordFile *file, FieldDecoder *decoder, Fields fields,
                         Vector *vector) {
    const RecordColumn *column = (const RecordColumn *)decoder->wanted->stored;
    heap->text.ctx = file->ctx;
    arena_reset(&heap->text);
    if (!vector_buffer_reserve(file->ctx, &heap->strings, column->common.type, fields.rows->count))
        return false;
    Bytes *texts = (void *)heap->strings.values.data;
    for (uint32_t i = 0; i < fields.rows->count; i++) {
        const HeapArray array = array_at(column, fields, i);
        const char *stored = fetch_array(heap, file, decoder, array, chosen_row(fields.rows, i));
        texts[i] = stored ? characters_text((Bytes){stored, array.bytes}) : (Bytes){0};
        if (!stored || !(texts[i].data = arena_copy(&heap->text, stored, texts[i].size)))
            return false;
    }
    *vector = (Vector){texts, NULL};
    return vector_conform(file->ctx, file->piece, decoder->wanted, fields.rows->count, vector, &decoder->conformed);
}

bool heap_read(HeapReader *heap, const RecordFile *file, FieldDecoder *decoder, Fields fields, Vector *vector) {
    const RecordColumn *column = (const RecordColumn *)decoder->wanted->stored;
    if (column->coding == FIELD_CHARACTERS)
        return read_strings(heap, file, decoder, fields, vector);
    list_builder_reset(&heap->lists);
    for (uint32_t i = 0; i < fields.rows->count; i++) {
        const HeapArray array = array_at(column, fields, i);
        const RowChoice row = all_rows(chosen_row(fields.rows, i), 1);
        const char *stored = fetch_array(heap, file, decoder, array, row.start);
        Vector items = {"", NULL};
        if (!stored ||
            (array.items > 0 && !decode_items(decoder, (Fields){stored, array.bytes, &row, array.items}, &items)) ||
            !list_builder_add(file->ctx, &heap->lists, (List){items.values, array.items, items.nulls},
                              column->common.type.item))
            return false;
    }
    *vector = (Vector){list_builder_finish(&heap->lists), NULL};
    return true;
}

void heap_reader_free(HeapReader *heap) {
    buffer_free(&heap->held);
    list_builder_free(&heap->lists);
    arena_free(&heap->text);
    vector_buffer_free(&heap->strings);
}
