// One stored column of one piece, as vectors of the table's type.
#pragma once

#include "io/hdf5/stream.h"
#include "io/input/null_rules.h"

// The open datasets of one piece. The members of a compound share one stream, so it is read once.
typedef struct {
    Arena *arena; // lasts as long as the piece is open
    const InputFile *file;
    const char *path;
    uint64_t stop; // no row from here on is wanted
    uint64_t share;
    Stream *streams; // room for all that are needed
    uint32_t count;
    ChunkRoom room;
} PieceStreams;

typedef struct {
    Stream *stream; // NULL when the column has no such part
    Element element;
    Buffer room;
} ColumnPart;

// Start one zeroed. It can be opened again after closing, and then reuses its memory.
typedef struct {
    const PieceColumn *stored;
    Type type;
    ColumnPart values;
    ColumnPart offsets;
    ColumnPart mask;
    Item *null_items;
    uint32_t null_count;
    Buffer nulls;
    Buffer texts;
    Buffer widened;
} ColumnReader;

// The streams that a column opens, at most.
static inline uint32_t column_stream_count(const PieceColumn *stored) {
    return 1U + (stored->offsets.suffix != NULL) + (stored->mask.suffix != NULL);
}

bool column_reader_open(ColumnReader *reader, PieceStreams *piece, const PieceColumn *stored, Type type,
                        NullValues null_values);
void column_reader_close(ColumnReader *reader);
void column_reader_free(ColumnReader *reader);

// Loads data from `row` on, and lowers `rows` to what is at hand, which is at least one.
bool column_reader_load(ColumnReader *reader, uint64_t row, uint32_t *rows);

// Loaded rows, valid until the next call.
bool column_reader_view(ColumnReader *reader, uint64_t row, uint32_t rows, Vector *vector);
