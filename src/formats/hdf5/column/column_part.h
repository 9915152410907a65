// One of the datasets that a column is made of: its values, its offsets or its mask.
#pragma once

#include "formats/hdf5/column/pickled_block.h"

// The open datasets of one piece. The members of a compound, or the items of a matrix, share one stream, so it is
// read once.
typedef struct {
    Arena *arena; // lasts as long as the piece is open
    const InputFile *file;
    const char *path;
    uint64_t stop;   // no row from here on is wanted
    uint64_t share;  // of memory, for each stream
    Stream *streams; // room for all that are needed
    uint32_t count;  // that are open
    ChunkRoom room;
    uint64_t rows;         // of its pickled columns, or NO_LENGTH
    uint64_t pickle_room;  // the memory that they may still take
    PickledBlock *pickles; // a list
} PieceStreams;

// They keep their memory, for the next piece.
void piece_streams_close(PieceStreams *piece);

typedef struct {
    Stream *stream;       // NULL when the column has no such part
    Element element;      // all that is taken from one row
    PickledBlock *pickle; // where its values are objects; else NULL
    Buffer room;          // decoded values
    Buffer converted;     // the same as positions
} ColumnPart;

bool part_open(ColumnPart *part, PieceStreams *piece, const DatasetRef *source, uint64_t stop);
void part_close(ColumnPart *part);
void part_free(ColumnPart *part);

// Whether so few rows are chosen that their neighbours, and the next windows, are unlikely to be needed.
static inline bool is_sparse(const RowChoice *rows) {
    enum { ROWS_FOR_EACH_CHOSEN = 256 };
    return rows->count <= rows->span / ROWS_FOR_EACH_CHOSEN;
}

// Loads from the first chosen row on, and cuts the window to what is at hand. `extra` is how many rows past the last
// one are needed.
bool part_load(const ColumnPart *part, RowChoice *rows, uint32_t extra);

// Loaded rows, as element_decode() gives them.
const void *part_decode(ColumnPart *part, const RowChoice *rows);

// Decoded integers as positions. Negative ones come out past every end.
const uint64_t *part_positions(ColumnPart *part, const void *integers, size_t count);
