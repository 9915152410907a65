#include "formats/hdf5/result/columns.h"

#include "base/budget.h"
#include "formats/hdf5/result/format.h"
#include "types/list.h"

#include <math.h>

// Enough for a write to the scratch file to be worth its call, and far less than a column is allowed.
enum { WAITING_BYTES = 4 << 10 };

bool result_columns_init(Context *ctx, ResultColumns *columns, const Schema *schema) {
    const uint32_t buckets = values_bucket(schema->count);
    const bool is_wide = (uint64_t)buckets * PAGE_BYTES > budget_page_bytes(ctx) / 2;
    *columns = (ResultColumns){.ctx = ctx,
                               .schema = schema,
                               .store = store_create(ctx, buckets),
                               .waiting = is_wide ? allocate_zeroed(ctx, buckets, sizeof(Buffer)) : NULL,
                               .list_items = allocate_zeroed(ctx, schema->count, sizeof(uint64_t)),
                               .traits = allocate_zeroed(ctx, schema->count, sizeof(ColumnTraits))};
    return columns->store && columns->list_items && columns->traits && (columns->waiting || !is_wide);
}

void result_columns_free(ResultColumns *columns) {
    for (uint32_t i = 0; columns->waiting && i < values_bucket(columns->schema->count); i++)
        buffer_free(&columns->waiting[i]);
    free(columns->waiting);
    store_free(columns->store);
    free(columns->list_items);
    free(columns->traits);
    buffer_free(&columns->scratch);
}

static bool store_waiting(ResultColumns *columns, uint32_t bucket) {
    Buffer *waiting = &columns->waiting[bucket];
    char *target = waiting->size ? store_extend(columns->store, bucket, waiting->size) : NULL;
    if (target)
        memcpy(target, waiting->data, waiting->size);
    waiting->size = 0;
    store_seal(columns->store, bucket);
    return !failed(columns->ctx);
}

static char *extend_waiting(ResultColumns *columns, uint32_t bucket, size_t size) {
    Buffer *waiting = &columns->waiting[bucket];
    if (waiting->size + size > WAITING_BYTES && !store_waiting(columns, bucket))
        return NULL;
    return size > WAITING_BYTES ? store_extend(columns->store, bucket, size)
                                : buffer_extend(columns->ctx, waiting, size);
}

// As store_extend().
static inline char *extend(ResultColumns *columns, uint32_t bucket, size_t size) {
    return columns->waiting ? extend_waiting(columns, bucket, size) : store_extend(columns->store, bucket, size);
}

// As store_append().
static bool append(ResultColumns *columns, uint32_t bucket, const void *data, size_t size) {
    if (!columns->waiting)
        return store_append(columns->store, bucket, data, size);
    if (size > WAITING_BYTES)
        return store_waiting(columns, bucket) && store_append(columns->store, bucket, data, size);
    char *target = extend_waiting(columns, bucket, size);
    return target && memcpy(target, data, size);
}

bool result_columns_finish(ResultColumns *columns) {
    for (uint32_t i = 0; columns->waiting && i < values_bucket(columns->schema->count); i++) {
        if (!store_waiting(columns, i))
            return false;
        buffer_free(&columns->waiting[i]);
    }
    return true;
}

// Short strings are spared the call.
static inline bool has_nul_byte(Bytes text) {
    if (text.size < sizeof(uint64_t) || text.size > 2 * sizeof(uint64_t))
        return memchr(text.data, '\0', text.size) != NULL;
    const uint64_t ones = UINT64_MAX / UINT8_MAX;
    const uint64_t head = load_little_endian(text.data);
    const uint64_t tail = load_little_endian(text.data + text.size - sizeof tail);
    return (((head - ones) & ~head) | ((tail - ones) & ~tail)) & ones << 7;
}

static bool append_strings(ResultColumns *columns, uint32_t column, Vector vector, size_t count) {
    ColumnTraits traits = columns->traits[column];
    const Bytes *strings = vector.values;
    for (size_t i = 0; i < count; i++) {
        const StringSize size = vector.nulls && vector.nulls[i] ? 0 : (StringSize)strings[i].size;
        const Bytes text = {strings[i].data, size};
        traits.longest = max_u64(traits.longest, size);
        traits.has_nul_bytes |= has_nul_byte(text);
        char *record = extend(columns, values_bucket(column), sizeof size + size);
        if (!record)
            return false;
        memcpy(record, &size, sizeof size);
        copy_text(record + sizeof size, text);
    }
    columns->traits[column] = traits;
    return true;
}

