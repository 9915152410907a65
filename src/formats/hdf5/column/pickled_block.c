// A pickle is read and parsed only as far as the rows that are asked for. Each rank does that for itself, from the
// start.
#include "formats/hdf5/column/pickled_block.h"

#include "base/budget.h"
#include "table/files/read_at.h"

#include <stdio.h>

enum {
    FIRST_READ_BYTES = 16 << 10,
    LARGEST_READ_BYTES = 1 << 20,
    PEEKED_BYTES = 1 << 20,
    PEEKED_ITEMS = 1 << 17,
    PEEK_ROOM = 4 << 20,
    WINDOW_ITEMS = 1 << 14,
};

uint64_t pickle_budget(const Context *ctx) {
    return max_u64(ctx->budget, SMALLEST_BUDGET) / 4;
}

static bool refuse_size(const PickledBlock *block) {
    char cause[256];
    (void)snprintf(cause, sizeof cause,
                   "the pickled columns of this query need more than %llu MiB on each rank, a quarter of the memory "
                   "budget; raise --memory, name fewer columns, or write the file with format='table'",
                   (unsigned long long)(pickle_budget(block->stream->ctx) / MIB));
    return stream_refuse(block->stream, cause);
}

static bool locate(PickledBlock *block, Stream *stream, uint64_t *room) {
    block->stream = stream;
    block->array = (ObjectArray){.texts.ctx = stream->ctx};
    block->array.room = room;
    return stream_locate_bytes(stream, &block->offset, &block->array.size);
}

static bool reserve(PickledBlock *block, uint64_t capacity) {
    block->capacity = capacity;
    block->array.bytes.data = block->bytes = allocate(block->stream->ctx, capacity, 1);
    return block->bytes != NULL;
}

static bool read_more(PickledBlock *block) {
    Stream *stream = block->stream;
    Bytes *held = &block->array.bytes;
    const uint64_t size =
        min_u64(clamp_u64(held->size, FIRST_READ_BYTES, LARGEST_READ_BYTES), block->capacity - held->size);
    reading_step(stream->ctx);
    const int error = read_at(stream->descriptor, block->offset + held->size, block->bytes + held->size, size);
    held->size += size;
    return (error == 0 || stream_refuse(stream, read_problem(error))) && progress_advance(stream->ctx, 0);
}

// Damage is a failure.
static Parsed parse(PickledBlock *block, uint64_t first, uint64_t end) {
    Parsed parsed = object_array_parse(&block->array, first, end);
    while (parsed == PARSED_ALL_AT_HAND && block->array.bytes.size < block->capacity)
        parsed = read_more(block) ? object_array_parse(&block->array, first, end) : PARSED_DAMAGED;
    if (parsed == PARSED_DAMAGED) {
        char cause[128];
        (void)snprintf(cause, sizeof cause, "its pickle is damaged near byte %zu, or is no NumPy array of objects",
                       block->array.at);
        (void)stream_refuse(block->stream, cause);
    }
    return parsed;
}

static bool check_shape(const PickledBlock *block, uint64_t rows) {
    const ObjectArray *array = &block->array;
    return (array->has_shape && array->columns == block->stream->source.items &&
            (rows == NO_LENGTH || array->rows == rows)) ||
           stream_refuse(block->stream, "its pickle does not have one object for each row and name");
}

static bool parse_all(PickledBlock *block, uint64_t first, uint64_t end) {
    return parse(block, first, end) == PARSED_ENOUGH || refuse_size(block);
}

bool pickled_block_open(PickledBlock *block, Stream *stream, uint64_t rows, uint64_t *room) {
    if (!locate(block, stream, room))
        return false;
    if (block->array.size > *room)
        return refuse_size(block);
    *room -= block->array.size;
    return reserve(block, block->array.size) && parse_all(block, 0, 0) && check_shape(block, rows);
}

void pickled_block_free(PickledBlock *block) {
    object_array_free(&block->array);
    free(block->bytes);
}

bool pickled_block_load(PickledBlock *block, RowChoice *rows) {
    const uint64_t columns = block->array.columns;
    const uint64_t row = chosen_row(rows, 0);
    row_choice_cut(rows, row + max_u64(WINDOW_ITEMS / columns, 1));
    return parse_all(block, row * columns, chosen_end(rows) * columns);
}

static bool is_number(Object object) {
    return object.kind == OBJECT_INTEGER || object.kind == OBJECT_FLOAT;
}

static void add_to_sample(ObjectSample *sample, Object object) {
    if (sample->usual.kind == OBJECT_MISSING || (is_number(sample->usual) && object.kind == OBJECT_FLOAT))
        sample->usual = object;
    if (object.kind != OBJECT_MISSING && object.kind != sample->usual.kind &&
        !(is_number(object) && is_number(sample->usual)))
        sample->odd = object;
}

// It takes batches of items, as Python wrote them, until each column has shown a value.
bool pickled_block_peek(PickledBlock *block, Stream *stream, ObjectSample *samples) {
    const ObjectArray *array = &block->array;
    uint64_t room = PEEK_ROOM;
    bool ok = locate(block, stream, &room) && reserve(block, min_u64(array->size, PEEKED_BYTES)) &&
              parse(block, 0, 0) != PARSED_DAMAGED && check_shape(block, NO_LENGTH);
    uint64_t item = 0;
    for (uint64_t unseen = array->columns; ok && unseen > 0 && item < PEEKED_ITEMS;) {
        const Parsed parsed = parse(block, item, item + 1);
        ok = parsed != PARSED_DAMAGED;
        if (parsed != PARSED_ENOUGH || item == array->item_count)
            break;
        for (; item < array->item_count; item++) {
            ObjectSample *sample = &samples[item % array->columns];
            const Object object = *object_array_item(array, item);
            unseen -= sample->usual.kind == OBJECT_MISSING && object.kind != OBJECT_MISSING;
            add_to_sample(sample, object);
        }
    }
    block->array.room = NULL;
    return ok;
}

Type type_of_objects(ObjectKind kind) {
    switch (kind) {
    case OBJECT_BOOL: return scalar_type(TYPE_BOOL);
    case OBJECT_INTEGER: return scalar_type(TYPE_INT64);
    case OBJECT_FLOAT: return scalar_type(TYPE_FLOAT64);
    case OBJECT_DATE: return date_type();
    default: return scalar_type(TYPE_STRING);
    }
}
