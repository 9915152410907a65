#include "data/key.h"

#include "data/width.h"

#include <assert.h>

ALWAYS_INLINE void copy_values(char *restrict target, size_t stride, const RowBatch *batch, size_t offset,
                               size_t width) {
    for (size_t i = 0, count = batch->count; i < count; i++)
        memcpy(target + i * stride, batch->rows[i] + offset, width);
}

bool keys_extract(Context *ctx, const RowLayout *layout, const RowBatch *batch, uint32_t column, Buffer *room,
                  RowBatch *keys) {
    const RowSlot *slot = &layout->slots[column];
    assert(column < layout->key_count);
    const Type type = layout->schema.fields[column].type;
    const bool is_text = type.kind == TYPE_STRING;
    const size_t stride = is_text ? WORD : round_up(type_size(type), WORD);
    size_t bytes = stride * batch->count;
    for (uint32_t i = 0; is_text && i < batch->count; i++)
        bytes += round_up(load_length(batch->rows[i] + slot->offset), WORD);
    if (!buffer_reserve(ctx, room, bytes))
        return false;
    char *next = memset(room->data, 0, bytes);
    rows_pack(keys, next, stride, batch->count);
    if (!is_text) {
        WITH_ITEM_WIDTH(type_size(type), copy_values, next, stride, batch, slot->offset)
        return true;
    }
    rows_set_count(keys, batch->count);
    for (uint32_t i = 0; i < batch->count; i++) {
        const Bytes text = row_string(layout, batch->rows[i], slot);
        keys->rows[i] = memcpy(next, batch->rows[i] + slot->offset, sizeof(uint32_t));
        memcpy(next + WORD, text.data, text.size);
        next += WORD + round_up(text.size, WORD);
    }
    return true;
}

VECTORISED const int64_t *keys_widen(const void *values, TypeKind kind, size_t rows, int64_t *restrict room) {
    switch (kind_size(kind) < sizeof *room ? kind : TYPE_NULL) {
#define CASE(KIND, T)                                                                                                  \
    case KIND:                                                                                                         \
        for (size_t i = 0; i < rows; i++)                                                                              \
            room[i] = (int64_t)((const T *)values)[i];                                                                 \
        return room;
        MACHINE_INTEGER_KINDS(CASE)
#undef CASE
    default: return values;
    }
}

bool keys_find_nulls(const RowLayout *layout, const Batch *batch, uint8_t *is_null) {
    bool any = false;
    for (uint32_t key = 0; key < layout->key_count; key++) {
        const uint8_t *nulls = batch->columns[key].nulls;
        const size_t items = type_items(layout->schema.fields[key].type);
        if (nulls && !any)
            memset(is_null, 0, batch->rows);
        any |= nulls != NULL;
        for (size_t item = 0; nulls && item < items; item++)
            for (size_t row = 0; row < batch->rows; row++)
                is_null[row] |= nulls[row * items + item];
    }
    return any;
}
