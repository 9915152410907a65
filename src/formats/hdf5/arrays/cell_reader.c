// The file is the context's reading only during a call, as in column/reader.c.
#include "formats/hdf5/arrays/arrays.h"

#include "formats/hdf5/column/column_reader.h"

#include <stdlib.h>

typedef struct {
    CellReader base;
    Arena arena;
    InputFile file;
    FileStamp stamp; // that the file must still have
    Stream stream;
    PieceStreams piece;
    ColumnReader column;
    uint64_t characters; // along the last axis, where they make one cell; else 0
} Hdf5Cells;

static bool fetch(CellReader *base, const Box *box, char *target) {
    Hdf5Cells *cells = (Hdf5Cells *)base;
    Box stored = *box;
    if (cells->characters) {
        stored.corner[stored.rank] = 0;
        stored.counts[stored.rank++] = cells->characters;
    }
    const bool ok = stream_read_box(&cells->stream, &stored, target);
    reading_end(cells->arena.ctx);
    return ok;
}

static bool decode(CellReader *base, const char *stored, const RowChoice *rows, Vector *vector) {
    const Records records = {stored, base->cell_bytes, rows->count, rows->offsets};
    return column_reader_decode(&((Hdf5Cells *)base)->column, records, rows, vector);
}

static bool finish(CellReader *base) {
    const Hdf5Cells *cells = (Hdf5Cells *)base;
    return input_file_check_unchanged(&cells->file, cells->stamp);
}

static void close_cells(CellReader *base) {
    Hdf5Cells *cells = (Hdf5Cells *)base;
    column_reader_free(&cells->column);
    piece_streams_close(&cells->piece);
    stream_free(&cells->stream);
    chunk_room_free(&cells->piece.room);
    input_file_close(&cells->file);
    arena_free(&cells->arena);
    free(cells);
}

CellReader *hdf5_cells_open(Context *ctx, const ReadRequest *request) {
    const WantedColumn *wanted = request->columns;
    const Hdf5Column *stored = (const Hdf5Column *)wanted->stored;
    Hdf5Cells *cells = allocate(ctx, 1, sizeof *cells);
    if (!cells)
        return NULL;
    *cells = (Hdf5Cells){.base = {0, fetch, decode, finish, close_cells},
                         .arena.ctx = ctx,
                         .stamp = request->piece->stamp,
                         .piece = {.arena = &cells->arena,
                                   .file = &cells->file,
                                   .path = request->piece->path,
                                   .stop = UINT64_MAX,
                                   .share = SCAN_BYTES,
                                   .streams = &cells->stream},
                         .characters = stored->values.take == TAKE_CHARACTERS ? stored->values.items : 0};
    const bool ok = input_file_open(ctx, request->piece->file, &cells->file) && finish(&cells->base) &&
                    column_reader_open(&cells->column, &cells->piece, stored, wanted->type, wanted->null_values);
    cells->base.cell_bytes = cells->stream.record_bytes * max_u64(cells->characters, 1);
    reading_end(ctx);
    if (ok)
        return &cells->base;
    close_cells(&cells->base);
    return NULL;
}
