#include "data/encoder.h"

#include "data/width.h"
#include "types/list.h"

#include <math.h>

// Rows are made a few at a time, so that they are still in cache when they are routed.
enum { STAGING_BYTES = 128 << 10, FEWEST_ROWS = 16, MOST_INTERLEAVED = 4 };

typedef struct {
    const RowLayout *layout;
    const Batch *batch;
    uint32_t first;
    uint32_t count;
    size_t width; // 0 when the rows differ
    char *const *rows;
} Slice;

static Vector column_of(const Slice *slice, uint32_t column) {
    return vector_slice(slice->batch->columns[column], slice->layout->schema.fields[column].type, slice->first);
}

// Addresses that need no load let the stores go side by side; see base/marks.h.
ALWAYS_INLINE void scatter_items(const Slice *slice, size_t offset, const char *restrict source, size_t size) {
    char *const *restrict rows = slice->rows;
    const size_t count = slice->count;
    const size_t width = slice->width;
    if (width) {
        char *target = rows[0] + offset;
        for (size_t i = 0; i < count; i++)
            memcpy(target + i * width, source + i * size, size);
    } else {
        for (size_t i = 0; i < count; i++)
            memcpy(rows[i] + offset, source + i * size, size);
    }
}

static void scatter(const Slice *slice, size_t offset, const void *source, size_t size) {
    WITH_ITEM_WIDTH(size, scatter_items, slice, offset, source)
}

// Adding zero turns -0.0 into 0.0.
#define SCATTER_NORMALISED(Float)                                                                                      \
    for (size_t row = 0; row < slice->count; row++)                                                                    \
        for (size_t item = 0; item < items; item++) {                                                                  \
            const Float value = ((const Float *)values)[row * items + item];                                           \
            const Float normal = isnan(value) ? (Float)NAN : value + 0;                                                \
            memcpy(slice->rows[row] + offset + item * sizeof normal, &normal, sizeof normal);                          \
        }

static void scatter_float_keys(const Slice *slice, size_t offset, const void *values, Type type) {
    const size_t items = type_items(type);
    if (type.kind == TYPE_FLOAT32)
        SCATTER_NORMALISED(float)
    else
        SCATTER_NORMALISED(double)
}

static void clear_under_nulls(const Slice *slice, size_t offset, const uint8_t *nulls, Type type) {
    const size_t items = type_items(type);
    const size_t size = kind_size(type.kind);
    for (size_t row = 0; row < slice->count; row++)
        for (size_t item = 0; item < items; item++)
            if (nulls[row * items + item])
                memset(slice->rows[row] + offset + item * size, 0, size);
}

static uint32_t string_length(Vector vector, size_t row) {
    return vector.nulls && vector.nulls[row] ? 0 : (uint32_t)((const Bytes *)vector.values)[row].size;
}

ALWAYS_INLINE void copy_string(char *restrict target, const char *restrict data, size_t length) {
    if (length < SHORT_TEXT)
        copy_text(target, (Bytes){data, length});
    else
        copy_row(target, data, length);
}

static void scatter_strings(const Slice *slice, const RowSlot *slot, Vector vector, char **text) {
    char *const *rows = slice->rows;
    for (size_t row = 0, count = slice->count, offset = slot->offset; row < count; row++) {
        const uint32_t length = string_length(vector, row);
        const char *data = ((const Bytes *)vector.values)[row].data;
        char *start = rows[row];
        char *target = text[row];
        text[row] = target + length;
        memcpy(start + offset, &length, sizeof length);
        copy_string(target, data, length);
    }
}

// `text` is where each row's next string goes, or NULL if the strings are in place.
static void encode_column(const Slice *slice, uint32_t column, char **text) {
    const RowLayout *layout = slice->layout;
    const RowSlot *slot = &layout->slots[column];
    const Type type = layout->schema.fields[column].type;
    const Vector vector = column_of(slice, column);
    const bool is_key = column < layout->key_count;
    if (is_key && kind_is_float(type.kind))
        scatter_float_keys(slice, slot->offset, vector.values, type);
    else if (type.kind != TYPE_STRING)
        scatter(slice, slot->offset, vector.values, type_size(type));
    else if (text)
        scatter_strings(slice, slot, vector, text);
    if (slot->null_offset == NO_NULLS)
        return;
    if (!vector.nulls) {
        for (size_t row = 0; !layout->padded && row < slice->count; row++)
            memset(slice->rows[row] + slot->null_offset, 0, type_items(type));
        return;
    }
    scatter(slice, slot->null_offset, vector.nulls, type_items(type));
    if (is_key && type.kind != TYPE_STRING)
        clear_under_nulls(slice, slot->offset, vector.nulls, type);
}