static void count_list_items(ResultColumns *columns, uint32_t column, Vector vector, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const List list = vector.nulls && vector.nulls[i]
                              ? (List){0}
                              : list_view(((const Bytes *)vector.values)[i], columns->schema->fields[column].type.item);
        columns->list_items[column] += list.count;
        columns->traits[column].has_null_items |= list.nulls != NULL;
    }
}

static bool append_wide_integers(ResultColumns *columns, uint32_t column, Vector vector, size_t count) {
    if (!note_wide_integers(columns->ctx, &columns->schema->fields[column], vector, count, &columns->traits[column]) ||
        !buffer_reserve(columns->ctx, &columns->scratch, count * sizeof(uint64_t)))
        return false;
    uint64_t *narrow = (uint64_t *)columns->scratch.data;
    for (size_t i = 0; i < count; i++)
        narrow[i] = vector.nulls && vector.nulls[i] ? 0 : (uint64_t)((const int128 *)vector.values)[i];
    return append(columns, values_bucket(column), narrow, count * sizeof *narrow);
}

#define COPY_WITH_BLANKS(Item, blank)                                                                                  \
    for (size_t i = 0; i < count; i++) {                                                                               \
        const Item value = ((const Item *)vector.values)[i];                                                           \
        ((Item *)target)[i] = vector.nulls[i] ? (Item)(blank) : value;                                                 \
    }

// Puts NaT, NaN or 0 under each NULL.
static void copy_with_blanks(Type type, Vector vector, size_t count, void *restrict target) {
    const TypeKind kind = type.kind;
    if (type_is_time(type)) {
        COPY_WITH_BLANKS(int64_t, NOT_A_TIME)
    } else if (kind == TYPE_FLOAT32) {
        COPY_WITH_BLANKS(float, NAN)
    } else if (kind == TYPE_FLOAT64) {
        COPY_WITH_BLANKS(double, NAN)
    } else if (kind_size(kind) == sizeof(uint64_t)) {
        COPY_WITH_BLANKS(uint64_t, 0)
    } else if (kind_size(kind) == sizeof(uint32_t)) {
        COPY_WITH_BLANKS(uint32_t, 0)
    } else if (kind_size(kind) == sizeof(uint16_t)) {
        COPY_WITH_BLANKS(uint16_t, 0)
    } else {
        COPY_WITH_BLANKS(uint8_t, 0)
    }
}

static bool append_values(ResultColumns *columns, uint32_t column, Vector vector, size_t count) {
    const Type type = columns->schema->fields[column].type;
    if (type_is_list(type))
        count_list_items(columns, column, vector, count);
    if (type.kind == TYPE_STRING)
        return append_strings(columns, column, vector, count);
    if (type.kind == TYPE_INT128)
        return append_wide_integers(columns, column, vector, count);
    const size_t size = count * kind_size(type.kind);
    if (!vector.nulls)
        return append(columns, values_bucket(column), vector.values, size);
    if (!buffer_reserve(columns->ctx, &columns->scratch, size))
        return false;
    copy_with_blanks(type, vector, count, columns->scratch.data);
    return append(columns, values_bucket(column), columns->scratch.data, size);
}

static bool append_mask(ResultColumns *columns, uint32_t column, const uint8_t *nulls, size_t count) {
    if (nulls)
        columns->traits[column].has_nulls = true;
    else if (!columns->traits[column].has_nulls)
        return true;
    else if (buffer_reserve(columns->ctx, &columns->scratch, count))
        nulls = memset(columns->scratch.data, 0, count);
    return nulls && append(columns, mask_bucket(column), nulls, count);
}

bool result_columns_append(ResultColumns *columns, const Batch *batch) {
    for (uint32_t column = 0; column < columns->schema->count; column++) {
        const size_t count = batch->rows * type_items(columns->schema->fields[column].type);
        Vector vector = batch->columns[column];
        if (vector.nulls && !memchr(vector.nulls, 1, count))
            vector.nulls = NULL;
        if (!append_values(columns, column, vector, count) || !append_mask(columns, column, vector.nulls, count))
            return false;
    }
    columns->rows += batch->rows;
    return true;
}

uint64_t result_columns_items(const ResultColumns *columns, uint32_t column) {
    const Type type = columns->schema->fields[column].type;
    if (type.kind != TYPE_STRING || type_is_list(type))
        return columns->list_items[column];
    return store_bucket_bytes(columns->store, values_bucket(column)) - columns->rows * sizeof(StringSize);
}
