#include "data/store/pile.h"

bool pile_init(Context *ctx, Pile *pile, const Schema *schema, const uint32_t *columns, uint32_t count) {
    *pile = (Pile){.fields = allocate(ctx, count, sizeof(Field)), .text.ctx = ctx};
    for (uint32_t i = 0; pile->fields && i < count; i++)
        pile->fields[i] = schema->fields[columns ? columns[i] : i];
    return pile->fields && batch_buffer_init(ctx, &pile->buffer, &(Schema){pile->fields, count});
}

void pile_free(Pile *pile) {
    batch_buffer_free(&pile->buffer);
    arena_free(&pile->text);
    free(pile->fields);
    *pile = (Pile){0};
}

void pile_clear(Pile *pile) {
    for (uint32_t i = 0; i < pile->buffer.schema.count; i++)
        pile->buffer.columns[i].nulls = NULL;
    arena_reset(&pile->text);
    pile->rows = 0;
}

bool pile_make_room(Pile *pile, uint32_t column, uint32_t rows, bool with_nulls, PileRoom *room) {
    const Type type = pile->fields[column].type;
    VectorBuffer *buffer = &pile->buffer.buffers[column];
    Vector *vector = &pile->buffer.columns[column];
    const size_t flags = pile->rows * type_items(type);
    if (!vector_buffer_reserve(pile->text.ctx, buffer, type, (size_t)pile->rows + rows))
        return false;
    uint8_t *nulls = (uint8_t *)buffer->nulls.data;
    if (with_nulls && !vector->nulls)
        memset(nulls, 0, flags);
    if (!with_nulls && vector->nulls)
        memset(nulls + flags, 0, rows * type_items(type));
    *vector = (Vector){buffer->values.data, with_nulls || vector->nulls ? nulls : NULL};
    *room = (PileRoom){buffer->values.data + pile->rows * type_size(type), with_nulls ? nulls + flags : NULL};
    return true;
}

// A string that many rows in a row point to is copied once.
static bool copy_strings(Arena *arena, Bytes *copies, const Bytes *texts, uint32_t rows) {
    for (uint32_t i = 0; i < rows; i++) {
        if (i > 0 && texts[i].data == texts[i - 1].data && texts[i].size == texts[i - 1].size) {
            copies[i] = copies[i - 1];
            continue;
        }
        char *copy = arena_bytes(arena, texts[i].size);
        if (!copy)
            return false;
        copy_text(copy, texts[i]);
        copies[i] = (Bytes){copy, texts[i].size};
    }
    return true;
}

bool pile_add(Pile *pile, const Vector *columns, size_t first, uint32_t rows) {
    for (uint32_t i = 0; rows && i < pile->buffer.schema.count; i++) {
        const Type type = pile->fields[i].type;
        const Vector source = vector_slice(columns[i], type, first);
        PileRoom room;
        if (!pile_make_room(pile, i, rows, source.nulls != NULL, &room))
            return false;
        if (source.nulls)
            memcpy(room.nulls, source.nulls, rows * type_items(type));
        if (type.kind != TYPE_STRING)
            memcpy(room.values, source.values, rows * type_size(type));
        else if (!copy_strings(&pile->text, (Bytes *)room.values, source.values, rows))
            return false;
    }
    pile->rows += rows;
    return true;
}

bool pile_add_null(Pile *pile) {
    for (uint32_t i = 0; i < pile->buffer.schema.count; i++) {
        const Type type = pile->fields[i].type;
        PileRoom room;
        if (!pile_make_room(pile, i, 1, true, &room))
            return false;
        memset(room.nulls, 1, type_items(type));
        memset(room.values, 0, type_size(type));
        if (type.kind == TYPE_STRING)
            ((Bytes *)room.values)->data = "";
    }
    pile->rows++;
    return true;
}
