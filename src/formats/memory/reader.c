// A window lies within one chunk of a program's columns, or is one batch of a result's rows.
#include "formats/memory/reader.h"

#include "data/store/row_reader.h"
#include "formats/memory/held_items.h"
#include "formats/memory/held_lists.h"
#include "types/convert.h"

#include <assert.h>

typedef struct {
    uint32_t decoded; // its position in the batches of a result
    VectorBuffer unpacked;
    VectorBuffer admitted;
    VectorBuffer chosen;
    HeldListRoom lists;
} ColumnRoom;

typedef struct {
    PieceReader base;
    Context *ctx;
    MemoryTable *table;
    const ReadRequest *request;
    const char *owner; // the table, for errors
    Arena arena;
    const HeldChunk *chunk; // of the window
    uint64_t row;           // the window's first in that chunk
    RowReader result;       // in place of chunks
    Batch window;           // its columns are those of a result
    ColumnRoom rooms[];     // for each wanted column
} MemoryReader;

static uint32_t field_of(const WantedColumn *wanted) {
    return ((const MemoryColumn *)wanted->stored)->field;
}

static bool read_held(MemoryReader *reader, const Field *field, const HeldColumn *held, uint32_t rows, ColumnRoom *room,
                      Vector *vector) {
    const size_t items = type_items(field->type);
    if (!vector_buffer_reserve(reader->ctx, &room->unpacked, field->type, rows))
        return false;
    uint8_t *nulls = (uint8_t *)room->unpacked.nulls.data;
    ForeignColumn column = held->plain;
    column.nulls = column.nulls                                               ? column.nulls + reader->row * items
                   : held_nulls_unpack(held, items, reader->row, rows, nulls) ? nulls
                                                                              : NULL;
    if (type_is_list(field->type)) {
        column.values =
            (const char *)held_lists_unpack(reader->ctx, reader->owner, field, held, reader->row, rows, &room->lists);
        column.stride = 0;
    } else if (held->holding == HELD_PLAINLY) {
        column.values += reader->row * (column.stride ? column.stride : type_size(field->type));
    } else {
        column.values = room->unpacked.values.data;
        const char *problem = held_items_unpack(held, field->type, held->first_item + reader->row * items, rows * items,
                                                column.nulls ? nulls : NULL, room->unpacked.values.data);
        if (problem)
            return fail(reader->ctx, STATUS_FAILED, "the column '%s' of %s holds %s", field->name, reader->owner,
                        problem);
    }
    return column.values && intake_rows(reader->ctx, reader->owner, field, column, 0, rows, &room->admitted, vector);
}

// Lists are copied, so a window ends where they have grown large.
static void cut_by_lists(MemoryReader *reader) {
    for (uint32_t i = 0; i < reader->request->count; i++) {
        const WantedColumn *wanted = &reader->request->columns[i];
        if (!wanted->stored || !type_is_list(wanted->type))
            continue;
        const HeldColumn *held = &reader->chunk->columns[field_of(wanted)];
        uint32_t rows = 0;
        for (uint64_t items = 0; rows < reader->window.rows && items < LIST_BATCH_BYTES / kind_size(wanted->type.item);)
            items += held_list_count(held, reader->row + rows++);
        reader->window.rows = rows;
    }
}

static bool next(PieceReader *base, uint32_t *rows) {
    MemoryReader *reader = (MemoryReader *)base;
    if (reader->table->result.store) {
        if (!row_reader_next(&reader->result, *rows, &reader->window))
            return false;
    } else {
        for (reader->row += reader->window.rows; reader->row >= reader->chunk->rows; reader->chunk++)
            reader->row -= reader->chunk->rows;
        reader->window.rows = (uint32_t)min_u64(*rows, reader->chunk->rows - reader->row);
        cut_by_lists(reader);
    }
    *rows = reader->window.rows;
    return true;
}