VECTORISED static bool holds_nat(const int64_t *times, size_t count) {
    int64_t found = 0;
    for (size_t i = 0; i < count; i++)
        found |= times[i] == NOT_A_TIME;
    return found;
}

// After the values are in place.
static bool encode_missing_times(Context *ctx, const Slice *slice, uint32_t column) {
    const Vector vector = column_of(slice, column);
    const int64_t *times = vector.values;
    const size_t offset = slice->layout->slots[column].offset;
    bool is_lost = !vector.nulls && holds_nat(times, slice->count);
    for (size_t row = 0; vector.nulls && row < slice->count; row++) {
        is_lost |= !vector.nulls[row] & (times[row] == NOT_A_TIME);
        memcpy(slice->rows[row] + offset, &(int64_t){vector.nulls[row] ? NOT_A_TIME : times[row]}, WORD);
    }
    return !is_lost || fail(ctx, STATUS_FAILED, "an overflow of time: a %s is the least int64, which stands for NULL",
                            type_name(slice->layout->schema.fields[column].type).text);
}

ALWAYS_INLINE void interleave_words(const Slice *slice, size_t columns) {
    const char *sources[MOST_INTERLEAVED] = {0};
    for (uint32_t column = 0; column < columns; column++)
        sources[column] = column_of(slice, column).values;
    uint64_t *restrict target = (uint64_t *)slice->rows[0];
    for (size_t row = 0, count = slice->count; row < count; row++)
        for (size_t column = 0; column < columns; column++)
            target[row * columns + column] = load_word(sources[column] + row * WORD);
}

// Does what encode_column() does, for all of a few plain words at once.
VECTORISED static void interleave(const Slice *slice) {
    switch (slice->layout->schema.count) {
    case 1: interleave_words(slice, 1); break;
    case 2: interleave_words(slice, 2); break;
    case 3: interleave_words(slice, 3); break;
    default: interleave_words(slice, MOST_INTERLEAVED);
    }
}

// Finds the size of each row, and cuts the slice to those that fit the staging area, but at least one.
static size_t measure_rows(Slice *slice, size_t *sizes) {
    const RowLayout *layout = slice->layout;
    for (uint32_t row = 0; row < slice->count; row++)
        sizes[row] = layout->fixed_bytes;
    for (uint32_t column = 0; column < layout->schema.count; column++) {
        if (layout->schema.fields[column].type.kind != TYPE_STRING)
            continue;
        const Vector vector = column_of(slice, column);
        for (uint32_t row = 0; row < slice->count; row++)
            sizes[row] += string_length(vector, row);
    }
    size_t total = 0;
    size_t widest = 0;
    uint32_t count = 0;
    for (; count < slice->count && total < STAGING_BYTES; count++) {
        sizes[count] = round_up(sizes[count], WORD);
        total += sizes[count];
        widest = max_u64(widest, sizes[count]);
    }
    slice->count = count;
    slice->width = total == count * widest ? widest : 0;
    return total;
}

// Cuts the slice to the rows that fit the staging area, and gives each a cleared place there. `text` is where their
// strings begin.
static bool place_rows(Encoder *encoder, Slice *slice, RowBatch *encoded, char **text) {
    const RowLayout *layout = slice->layout;
    const size_t width = row_width(layout);
    size_t sizes[ROW_BATCH];
    const size_t total = width ? width * slice->count : measure_rows(slice, sizes);
    if (!buffer_reserve(encoder->ctx, &encoder->staging, total))
        return false;
    char *next = encoder->staging.data;
    if (layout->padded || !width)
        memset(next, 0, total);
    const size_t count = slice->count;
    if (slice->width)
        rows_pack(encoded, next, slice->width, count);
    else
        rows_set_count(encoded, slice->count);
    for (size_t row = 0; !width && row < count; next += sizes[row++]) {
        encoded->rows[row] = next;
        text[row] = next + layout->fixed_bytes;
    }
    return true;
}

