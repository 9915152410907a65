#include "formats/hdf5/result/drain.h"

#include "types/list.h"

#include <math.h>

enum { GATHERED_BYTES = 1 << 19, PADDED_AT_ONCE = 4096 };

// Gathers bytes into large writes.
typedef struct {
    Context *ctx;
    Outlet *outlet;
    Buffer pending;
} Gatherer;

static bool gatherer_flush(Gatherer *gatherer) {
    const Bytes bytes = buffer_bytes(&gatherer->pending);
    gatherer->pending.size = 0;
    return (bytes.size == 0 || gatherer->outlet->write(gatherer->outlet, &bytes, 1)) &&
           progress_advance(gatherer->ctx, 0);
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
    const ColumnLayout *layout;
    Gatherer values; // padded strings, or offsets
    Gatherer items;
    Gatherer item_mask;
    uint64_t end; // of the last string or list, among the items of all ranks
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
        drain->end += text.size;
        ok = gatherer_add(&drain->items, text.data, text.size, text.size) &&
             gatherer_add(&drain->values, &drain->end, sizeof(int64_t), sizeof(int64_t));
    }
    return ok;
}

// A NULL item is NaN or 0, as a NULL value is.
static bool add_items(Gatherer *items, List list, TypeKind kind) {
    const size_t size = kind_size(kind);
    if (!list.nulls || !kind_is_float(kind))
        return gatherer_add(items, list.items, list.count * size, list.count * size);
    const void *blank = kind == TYPE_FLOAT32 ? (const void *)&(float){NAN} : &(double){NAN};
    bool ok = true;
    for (size_t i = 0; ok && i < list.count; i++)
        ok = gatherer_add(items, list.nulls[i] ? blank : list.items + i * size, size, size);
    return ok;
}

static bool drain_lists(StringDrain *drain, Bytes page) {
    const TypeKind kind = drain->layout->parts[PART_ITEMS].kind;
    bool ok = true;
    for (const char *next = page.data; ok && next < page.data + page.size;) {
        const List list = list_view(take_string(&next), kind);
        drain->end += list.count;
        ok = add_items(&drain->items, list, kind) &&
             gatherer_add(&drain->values, &drain->end, sizeof(int64_t), sizeof(int64_t)) &&
             (!layout_has(drain->layout, PART_ITEM_MASK) ||
              gatherer_add(&drain->item_mask, list.nulls ? (const char *)list.nulls : "", list.nulls ? list.count : 0,
                           list.count));
    }
    return ok;
}

// Room is taken and zeroed for many strings at a time.
static bool drain_padded(StringDrain *drain, Bytes page) {
    Gatherer *gatherer = &drain->values;
    const size_t width = drain->layout->parts[PART_VALUES].row_bytes;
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

static bool drain_strings(ResultColumns *columns, uint32_t column, StringDrain *drain) {
    const bool is_ragged = layout_is_ragged(drain->layout);
    bool (*const drain_page)(StringDrain *, Bytes) = type_is_list(columns->schema->fields[column].type) ? drain_lists
                                                     : is_ragged                                        ? drain_ragged
                                                                                                        : drain_padded;
    BucketReader reader = bucket_reader(columns->store, values_bucket(column), READ_CONSUME);
    bool ok = !is_ragged || columns->ctx->rank != 0 || gatherer_add(&drain->values, "", 0, sizeof(int64_t));
    while (ok && bucket_next(&reader))
        for (size_t i = 0; ok && i < reader.span_count; i++)
            ok = drain_page(drain, reader.spans[i]);
    ok = bucket_close(&reader) && ok;
    ok = gatherer_finish(&drain->values) && ok;
    ok = gatherer_finish(&drain->items) && ok;
    return gatherer_finish(&drain->item_mask) && ok;
}

static bool drain_mask(ResultColumns *columns, uint32_t column, Outlet *outlet) {
    const uint64_t items = columns->rows * type_items(columns->schema->fields[column].type);
    const uint64_t unrecorded = items - store_bucket_bytes(columns->store, mask_bucket(column));
    Gatherer zeros = {.ctx = columns->ctx, .outlet = outlet};
    bool ok = true;
    for (uint64_t done = 0; ok && done < unrecorded; done += GATHERED_BYTES)
        ok = gatherer_add(&zeros, "", 0, min_u64(GATHERED_BYTES, unrecorded - done));
    return gatherer_finish(&zeros) && ok && outlet_write_bucket(outlet, columns->store, mask_bucket(column), 0);
}

bool column_drain(ResultColumns *columns, uint32_t column, const ColumnLayout *layout, uint64_t first_item,
                  Outlet *const outlets[COLUMN_PARTS]) {
    Context *ctx = columns->ctx;
    const uint32_t count = columns->schema->count;
    const uint64_t progress = share_start(columns->rows, column + 1, count) - share_start(columns->rows, column, count);
    StringDrain drain = {layout,
                         {.ctx = ctx, .outlet = outlets[PART_VALUES]},
                         {.ctx = ctx, .outlet = outlets[PART_ITEMS]},
                         {.ctx = ctx, .outlet = outlets[PART_ITEM_MASK]},
                         first_item};
    return (layout->kind == TYPE_STRING
                ? drain_strings(columns, column, &drain) && progress_advance(ctx, progress)
                : outlet_write_bucket(outlets[PART_VALUES], columns->store, values_bucket(column), progress)) &&
           (!layout_has(layout, PART_MASK) || drain_mask(columns, column, outlets[PART_MASK]));
}