// A result's rows may have int128 where its schema has 64 bits.
static bool read_result(MemoryReader *reader, Type type, ColumnRoom *room, Vector *vector) {
    const TypeKind kind = reader->result.decoder.buffer.schema.fields[room->decoded].type.kind;
    *vector = reader->window.columns[room->decoded];
    if (kind == type.kind)
        return true;
    if (!vector_buffer_reserve(reader->ctx, &room->unpacked, type, reader->window.rows))
        return false;
    (void)convert_exactly(kind, vector->values, type.kind, room->unpacked.values.data,
                          (uint8_t *)room->unpacked.nulls.data, reader->window.rows * type_items(type));
    vector->values = room->unpacked.values.data;
    return true;
}

static bool mark_null_values(Context *ctx, const WantedColumn *wanted, uint32_t rows, Buffer *room, Vector *vector) {
    const size_t count = rows * type_items(wanted->type);
    if (!buffer_reserve(ctx, room, count))
        return false;
    uint8_t *nulls = vector->nulls ? memmove(room->data, vector->nulls, count) : memset(room->data, 0, count);
    for (uint32_t i = 0; i < wanted->null_values.count; i++) {
        Item item;
        if (item_parse(wanted->null_values.texts[i], wanted->type.kind, &item))
            item_mark(&item, wanted->type.kind, vector->values, count, nulls);
    }
    vector->nulls = nulls;
    return true;
}

static bool read_column(PieceReader *base, uint32_t column, const RowChoice *rows, Vector *vector) {
    MemoryReader *reader = (MemoryReader *)base;
    const WantedColumn *wanted = &reader->request->columns[column];
    ColumnRoom *room = &reader->rooms[column];
    const uint32_t field = field_of(wanted);
    assert(rows->span == reader->window.rows);
    return (reader->table->result.store ? read_result(reader, wanted->type, room, vector)
                                        : read_held(reader, &reader->table->schema.fields[field],
                                                    &reader->chunk->columns[field], rows->span, room, vector)) &&
           (!rows->offsets ||
            vector_gather(reader->ctx, *vector, wanted->type, rows->offsets, rows->count, &room->chosen, vector)) &&
           (wanted->null_values.count == 0 ||
            mark_null_values(reader->ctx, wanted, rows->count, &room->unpacked.nulls, vector));
}

static void close_reader(PieceReader *base) {
    MemoryReader *reader = (MemoryReader *)base;
    for (uint32_t i = 0; i < reader->request->count; i++) {
        vector_buffer_free(&reader->rooms[i].unpacked);
        vector_buffer_free(&reader->rooms[i].admitted);
        vector_buffer_free(&reader->rooms[i].chosen);
        held_list_room_free(&reader->rooms[i].lists);
    }
    reader->table->readers--;
    row_reader_free(&reader->result);
    arena_free(&reader->arena);
    free(reader);
}

static bool open_result(MemoryReader *reader) {
    const Partition *result = &reader->table->result;
    Field *fields = ARENA_NEW(&reader->arena, Field, reader->request->count);
    Schema schema = {fields, 0};
    for (uint32_t i = 0; fields && i < reader->request->count; i++) {
        const WantedColumn *wanted = &reader->request->columns[i];
        reader->rooms[i].decoded = schema.count;
        if (wanted->stored)
            fields[schema.count++] = result->layout->schema.fields[field_of(wanted)];
    }
    return fields && row_reader_init(&reader->result, result->store, 0, result->layout, &schema);
}

PieceReader *memory_reader_open(Context *ctx, const ReadRequest *request) {
    MemoryTable *table = request->piece->detail;
    MemoryReader *reader = allocate_zeroed(ctx, 1, sizeof *reader + request->count * sizeof(ColumnRoom));
    if (!reader)
        return NULL;
    *reader = (MemoryReader){.base = {.next = next, .read = read_column, .close = close_reader},
                             .ctx = ctx,
                             .table = table,
                             .request = request,
                             .arena.ctx = ctx,
                             .chunk = table->chunks};
    table->readers++;
    reader->owner = arena_printf(&reader->arena, "the table '%s'", table->name);
    if (reader->owner && (!table->result.store || open_result(reader)))
        return &reader->base;
    close_reader(&reader->base);
    return NULL;
}
