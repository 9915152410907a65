// Each column loads its own blocks, when a row of them is first chosen, and a window is what all have at hand.
//
// The file is the context's reading only during a call, so the time that the rest of the query takes is never put down
// to HDF5. It is checked against the piece's stamp after its rows were read, which also covers a change between them.
#include "formats/hdf5/column/reader.h"

#include "formats/hdf5/column/column_reader.h"

#include <assert.h>

enum { SMALLEST_SHARE = 4 << 10 };

typedef struct {
    PieceReader base;
    Context *ctx;
    Arena arena;     // for the open piece
    InputFile file;  // stays open from one of its pieces to the next
    FileStamp stamp; // that the file must still have
    PieceStreams piece;
    uint32_t stream_capacity; // of `piece.streams`, which keep their memory between pieces
    uint32_t count;
    ColumnReader columns[]; // for each wanted one
} Hdf5Reader;

static void resume_reading(const Hdf5Reader *reader) {
    reading_begin(reader->ctx, reader->file.name, reader->file.stamp.size);
}

static bool pause_reading(const Hdf5Reader *reader, bool outcome) {
    reading_end(reader->ctx);
    return outcome;
}

static bool open_file(Hdf5Reader *reader, const char *name) {
    if (reader->file.id >= 0 && strcmp(reader->file.name, name) == 0)
        return true;
    input_file_close(&reader->file);
    return input_file_open(reader->ctx, name, &reader->file);
}

static bool reserve_streams(Hdf5Reader *reader, const ReadRequest *request) {
    uint32_t most = 0;
    uint32_t datasets = 0;
    const char *previous = NULL;
    for (uint32_t i = 0; i < request->count; i++) {
        const Hdf5Column *stored = (const Hdf5Column *)request->columns[i].stored;
        if (!stored)
            continue;
        most += column_stream_count(stored);
        if (!previous || strcmp(previous, stored->values.suffix) != 0)
            datasets += column_stream_count(stored);
        previous = stored->values.suffix;
    }
    reader->piece.share = max_u64(SCAN_BYTES / max_u64(datasets, 1), SMALLEST_SHARE);
    if (most <= reader->stream_capacity)
        return true;
    Stream *streams = allocate_zeroed(reader->ctx, most, sizeof(Stream));
    if (!streams)
        return false;
    if (reader->piece.streams)
        memcpy(streams, reader->piece.streams, reader->stream_capacity * sizeof(Stream));
    free(reader->piece.streams);
    reader->piece.streams = streams;
    reader->stream_capacity = most;
    return true;
}

static bool open_piece(PieceReader *base, const ReadRequest *request) {
    Hdf5Reader *reader = (Hdf5Reader *)base;
    assert(request->count == reader->count && reader->piece.count == 0);
    reader->stamp = request->piece->stamp;
    reader->piece.path = request->piece->path;
    reader->piece.stop = request->end_row;
    reader->piece.rows = request->piece->lengths[0]; // all columns of a piece with pickles are equally long
    reader->piece.pickle_room = pickle_budget(reader->ctx);
    resume_reading(reader);
    bool ok = reserve_streams(reader, request) && open_file(reader, request->piece->file);
    for (uint32_t i = 0; ok && i < request->count; i++) {
        const WantedColumn *wanted = &request->columns[i];
        ok = !wanted->stored ||
             column_reader_open(&reader->columns[i], &reader->piece, (const Hdf5Column *)wanted->stored, wanted->type,
                                wanted->null_values);
    }
    return pause_reading(reader, ok);
}

static bool load_column(PieceReader *base, uint32_t column, RowChoice *rows) {
    Hdf5Reader *reader = (Hdf5Reader *)base;
    resume_reading(reader);
    return pause_reading(reader, column_reader_load(&reader->columns[column], rows));
}

static bool read_column(PieceReader *base, uint32_t column, const RowChoice *rows, Vector *vector) {
    Hdf5Reader *reader = (Hdf5Reader *)base;
    resume_reading(reader);
    return pause_reading(reader, column_reader_view(&reader->columns[column], rows, vector));
}

static bool finish_piece(PieceReader *base) {
    Hdf5Reader *reader = (Hdf5Reader *)base;
    resume_reading(reader);
    for (uint32_t i = 0; i < reader->count; i++)
        column_reader_close(&reader->columns[i]);
    piece_streams_close(&reader->piece);
    arena_reset(&reader->arena);
    return pause_reading(reader, !failed(reader->ctx) && input_file_check_unchanged(&reader->file, reader->stamp));
}

static void close_reader(PieceReader *base) {
    Hdf5Reader *reader = (Hdf5Reader *)base;
    resume_reading(reader);
    for (uint32_t i = 0; i < reader->count; i++)
        column_reader_free(&reader->columns[i]);
    piece_streams_close(&reader->piece);
    for (uint32_t i = 0; i < reader->stream_capacity; i++)
        stream_free(&reader->piece.streams[i]);
    chunk_room_free(&reader->piece.room);
    input_file_close(&reader->file);
    reading_end(reader->ctx);
    arena_free(&reader->arena);
    free(reader->piece.streams);
    free(reader);
}

PieceReader *hdf5_reader_open(Context *ctx, const ReadRequest *request) {
    Hdf5Reader *reader = allocate_zeroed(ctx, 1, sizeof *reader + request->count * sizeof(ColumnReader));
    if (!reader)
        return NULL;
    *reader = (Hdf5Reader){.base = {.load = load_column,
                                    .read = read_column,
                                    .finish = finish_piece,
                                    .reopen = open_piece,
                                    .close = close_reader},
                           .ctx = ctx,
                           .arena.ctx = ctx,
                           .file.id = H5I_INVALID_HID,
                           .piece = {.arena = &reader->arena, .file = &reader->file},
                           .count = request->count};
    if (open_piece(&reader->base, request))
        return &reader->base;
    close_reader(&reader->base);
    return NULL;
}
