// How the scan reads a piece: window by window, and in each window chosen rows of one column at a time.
//
// A window is a run of at most `batch_rows` rows, and starts where the last one ended. Within a window, a column is
// read at most once, and each choice is a part of the one before. A column of which no row is wanted is not asked for.
#pragma once

#include "table/null_rules.h"
#include "table/piece.h"

// Some rows of a window, and at least one.
typedef struct {
    uint64_t start;          // the window's first row in the piece
    uint32_t span;           // the window's rows
    uint32_t count;          // the chosen ones
    const uint32_t *offsets; // theirs from `start`, ascending; NULL when all are chosen
} RowChoice;

static inline RowChoice all_rows(uint64_t start, uint32_t count) {
    return (RowChoice){start, count, count, NULL};
}

static inline uint32_t chosen_offset(const RowChoice *rows, size_t index) {
    return rows->offsets ? rows->offsets[index] : (uint32_t)index;
}

static inline uint64_t chosen_row(const RowChoice *rows, size_t index) {
    return rows->start + chosen_offset(rows, index);
}

// The row after the last chosen one.
static inline uint64_t chosen_end(const RowChoice *rows) {
    return chosen_row(rows, rows->count - 1) + 1;
}

// Ends the window at `end`, if a chosen row lies there or later. The first chosen row must lie before it.
static inline void row_choice_cut(RowChoice *rows, uint64_t end) {
    if (chosen_end(rows) <= end)
        return;
    rows->span = (uint32_t)(end - rows->start);
    if (!rows->offsets)
        rows->count = rows->span;
    while (chosen_end(rows) > end)
        rows->count--;
}

typedef struct {
    const PieceColumn *stored; // NULL for one that is never asked for
    Type type;                 // to give: the piece's, or plain numbers of a wider kind
    NullValues null_values;
} WantedColumn;

// It stays as it is until the piece is finished.
typedef struct {
    const Piece *piece;
    const WantedColumn *columns;
    uint32_t count;
    uint64_t first_row;
    uint64_t end_row; // no row from here on is wanted
    uint32_t batch_rows;
} ReadRequest;

// The first member of each format's reader. One whose rows come as a whole has next(), and one whose columns lie apart
// has load(). Only read() and close() must be there.
typedef struct PieceReader PieceReader;
struct PieceReader {
    // Moves to the next window. Lowers `rows`, which the piece must still have, to what is at hand.
    bool (*next)(PieceReader *reader, uint32_t *rows);
    // Fetches what read() needs for the first chosen row, and cuts the window to what is then at hand.
    bool (*load)(PieceReader *reader, uint32_t column, RowChoice *rows);
    // The chosen rows, end to end. The vector is valid until the window ends.
    bool (*read)(PieceReader *reader, uint32_t column, const RowChoice *rows, Vector *vector);
    // Ends the piece. Unless something has failed already, it fails if the rows that it gave cannot be trusted.
    bool (*finish)(PieceReader *reader);
    // Goes on to another piece of the same format and columns, with the files and memory that it has.
    bool (*reopen)(PieceReader *reader, const ReadRequest *request);
    void (*close)(PieceReader *reader);
};

// For a reader that has `count` items in the type of the piece's column: marks what --null names, and widens them to
// the wanted type. The vector then lasts as long as it did, or until the room is used again.
bool vector_conform(Context *ctx, const Piece *piece, const WantedColumn *wanted, size_t count, Vector *vector,
                    VectorBuffer *room);
