// Some columns in memory, to which rows are added. It owns the text of its strings.
#pragma once

#include "base/arena.h"
#include "data/batch.h"

typedef struct {
    BatchBuffer buffer; // its vectors hold all the rows, and change with each addition
    Field *fields;
    Arena text;
    uint32_t rows;
} Pile;

// Has the `count` columns of `schema` that are listed, or its first ones for NULL. Free it even when this fails.
bool pile_init(Context *ctx, Pile *pile, const Schema *schema, const uint32_t *columns, uint32_t count);

// Accepts a zeroed pile.
void pile_free(Pile *pile);
void pile_clear(Pile *pile);

static inline const Vector *pile_columns(const Pile *pile) {
    return pile->buffer.columns;
}

// Copies `rows` rows of `columns`, from the row `first` on.
bool pile_add(Pile *pile, const Vector *columns, size_t first, uint32_t rows);

// Adds a row of NULLs.
bool pile_add_null(Pile *pile);

// Room behind the rows of one column. `nulls` is NULL unless it was asked for.
typedef struct {
    char *values;
    uint8_t *nulls;
} PileRoom;

// The caller fills the room of every column, and then raises `rows`.
bool pile_make_room(Pile *pile, uint32_t column, uint32_t rows, bool with_nulls, PileRoom *room);
