#include "data/key.h"

#include "data/width.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

ALWAYS_INLINE uint64_t hash_text(const RowLayout *layout, const char *row, uint64_t hash) {
    const size_t size = row_text_bytes(layout, row, layout->key_string_count);
    if (size > SHORT_TEXT)
        return hash ^ XXH3_64bits(row + layout->fixed_bytes, size);
    uint64_t words[2];
    load_short_text(layout, row, size, words);
    return hash_word(hash_word(hash, words[0]), words[1]);
}

ALWAYS_INLINE void hash_rows(const RowLayout *layout, const RowBatch *batch, uint64_t start, uint32_t *restrict hashes,
                             size_t words, bool with_text) {
    const size_t count = batch->count;
    for (size_t i = 0; i < count; i++) {
        const char *row = batch->rows[i];
        uint64_t hash = start;
        for (size_t word = 0; word < words; word++)
            hash = hash_word(hash, load_word(row + word * WORD));
        hashes[i] = hash_finish(with_text ? hash_text(layout, row, hash) : hash);
    }
}

ALWAYS_INLINE void hash_packed(const char *rows, size_t count, uint64_t start, uint32_t *restrict hashes, size_t words,
                               size_t width) {
    for (size_t i = 0; i < count; i++) {
        const uint64_t hash = hash_word(start, load_word(rows + i * width));
        hashes[i] = hash_finish(words == 2 ? hash_word(hash, load_word(rows + i * width + WORD)) : hash);
    }
}

VECTORISED static void hash_short_keys(const RowLayout *layout, const RowBatch *batch, uint64_t start,
                                       uint32_t *hashes) {
    if (layout->value_words == 1)
        WITH_ROW_WIDTH(layout, hash_packed, batch->rows[0], batch->count, start, hashes, 1);
    else
        WITH_ROW_WIDTH(layout, hash_packed, batch->rows[0], batch->count, start, hashes, 2);
}

void keys_hash(const Context *ctx, const RowLayout *layout, const RowBatch *batch, uint32_t seed, uint32_t *hashes) {
    const uint64_t start = hash_start(seed);
    if (ctx->settings.constant_hash || !layout->key_count)
        memset(hashes, 0, batch->count * sizeof *hashes);
    else if (layout->key_string_count && layout->value_words == 1)
        hash_rows(layout, batch, start, hashes, 1, true);
    else if (layout->key_string_count)
        hash_rows(layout, batch, start, hashes, layout->value_words, true);
    else if (batch->packed && batch->count && (layout->value_words == 1 || layout->value_words == 2))
        hash_short_keys(layout, batch, start, hashes);
    else if (layout->value_words == 1)
        hash_rows(layout, batch, start, hashes, 1, false);
    else if (layout->value_words == 2)
        hash_rows(layout, batch, start, hashes, 2, false);
    else
        hash_rows(layout, batch, start, hashes, layout->value_words, false);
}

VECTORISED void hashes_choose(uint32_t *hashes, size_t count, uint32_t choices) {
    for (size_t i = 0; i < count; i++)
        hashes[i] = hash_choose(hashes[i], choices);
}

ALWAYS_INLINE void copy_values(char *restrict target, size_t stride, const RowBatch *batch, size_t offset,
                               size_t width) {
    for (size_t i = 0, count = batch->count; i < count; i++)
        memcpy(target + i * stride, batch->rows[i] + offset, width);
}

bool keys_extract(Context *ctx, const RowLayout *layout, const RowBatch *batch, uint32_t column, Buffer *room,
                  RowBatch *keys) {
    const RowSlot *slot = &layout->slots[column];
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
    keys->packed = false;
    for (uint32_t i = 0; i < batch->count; i++) {
        const Bytes text = row_string(layout, batch->rows[i], slot);
        keys->rows[i] = memcpy(next, batch->rows[i] + slot->offset, sizeof(uint32_t));
        memcpy(next + WORD, text.data, text.size);
        next += WORD + round_up(text.size, WORD);
    }
    return true;
}
