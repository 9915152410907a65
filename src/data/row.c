#include "data/row.h"

// Leaves room for 32-bit offsets.
static const uint64_t LARGEST_FIXED_BYTES = 1024 * MIB;

enum { READ_AHEAD = 1024 };

typedef struct {
    const Schema *schema;
    RowSlot *slots;
    uint64_t end;
    bool padded;
} Placer;

static void place_values(Placer *placer, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        const Type type = placer->schema->fields[i].type;
        placer->slots[i].offset = (uint32_t)placer->end;
        placer->end += type.kind == TYPE_STRING ? sizeof(uint32_t) : type_size(type);
    }
}

static void place_flags(Placer *placer, uint32_t first, uint32_t end) {
    for (uint32_t i = first; i < end; i++) {
        const Field *field = &placer->schema->fields[i];
        placer->slots[i].has_nat = field->nullable && type_is(field->type, CLASSES_TIME);
        if (!field->nullable || placer->slots[i].has_nat)
            continue;
        placer->slots[i].null_offset = (uint32_t)placer->end;
        placer->end += type_items(field->type);
    }
}

static uint32_t pad_to_words(Placer *placer) {
    placer->padded |= placer->end % WORD != 0;
    placer->end = round_up(placer->end, WORD);
    return (uint32_t)(placer->end / WORD);
}

static KeyShape key_shape(const RowLayout *layout) {
    if (layout->key_string_count)
        return layout->key_count == 1 && layout->key_words == 1 ? KEY_ONE_STRING : KEY_WITH_TEXT;
    return layout->key_words == 1 ? KEY_ONE_WORD : layout->key_words == 2 ? KEY_TWO_WORDS : KEY_WORDS;
}

const RowLayout *row_layout(Arena *arena, const Schema *schema, uint32_t key_count) {
    RowLayout *layout = ARENA_NEW(arena, RowLayout, 1);
    RowSlot *slots = ARENA_NEW(arena, RowSlot, schema->count);
    uint32_t *length_offsets = ARENA_NEW(arena, uint32_t, schema->count);
    if (!layout || !slots || !length_offsets)
        return NULL;
    *layout = (RowLayout){.schema = *schema, .key_count = key_count, .slots = slots, .length_offsets = length_offsets};

    Placer placer = {.schema = schema, .slots = slots};
    place_values(&placer, 0, key_count);
    layout->value_words = pad_to_words(&placer);
    place_flags(&placer, 0, key_count);
    layout->key_words = pad_to_words(&placer);
    place_values(&placer, key_count, schema->count);
    place_flags(&placer, key_count, schema->count);
    if (placer.end > LARGEST_FIXED_BYTES) {
        record_failure(arena->ctx, STATUS_FAILED, "a row would take more than 1 GiB; choose fewer columns");
        return NULL;
    }
    // A row without columns still takes a word, so that it is counted.
    layout->fixed_bytes = WORD * (uint32_t)max_u64(1, pad_to_words(&placer));
    layout->padded = placer.padded || schema->count == 0;

    for (uint32_t i = 0; i < schema->count; i++) {
        if (schema->fields[i].type.kind != TYPE_STRING)
            continue;
        slots[i].string = layout->string_count;
        length_offsets[layout->string_count++] = slots[i].offset;
        layout->key_string_count += i < key_count;
    }
    layout->first_length_offset = layout->string_count ? length_offsets[0] : 0;
    layout->all_words = schema->count > 0;
    for (uint32_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        layout->all_words &= type_size(field->type) == WORD && slots[i].null_offset == NO_NULLS &&
                             !(i < key_count && kind_is_float(field->type.kind));
    }
    layout->shape = key_shape(layout);
    return layout;
}

VECTORISED void rows_pack(RowBatch *batch, const char *first, size_t width, size_t count) {
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, first += width)
        batch->rows[i] = first;
    batch->count = (uint32_t)count;
    batch->width = width;
    batch->packed = true;
}

uint64_t rows_bytes(const RowLayout *layout, const RowBatch *batch) {
    uint64_t bytes = batch->count * batch_row_width(layout, batch);
    for (uint32_t i = 0; !batch_row_width(layout, batch) && i < batch->count; i++)
        bytes += row_size(layout, batch->rows[i]);
    return bytes;
}

void rows_pick(const RowBatch *batch, const uint32_t *marks, Mark wanted, RowBatch *picked) {
    uint32_t positions[ROW_BATCH];
    const uint32_t count = pick_marked(marks, wanted, NULL, batch->count, positions);
    for (size_t i = 0; i < count; i++)
        picked->rows[i] = batch->rows[positions[i]];
    rows_set_picked(picked, batch, count);
}

void rows_split(const RowBatch *batch, const uint32_t *marks, RowBatch *unmarked, RowBatch *marked) {
    rows_pick(batch, marks, MARK_ZERO, unmarked);
    rows_pick(batch, marks, MARK_NONZERO, marked);
}

// Counts the rows that are as wide as the first. Their places are known ahead, so no load waits for another.
static size_t count_as_wide(const RowLayout *layout, const char *first, size_t width, size_t most) {
    size_t count = 1;
    for (const char *row = first + width; count < most && row_size(layout, row) == width; count++, row += width)
        __builtin_prefetch(row + READ_AHEAD);
    return count;
}

// Returns the end of the rows that it took.
static const char *take_rows(const RowLayout *layout, const char *next, const char *end, RowBatch *batch) {
    const size_t width = row_size(layout, next);
    const size_t most = min_u64(ROW_BATCH, (size_t)(end - next) / width);
    const size_t alike = row_width(layout) ? most : count_as_wide(layout, next, width, most);
    rows_pack(batch, next, width, alike);
    next += alike * width;
    if (alike == ROW_BATCH || next == end)
        return next;
    uint32_t count = batch->count;
    for (; count < ROW_BATCH && next < end; next += row_size(layout, next)) {
        __builtin_prefetch(next + READ_AHEAD);
        batch->rows[count++] = next;
    }
    rows_set_count(batch, count);
    return next;
}

bool rows_push_span(const RowLayout *layout, Bytes span, RowSink *sink) {
    RowBatch batch;
    for (const char *next = span.data, *end = span.data + span.size; next < end;) {
        next = take_rows(layout, next, end, &batch);
        if (!sink->push(sink, &batch))
            return false;
    }
    return true;
}
