#include "reduce/user/emitter.h"

#include "base/limits.h"
#include "data/intake.h"

// Fewer rows than this are not worth a batch of their own.
enum { FEWEST_DIRECT_ROWS = 64, MOST_STAGED_TEXT = 1 << 20 };

bool emitter_init(Context *ctx, Emitter *emitter, const char *owner, const Schema *schema, Sink *next) {
    *emitter =
        (Emitter){.ctx = ctx, .owner = owner, .next = next, .texts.ctx = ctx, .capacity = schema_batch_rows(schema)};
    emitter->sizes = allocate(ctx, schema->count, sizeof *emitter->sizes);
    if (!emitter->sizes || !batch_buffer_init(ctx, &emitter->staged, schema) ||
        !batch_buffer_init(ctx, &emitter->direct, schema))
        return false;
    for (uint32_t i = 0; i < schema->count; i++) {
        const Type type = schema->fields[i].type;
        VectorBuffer *buffer = &emitter->staged.buffers[i];
        emitter->sizes[i] = type.kind == TYPE_STRING ? 0 : type_size(type);
        emitter->has_unchecked |= type.kind == TYPE_BOOL || type.meaning == MEANING_DATE;
        if (!vector_buffer_reserve(ctx, buffer, type, emitter->capacity))
            return false;
        memset(buffer->nulls.data, 0, emitter->capacity * type_items(type));
    }
    return true;
}

void emitter_free(Emitter *emitter) {
    batch_buffer_free(&emitter->staged);
    batch_buffer_free(&emitter->direct);
    arena_free(&emitter->texts);
    free(emitter->sizes);
}

static bool close_unless(Emitter *emitter, bool going) {
    emitter->is_closed |= !going;
    return !emitter->is_closed;
}

bool emit_failure(Emitter *emitter, const char *message) {
    if (!emitter->is_closed)
        record_failure(emitter->ctx, STATUS_FAILED, "%s failed on rank %u: %s", emitter->owner, emitter->ctx->rank,
                       message);
    return close_unless(emitter, false);
}

static bool push_batch(Emitter *emitter, const Batch *batch) {
    return emitter->next->push(emitter->next, batch) && progress_advance(emitter->ctx, 0);
}

static bool push_columns(Emitter *emitter, const Vector *columns, size_t rows) {
    BatchBuffer *direct = &emitter->direct;
    for (size_t first = 0; first < rows; first += emitter->capacity) {
        const Batch batch = {direct->columns, (uint32_t)min_u64(emitter->capacity, rows - first)};
        for (uint32_t i = 0; i < direct->schema.count; i++)
            if (!intake_rows(emitter->ctx, emitter->owner, &direct->schema.fields[i],
                             (ForeignColumn){columns[i].values, 0, columns[i].nulls}, first, batch.rows,
                             &direct->buffers[i], &direct->columns[i]))
                return false;
        if (!push_batch(emitter, &batch))
            return false;
    }
    return true;
}

// Staged strings have been checked, so only NULLs, bools and dates are left for the intake.
static bool push_staged(Emitter *emitter) {
    BatchBuffer *staged = &emitter->staged;
    const bool needs_intake = emitter->has_nulls || emitter->has_unchecked;
    for (uint32_t i = 0; i < staged->schema.count; i++)
        staged->columns[i] = (Vector){staged->buffers[i].values.data,
                                      emitter->has_nulls ? (const uint8_t *)staged->buffers[i].nulls.data : NULL};
    return needs_intake ? push_columns(emitter, staged->columns, emitter->rows)
                        : push_batch(emitter, &(Batch){staged->columns, emitter->rows});
}

bool emitter_flush(Emitter *emitter) {
    BatchBuffer *staged = &emitter->staged;
    if (emitter->is_closed || emitter->rows == 0)
        return !emitter->is_closed;
    const bool going = push_staged(emitter);
    for (uint32_t i = 0; emitter->has_nulls && i < staged->schema.count; i++)
        memset(staged->buffers[i].nulls.data, 0, emitter->rows * type_items(staged->schema.fields[i].type));
    arena_reset(&emitter->texts);
    emitter->text_bytes = emitter->rows = 0;
    emitter->has_nulls = false;
    return close_unless(emitter, going);
}

// The caller has just stored the string's two members. One load of both would have to wait for the stores to finish.
static inline Bytes load_string(const volatile Bytes *value) {
    return (Bytes){value->data, value->size};
}

