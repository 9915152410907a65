#include "reduce/table/key_trail.h"

#include "data/match.h"

bool key_trail_init(Context *ctx, KeyTrail *trail, const Schema *keys) {
    trail->text.ctx = ctx;
    return batch_buffer_init(ctx, &trail->keys, keys);
}

void key_trail_free(KeyTrail *trail) {
    batch_buffer_free(&trail->keys);
    arena_free(&trail->text);
}

void key_trail_clear(KeyTrail *trail) {
    trail->count = 0;
    trail->varying = 0;
    arena_reset(&trail->text);
    for (uint32_t i = 0; i < trail->keys.schema.count; i++)
        trail->keys.buffers[i].values.size = trail->keys.buffers[i].nulls.size = 0;
}

uint64_t key_trail_bytes(const KeyTrail *trail) {
    uint64_t bytes = trail->text.bytes;
    for (uint32_t i = 0; i < trail->keys.schema.count; i++)
        bytes += trail->keys.buffers[i].values.size + trail->keys.buffers[i].nulls.size;
    return bytes;
}

static bool is_steady(const KeyTrail *trail, uint32_t key) {
    return key < 64 && !(trail->varying >> key & 1);
}

uint32_t key_trail_follow(const KeyTrail *trail, const Batch *batch, uint32_t first, uint32_t id) {
    uint32_t rows = id > trail->count ? 0 : (uint32_t)min_u64(batch->rows - first, trail->count + 1 - id);
    for (uint32_t i = 0; rows > 0 && i < trail->keys.schema.count; i++) {
        const Type type = trail->keys.schema.fields[i].type;
        const uint32_t start = is_steady(trail, i) ? 0 : id - 1; // the first rows are in the cache
        rows = vectors_match(type, vector_slice(batch->columns[i], type, first),
                             vector_slice(trail->keys.columns[i], type, start), rows);
    }
    return rows;
}

static bool keep_texts(Arena *arena, Bytes *texts, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const bool repeats = i > 0 && bytes_compare(texts[i], texts[i - 1]) == 0;
        texts[i].data = repeats ? texts[i - 1].data : arena_copy(arena, texts[i].data, texts[i].size);
        if (!texts[i].data)
            return false;
    }
    return true;
}

// A column has flags only from its first NULL on.
static bool append_flags(Context *ctx, Buffer *flags, size_t before, const uint8_t *nulls, size_t count) {
    if (!flags->size && !(nulls && memchr(nulls, 1, count)))
        return true;
    const size_t more = before + count - flags->size;
    char *added = buffer_extend(ctx, flags, more);
    if (added)
        memset(added, 0, more);
    return added && (!nulls || memcpy(flags->data + before, nulls, count));
}

static bool append(KeyTrail *trail, const Batch *batch, uint32_t first, uint32_t rows) {
    Context *ctx = trail->text.ctx;
    for (uint32_t i = 0; i < trail->keys.schema.count; i++) {
        const Type type = trail->keys.schema.fields[i].type;
        const Vector added = vector_slice(batch->columns[i], type, first);
        const size_t items = type_items(type);
        VectorBuffer *room = &trail->keys.buffers[i];
        if (!buffer_append(ctx, &room->values, added.values, rows * type_size(type)) ||
            !append_flags(ctx, &room->nulls, trail->count * items, added.nulls, rows * items) ||
            (type.kind == TYPE_STRING &&
             !keep_texts(&trail->text, (Bytes *)room->values.data + trail->count * items, rows * items)))
            return false;
        trail->keys.columns[i] =
            (Vector){room->values.data, room->nulls.size ? (const uint8_t *)room->nulls.data : NULL};
        if (is_steady(trail, i) &&
            (vector_run(type, added, rows) < rows || !vectors_match(type, added, trail->keys.columns[i], 1)))
            trail->varying |= (uint64_t)1 << i;
    }
    trail->count += rows;
    return true;
}

bool key_trail_begin(KeyTrail *trail, const Batch *batch) {
    key_trail_clear(trail);
    return append(trail, batch, 0, 1);
}

bool key_trail_extend(KeyTrail *trail, const Batch *batch, const uint32_t *ids, uint32_t first, uint32_t end) {
    for (uint32_t row = first; row < end;) {
        uint32_t added = 0;
        while (row + added < end && ids[row + added] == trail->count + 1 + added)
            added++;
        if (added && !append(trail, batch, row, added))
            return false;
        row += added ? added : 1;
    }
    return true;
}

uint32_t key_trail_find_turn(const KeyTrail *trail, const Batch *batch, uint32_t *key) {
    for (*key = 0; batch->rows > 0 && *key < trail->keys.schema.count; ++*key) {
        const Type type = trail->keys.schema.fields[*key].type;
        const Vector column = batch->columns[*key];
        if (is_steady(trail, *key) &&
            !vectors_match(type, vector_slice(column, type, batch->rows - 1), trail->keys.columns[*key], 1))
            return vectors_match(type, column, trail->keys.columns[*key], batch->rows);
    }
    return batch->rows;
}