ALWAYS_INLINE void place_each_with_string(Slice *slice, Vector vector, char *room, RowBatch *encoded, size_t fixed) {
    const size_t offset = slice->layout->first_length_offset;
    size_t total = 0;
    size_t widest = 0;
    uint32_t count = 0;
    for (const uint32_t most = slice->count; count < most; count++) {
        const uint32_t length = string_length(vector, count);
        const size_t size = fixed + round_up(length, WORD);
        if (total + size > STAGING_BYTES && count > 0)
            break;
        char *row = room + total;
        encoded->rows[count] = row;
        memset(row, 0, fixed);
        memset(row + size - WORD, 0, WORD);
        memcpy(row + offset, &length, sizeof length);
        copy_string(row + fixed, ((const Bytes *)vector.values)[count].data, length);
        total += size;
        widest = max_u64(widest, size);
    }
    slice->count = encoded->count = count;
    encoded->packed = total == count * widest;
    slice->width = encoded->width = encoded->packed ? widest : 0;
}

// For rows with one string, a single pass does what place_rows() and scatter_strings() do.
static bool place_rows_with_string(Encoder *encoder, Slice *slice, RowBatch *encoded) {
    const size_t fixed = slice->layout->fixed_bytes;
    uint32_t column = 0;
    while (slice->layout->schema.fields[column].type.kind != TYPE_STRING)
        column++;
    const Vector vector = column_of(slice, column);
    const size_t first_size = fixed + round_up(string_length(vector, 0), WORD);
    if (!buffer_reserve(encoder->ctx, &encoder->staging, max_u64(first_size, STAGING_BYTES)))
        return false;
    WITH_ROW_WIDTH(fixed, place_each_with_string, slice, vector, encoder->staging.data, encoded);
    return true;
}

// Once the lengths of all strings are in place.
static void normalise_lists(const Slice *slice, uint32_t column) {
    const RowLayout *layout = slice->layout;
    for (size_t row = 0; row < slice->count; row++) {
        const Bytes list = row_string(layout, slice->rows[row], &layout->slots[column]);
        list_normalise((char *)list.data, list.size, layout->schema.fields[column].type.item);
    }
}

static bool encode_slice(Encoder *encoder, const Batch *batch, uint32_t first, RowBatch *encoded) {
    const RowLayout *layout = encoder->layout;
    // Each slice has a cost for each column, which a few rows of very many would not repay.
    const uint64_t least = min_u64(FEWEST_ROWS, batch_rows_for(layout->fixed_bytes));
    const uint64_t most = clamp_u64(STAGING_BYTES / layout->fixed_bytes, least, ROW_BATCH);
    Slice slice = {
        layout, batch, first, (uint32_t)min_u64(batch->rows - first, most), row_width(layout), (char **)encoded->rows};
    char *text[ROW_BATCH];
    if (!(layout->string_count == 1 ? place_rows_with_string(encoder, &slice, encoded)
                                    : place_rows(encoder, &slice, encoded, text)))
        return false;
    if (layout->all_words && layout->schema.count <= MOST_INTERLEAVED)
        interleave(&slice);
    else
        for (uint32_t column = 0; column < layout->schema.count; column++)
            encode_column(&slice, column, layout->string_count > 1 ? text : NULL);
    for (uint32_t column = 0; column < layout->key_count; column++)
        if (kind_is_float(layout->schema.fields[column].type.item))
            normalise_lists(&slice, column);
    for (uint32_t column = 0; column < layout->schema.count; column++)
        if (layout->slots[column].has_nat && !encode_missing_times(encoder->ctx, &slice, column))
            return false;
    return true;
}

static bool encode(Sink *sink, const Batch *batch) {
    Encoder *encoder = (Encoder *)sink;
    RowBatch encoded;
    for (uint32_t first = 0; first < batch->rows; first += encoded.count)
        if (!encode_slice(encoder, batch, first, &encoded) || !encoder->next->push(encoder->next, &encoded))
            return false;
    return true;
}

Encoder encoder_for(Context *ctx, const RowLayout *layout, RowSink *next) {
    return (Encoder){.sink = {encode}, .ctx = ctx, .layout = layout, .next = next};
}

void encoder_free(Encoder *encoder) {
    buffer_free(&encoder->staging);
}
