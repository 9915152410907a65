// A tape is a run of blocks in one bucket of a store. A block holds a fixed number of rows, column after column, so the
// place of any value follows from its row. A string is the place and size of its text, which lies in a second bucket.
// However many columns there are, only two pages are open.
#include "data/store/tape.h"

#include <assert.h>

enum { BLOCKS, TEXT, BUCKET_COUNT };

// As for other working sets, a smaller bucket_bytes gives smaller blocks.
enum { BUCKETS_PER_BLOCK = 4 };

typedef struct TapeColumn {
    size_t values, nulls; // where they begin in a block
    bool has_nulls;       // in any row so far
} TapeColumn;

typedef struct {
    uint64_t offset, size;
} TextPlace;

_Static_assert(sizeof(TextPlace) == sizeof(Bytes), "a place is read into the room of its string");

static size_t flag_bytes(const Field *field) {
    return field->nullable ? type_items(field->type) : 0;
}

bool tape_init(Context *ctx, Tape *tape, const Schema *schema) {
    *tape = (Tape){.store = store_create(ctx, BUCKET_COUNT),
                   .schema = *schema,
                   .columns = allocate(ctx, schema->count, sizeof(TapeColumn))};
    if (!tape->store || !tape->columns)
        return false;
    const uint64_t fitting = ctx->settings.bucket_bytes / max_u64(1, schema_row_bytes(schema));
    tape->block_rows =
        (uint32_t)clamp_u64(min_u64(fitting, BATCH_ROWS) * BUCKETS_PER_BLOCK, 1, schema_batch_rows(schema));
    for (uint32_t i = 0; i < schema->count; i++) {
        const Field *field = &schema->fields[i];
        const size_t values = tape->block_rows * type_size(field->type);
        tape->columns[i] = (TapeColumn){tape->block_bytes, tape->block_bytes + values, false};
        tape->block_bytes += values + tape->block_rows * flag_bytes(field);
        tape->has_strings |= field->type.kind == TYPE_STRING;
    }
    tape->last_block = allocate(ctx, 1, tape->block_bytes);
    return tape->last_block != NULL;
}

void tape_free(Tape *tape) {
    store_free(tape->store);
    buffer_free(&tape->text_starts);
    free(tape->columns);
    free(tape->last_block);
    *tape = (Tape){0};
}

static bool put_strings(Tape *tape, char *places, Vector strings, uint32_t rows) {
    const Bytes *texts = strings.values;
    TextPlace place = {store_bucket_bytes(tape->store, TEXT), 0};
    for (uint32_t i = 0; i < rows; i++, place.offset += place.size) {
        place.size = strings.nulls && strings.nulls[i] ? 0 : texts[i].size;
        memcpy(places + i * sizeof place, &place, sizeof place);
        tape->text.longest = max_u64(tape->text.longest, place.size);
        if (!store_append(tape->store, TEXT, texts[i].data, place.size))
            return false;
    }
    const uint64_t start = ((const uint64_t *)tape->text_starts.data)[tape->rows / tape->block_rows];
    tape->text.in_block = max_u64(tape->text.in_block, place.offset - start);
    return true;
}

// The rows fit the last block.
static bool put_column(Tape *tape, uint32_t index, Vector source, uint32_t rows) {
    const Field *field = &tape->schema.fields[index];
    TapeColumn *column = &tape->columns[index];
    const size_t filled = tape->rows % tape->block_rows;
    char *values = tape->last_block + column->values + filled * type_size(field->type);
    char *nulls = tape->last_block + column->nulls + filled * flag_bytes(field);
    source.nulls = field->nullable ? source.nulls : NULL;
    if (source.nulls) {
        memcpy(nulls, source.nulls, rows * flag_bytes(field));
        column->has_nulls = column->has_nulls || memchr(nulls, 1, rows * flag_bytes(field));
    } else {
        memset(nulls, 0, rows * flag_bytes(field));
    }
    if (field->type.kind == TYPE_STRING)
        return put_strings(tape, values, source, rows);
    memcpy(values, source.values, rows * type_size(field->type));
    return true;
}

