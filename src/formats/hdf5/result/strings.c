#include "formats/hdf5/result/strings.h"

enum { GATHERED_BYTES = 1 << 19, PADDED_AT_ONCE = 4096 };

// Gathers bytes into large writes.
typedef struct {
    Context *ctx;
    StretchPair place;
    Buffer pending;
} Gatherer;

static bool gatherer_flush(Gatherer *gatherer) {
    const Bytes bytes = buffer_bytes(&gatherer->pending);
    gatherer->pending.size = 0;
    return stretch_pair_write(&gatherer->place, &bytes, 1) && progress_advance(gatherer->ctx, 0);
}

// Adds `size` bytes, and zeros after them up to `width`.
static bool gatherer_add(Gatherer *gatherer, const void *data, size_t size, size_t width) {
    char *target = buffer_extend(gatherer->ctx, &gatherer->pending, width);
    if (!target)
        return false;
    memset(mempcpy(target, data, size), 0, width - size);
    return gatherer->pending.size < GATHERED_BYTES || gatherer_flush(gatherer);
}

static bool gatherer_finish(Gatherer *gatherer) {
    const bool ok = !failed(gatherer->ctx) && gatherer_flush(gatherer);
    buffer_free(&gatherer->pending);
    return ok;
}

typedef struct {
    uint64_t width;  // of a padded string
    Gatherer values; // padded strings, or offsets
    Gatherer text;
    uint64_t text_end; // of the last string, among the bytes of all ranks
} StringDrain;

static Bytes take_string(const char **next) {
    StringSize size = 0;
    memcpy(&size, *next, sizeof size);
    *next += sizeof size + size;
    return (Bytes){*next - size, size};
}

static bool drain_ragged(StringDrain *drain, Bytes page) {
    bool ok = true;
    for (const char *next = page.data; ok && next < page.data + page.size;) {
        const Bytes text = take_string(&next);
        drain->text_end += text.size;
        ok = gatherer_add(&drain->text, text.data, text.size, text.size) &&
             gatherer_add(&drain->values, &drain->text_end, sizeof(int64_t), sizeof(int64_t));
    }
    return ok;
}

// Room is taken and zeroed for many strings at a time.
static bool drain_padded(StringDrain *drain, Bytes page) {
    Gatherer *gatherer = &drain->values;
    const size_t width = drain->width;
    const size_t room = round_up(PADDED_AT_ONCE, width);
    for (const char *next = page.data, *end = page.data + page.size; next < end;) {
        if (!buffer_reserve(gatherer->ctx, &gatherer->pending, gatherer->pending.size + room))
            return false;
        char *target = memset(gatherer->pending.data + gatherer->pending.size, 0, room);
        size_t used = 0;
        for (; used < room && next < end; used += width)
            copy_text(target + used, take_string(&next));
        gatherer->pending.size += used;
        if (gatherer->pending.size >= GATHERED_BYTES && !gatherer_flush(gatherer))
            return false;
    }
    return true;
}

static bool drain_column(ResultColumns *columns, uint32_t column, StringDrain *drain,
                         bool (*drain_page)(StringDrain *, Bytes)) {
    BucketReader reader = bucket_reader(columns->store, values_bucket(column), READ_CONSUME);
    bool ok = !failed(columns->ctx);
    while (ok && bucket_next(&reader))
        for (size_t i = 0; ok && i < reader.span_count; i++)
            ok = drain_page(drain, reader.spans[i]);
    ok = bucket_close(&reader) && ok;
    ok = gatherer_finish(&drain->values) && ok;
    return gatherer_finish(&drain->text) && ok;
}

bool write_padded_strings(ResultColumns *columns, uint32_t column, uint64_t width, StretchPair place) {
    StringDrain drain = {.width = width, .values = {.ctx = columns->ctx, .place = place}, .text.ctx = columns->ctx};
    return drain_column(columns, column, &drain, drain_padded);
}

bool write_ragged_strings(ResultColumns *columns, uint32_t column, const ColumnLayout *layout, SharedFile *file,
                          uint64_t first_row, uint64_t first_byte) {
    Context *ctx = columns->ctx;
    // Each row writes the offset of its end, so rank 0 also writes the 0 before them all.
    const bool leads = ctx->rank == 0;
    const Stretch offsets = stretch_open(file, layout->values_at + (first_row + !leads) * sizeof(int64_t),
                                         (columns->rows + leads) * sizeof(int64_t));
    const Stretch text = stretch_open(file, layout->text_at + first_byte, result_columns_text_bytes(columns, column));
    StringDrain drain = {.values = {.ctx = ctx, .place.first = offsets},
                         .text = {.ctx = ctx, .place.first = text},
                         .text_end = first_byte};
    if (leads)
        (void)gatherer_add(&drain.values, "", 0, sizeof(int64_t));
    return drain_column(columns, column, &drain, drain_ragged);
}

bool write_mask(ResultColumns *columns, uint32_t column, StretchPair place) {
    const uint64_t items = columns->rows * type_items(columns->schema->fields[column].type);
    const uint64_t unrecorded = items - store_bucket_bytes(columns->store, mask_bucket(column));
    Gatherer zeros = {.ctx = columns->ctx, .place = place};
    bool ok = true;
    for (uint64_t done = 0; ok && done < unrecorded; done += GATHERED_BYTES)
        ok = gatherer_add(&zeros, "", 0, min_u64(GATHERED_BYTES, unrecorded - done));
    return gatherer_finish(&zeros) && ok &&
           stretch_pair_write_bucket(&zeros.place, columns->store, mask_bucket(column), 0);
}