static inline bool stage_string(Emitter *emitter, uint32_t column, const Bytes *value) {
    const Bytes text = value ? load_string(value) : (Bytes){0};
    if (text.size > LIMIT_VALUE_BYTES || (!text.data && text.size > 0))
        return refuse_string(emitter->ctx, emitter->owner, &emitter->staged.schema.fields[column], text);
    char *copy = arena_bytes(&emitter->texts, text.size);
    if (copy && text.data)
        copy_text(copy, text);
    emitter->text_bytes += text.size;
    ((Bytes *)(void *)emitter->staged.buffers[column].values.data)[emitter->rows] = (Bytes){copy, text.size};
    return copy != NULL;
}

ALWAYS_INLINE bool stage_value(Emitter *emitter, uint32_t column, const void *value) {
    VectorBuffer *buffer = &emitter->staged.buffers[column];
    const size_t size = emitter->sizes[column];
    char *target = buffer->values.data + emitter->rows * size;
    if (!value) {
        const size_t items = type_items(emitter->staged.schema.fields[column].type);
        memset(buffer->nulls.data + emitter->rows * items, 1, items);
        memset(target, 0, size);
        emitter->has_nulls = true;
    } else if (size == sizeof(uint64_t)) {
        memcpy(target, value, sizeof(uint64_t));
    } else if (size > 0) {
        memcpy(target, value, size);
    }
    return size > 0 || close_unless(emitter, stage_string(emitter, column, value));
}

static inline bool end_row(Emitter *emitter) {
    return (++emitter->rows < emitter->capacity && emitter->text_bytes < MOST_STAGED_TEXT) || emitter_flush(emitter);
}

// Kept apart, so that emit_row() makes no call but its last, and saves few registers.
__attribute__((noinline)) static bool emit_rest(Emitter *emitter, const void *const *values, uint32_t first) {
    for (uint32_t i = first, count = emitter->staged.schema.count; i < count; i++)
        if (!stage_value(emitter, i, values[i]))
            return false;
    return end_row(emitter);
}

// Does what stage_value() does for a word or a short string, and declines any other value.
ALWAYS_INLINE bool stage_plain_value(Emitter *emitter, uint32_t column, const void *value) {
    void *staged = emitter->staged.buffers[column].values.data;
    const size_t size = emitter->sizes[column];
    if (value && size == sizeof(uint64_t)) {
        memcpy((uint64_t *)staged + emitter->rows, value, sizeof(uint64_t));
        return true;
    }
    if (!value || size > 0)
        return false;
    const Bytes text = load_string(value);
    if (!text_is_short(text) || !text.data || text.size > emitter->texts.left)
        return false;
    char *copy = arena_take(&emitter->texts, text.size);
    emitter->text_bytes += text.size;
    ((Bytes *)staged)[emitter->rows] = (Bytes){copy, text.size};
    copy_text(copy, text);
    return true;
}

bool emit_row(Emitter *emitter, const void *const *values) {
    if (emitter->is_closed)
        return false;
    for (uint32_t i = 0; i < emitter->staged.schema.count; i++)
        if (!stage_plain_value(emitter, i, values[i]))
            return emit_rest(emitter, values, i);
    return end_row(emitter);
}

static bool stage_row_of(Emitter *emitter, const Vector *columns, size_t row) {
    for (uint32_t i = 0; i < emitter->staged.schema.count; i++) {
        const Type type = emitter->staged.schema.fields[i].type;
        const Vector vector = vector_slice(columns[i], type, row);
        if (!stage_value(emitter, i, vector.nulls && vector.nulls[0] && !type.length ? NULL : vector.values))
            return false;
        if (vector.nulls && type.length) {
            memcpy(emitter->staged.buffers[i].nulls.data + (size_t)emitter->rows * type.length, vector.nulls,
                   type.length);
            emitter->has_nulls = true;
        }
    }
    return end_row(emitter);
}

bool emit_rows(Emitter *emitter, const Vector *columns, size_t rows) {
    bool is_few = rows < FEWEST_DIRECT_ROWS;
    for (uint32_t i = 0; is_few && rows > 0 && i < emitter->staged.schema.count; i++)
        is_few = columns[i].values != NULL; // which the other way refuses
    if (!is_few)
        return emitter_flush(emitter) && close_unless(emitter, push_columns(emitter, columns, rows));
    for (size_t row = 0; row < rows; row++)
        if (emitter->is_closed || !stage_row_of(emitter, columns, row))
            return false;
    return !emitter->is_closed;
}