bool tape_append(Tape *tape, const Batch *batch) {
    for (uint32_t done = 0, rows = 0; done < batch->rows; done += rows) {
        const uint64_t filled = tape->rows % tape->block_rows;
        rows = (uint32_t)min_u64(batch->rows - done, tape->block_rows - filled);
        const uint64_t text_start = store_bucket_bytes(tape->store, TEXT);
        if (tape->has_strings && !filled &&
            !buffer_append(tape->store->ctx, &tape->text_starts, &text_start, sizeof text_start))
            return false;
        for (uint32_t i = 0; i < tape->schema.count; i++)
            if (!put_column(tape, i, vector_slice(batch->columns[i], tape->schema.fields[i].type, done), rows))
                return false;
        tape->rows += rows;
        if (filled + rows == tape->block_rows &&
            !store_append(tape->store, BLOCKS, tape->last_block, tape->block_bytes))
            return false;
    }
    return true;
}

// Copies `width` bytes for each of the rows, which begin `start` bytes into their blocks.
static bool copy_out(Tape *tape, size_t start, size_t width, Span rows, void *target) {
    for (uint64_t row = rows.first, count = 0; row < rows.end; row += count) {
        const uint64_t block = row / tape->block_rows;
        const size_t offset = start + row % tape->block_rows * width;
        char *part = (char *)target + (row - rows.first) * width;
        count = min_u64(rows.end, (block + 1) * tape->block_rows) - row;
        if (block == tape->rows / tape->block_rows)
            memcpy(part, tape->last_block + offset, count * width);
        else if (!store_read(tape->store, BLOCKS, block * tape->block_bytes + offset, count * width, part))
            return false;
    }
    return true;
}

static TextPlace place_at(const char *places, size_t row) {
    TextPlace place;
    memcpy(&place, places + row * sizeof place, sizeof place);
    return place;
}

// Turns places into strings. Texts that adjoin are read together.
static bool fetch_text(Tape *tape, char *strings, size_t rows, Arena *arena) {
    for (size_t first = 0, end = 0; first < rows; first = end) {
        TextPlace run = place_at(strings, first);
        for (end = first + 1; end < rows && place_at(strings, end).offset == run.offset + run.size; end++)
            run.size += place_at(strings, end).size;
        char *text = arena_bytes(arena, run.size);
        if (!text || (run.size && !store_read(tape->store, TEXT, run.offset, run.size, text)))
            return false;
        for (size_t i = first; i < end; i++) {
            const TextPlace place = place_at(strings, i);
            memcpy(strings + i * sizeof(Bytes), &(Bytes){text + (place.offset - run.offset), place.size},
                   sizeof(Bytes));
        }
    }
    return true;
}

bool tape_read(Tape *tape, const uint32_t *columns, Span rows, Pile *pile) {
    assert(rows.first <= rows.end && rows.end <= tape->rows);
    const uint32_t count = (uint32_t)(rows.end - rows.first);
    for (uint32_t i = 0; i < pile->buffer.schema.count; i++) {
        const uint32_t index = columns ? columns[i] : i;
        const Type type = tape->schema.fields[index].type;
        const TapeColumn *column = &tape->columns[index];
        PileRoom room;
        if (!pile_make_room(pile, i, count, column->has_nulls, &room) ||
            !copy_out(tape, column->values, type_size(type), rows, room.values) ||
            (room.nulls && !copy_out(tape, column->nulls, type_items(type), rows, room.nulls)) ||
            (type.kind == TYPE_STRING && !fetch_text(tape, room.values, count, &pile->text)))
            return false;
    }
    pile->rows += count;
    return true;
}

void tape_drop_before(Tape *tape, uint64_t row) {
    const uint64_t block = row / tape->block_rows;
    store_drop_before(tape->store, BLOCKS, block * tape->block_bytes);
    if (block < tape->text_starts.size / sizeof(uint64_t))
        store_drop_before(tape->store, TEXT, ((const uint64_t *)tape->text_starts.data)[block]);
}
