// Reads a range of rows piece by piece. Each column loads its own blocks, and a batch is what all have at hand.
#include "table/scan.h"
#include "expr/filter.h"
#include "formats/hdf5/column/column_reader.h"
#include "formats/memory/table.h"
#include "formats/text/reader.h"
#include "table/pieces.h"

enum {
    SMALLEST_SHARE = 4 << 10,
    BATCH_BYTES = 4 << 20,
};

typedef struct {
    Context *ctx;
    const Projection *projection;
    Sink *sink;
    Arena arena;
    InputFile file;
    PieceStreams piece;
    uint32_t stream_capacity;
    ColumnReader *readers; // one for each column; a hidden one uses only its `texts`
    PieceReader *whole;    // in their place, while the piece is not in an HDF5 file
    ReadRequest request;
    Vector *vectors;
    uint32_t batch_rows;
} Scan;

static const TableColumn *column_at(const Scan *scan, uint32_t i) {
    return &scan->projection->table->columns[scan->projection->columns[i]];
}

static const ColumnFacts *facts_at(const Scan *scan, uint32_t i) {
    return &scan->projection->table->pieces->facts[scan->projection->columns[i]];
}

static bool is_stored(const Scan *scan, uint32_t i) {
    return column_at(scan, i)->role != COLUMN_HIDDEN;
}

static const PieceColumn *stored_at(const Scan *scan, uint32_t piece, uint32_t i) {
    return piece_column(scan->projection->table->pieces, piece, scan->projection->columns[i]);
}

static bool open_file(Scan *scan, const char *name) {
    if (scan->file.id >= 0 && strcmp(scan->file.name, name) == 0)
        return true;
    input_file_close(&scan->file);
    return input_file_open(scan->ctx, name, &scan->file);
}

static bool reserve_streams(Scan *scan, uint32_t piece) {
    uint32_t most = 0;
    uint32_t datasets = 0;
    const char *previous = NULL;
    for (uint32_t i = 0; i < scan->projection->column_count; i++) {
        const PieceColumn *stored = is_stored(scan, i) ? stored_at(scan, piece, i) : NULL;
        if (!stored)
            continue;
        most += column_stream_count(stored);
        if (!previous || strcmp(previous, stored->values.suffix) != 0)
            datasets += column_stream_count(stored);
        previous = stored->values.suffix;
    }
    scan->piece.share = max_u64(SCAN_BYTES / max_u64(datasets, 1), SMALLEST_SHARE);
    if (most <= scan->stream_capacity)
        return true;
    Stream *streams = allocate_zeroed(scan->ctx, most, sizeof(Stream));
    if (!streams)
        return false;
    if (scan->piece.streams)
        memcpy(streams, scan->piece.streams, scan->stream_capacity * sizeof(Stream));
    free(scan->piece.streams);
    scan->piece.streams = streams;
    scan->stream_capacity = most;
    return true;
}

static bool open_hidden(Scan *scan, uint32_t i, const Piece *piece) {
    Buffer *room = &scan->readers[i].texts;
    if (!buffer_reserve(scan->ctx, room, scan->batch_rows * sizeof(Bytes)))
        return false;
    const HiddenKind kind = facts_at(scan, i)->hidden;
    const Bytes text = bytes_of(kind == HIDDEN_FILE ? piece->file : piece->path);
    Bytes *texts = (void *)room->data;
    for (uint32_t row = 0; kind != HIDDEN_ROWID && row < scan->batch_rows; row++)
        texts[row] = text;
    scan->vectors[i] = (Vector){room->data, NULL};
    return true;
}

static bool open_whole(Scan *scan, uint32_t index, uint64_t first) {
    const Piece *piece = &scan->projection->table->pieces->survey.pieces[index];
    const uint32_t count = scan->projection->column_count;
    WantedColumn *columns = ARENA_NEW(&scan->arena, WantedColumn, count);
    if (!columns)
        return false;
    for (uint32_t i = 0; i < count; i++)
        columns[i] = (WantedColumn){is_stored(scan, i) ? stored_at(scan, index, i) : NULL,
                                    column_at(scan, i)->field.type, facts_at(scan, i)->null_values};
    scan->request = (ReadRequest){columns, count, first, scan->batch_rows};
    scan->whole = piece->text ? text_reader_open(scan->ctx, piece->text, &scan->request)
                              : memory_reader_open(piece->memory, &scan->request);
    return scan->whole != NULL;
}

static bool open_piece(Scan *scan, uint32_t index, uint64_t first, uint64_t stop) {
    const Piece *piece = &scan->projection->table->pieces->survey.pieces[index];
    scan->piece.path = piece->path;
    scan->piece.stop = stop;
    const bool is_whole = piece->text || piece->memory;
    if (is_whole)
        input_file_close(&scan->file);
    bool ok = is_whole || reserve_streams(scan, index);
    for (uint32_t i = 0; ok && i < scan->projection->column_count; i++) {
        if (!is_stored(scan, i))
            ok = open_hidden(scan, i, piece);
        else if (is_whole)
            ok = scan->whole || open_whole(scan, index, first);
        else
            ok = open_file(scan, piece->file) &&
                 column_reader_open(&scan->readers[i], &scan->piece, stored_at(scan, index, i),
                                    column_at(scan, i)->field.type, facts_at(scan, i)->null_values);
    }
    return ok;
}

static void close_piece(Scan *scan) {
    if (scan->whole)
        scan->whole->close(scan->whole);
    scan->whole = NULL;
    for (uint32_t i = 0; i < scan->projection->column_count; i++)
        column_reader_close(&scan->readers[i]);
    for (; scan->piece.count > 0; scan->piece.count--)
        stream_close(&scan->piece.streams[scan->piece.count - 1]);
    heap_cache_clear(&scan->piece.room.heap);
    arena_reset(&scan->arena);
}

// Reads up to `rows` rows from `row` of the open piece, which starts at `start` in the table.
static bool read_batch(Scan *scan, uint64_t start, uint64_t row, uint32_t *rows) {
    const uint32_t count = scan->projection->column_count;
    if (scan->whole && !scan->whole->next(scan->whole, rows, scan->vectors))
        return false;
    for (uint32_t i = 0; !scan->whole && i < count; i++)
        if (is_stored(scan, i) && !column_reader_load(&scan->readers[i], row, rows))
            return false;
    for (uint32_t i = 0; i < count; i++) {
        if (is_stored(scan, i)) {
            if (!scan->whole && !column_reader_view(&scan->readers[i], row, *rows, &scan->vectors[i]))
                return false;
        } else if (facts_at(scan, i)->hidden == HIDDEN_ROWID) {
            uint64_t *ids = (void *)scan->readers[i].texts.data;
            for (uint32_t r = 0, end = *rows; r < end; r++)
                ids[r] = start + row + r;
        }
    }
    return true;
}

static void resume_reading(const Scan *scan) {
    reading_begin(scan->ctx, scan->whole ? NULL : scan->file.name, scan->file.stamp.size);
}

static bool scan_piece(Scan *scan, uint32_t index, uint64_t first, uint64_t end) {
    const uint64_t start = scan->projection->pieces->starts[index];
    const Piece *piece = &scan->projection->table->pieces->survey.pieces[index];
    resume_reading(scan);
    bool ok = open_piece(scan, index, first - start, end - start);
    for (uint64_t row = first - start; ok && row < end - start;) {
        Batch batch = {scan->vectors, (uint32_t)min_u64(scan->batch_rows, end - start - row)};
        ok = read_batch(scan, start, row, &batch.rows);
        reading_end(scan->ctx);
        ok = ok && scan->sink->push(scan->sink, &batch);
        resume_reading(scan);
        row += batch.rows;
    }
    close_piece(scan);
    // A sink that has enough stops the scan without a failure, and its rows count too.
    const bool from_hdf5 = !failed(scan->ctx) && scan->file.id >= 0 && strcmp(scan->file.name, piece->file) == 0;
    return (!from_hdf5 || input_file_check_unchanged(&scan->file, piece->stamp)) && ok;
}

static uint32_t rows_in_batch(const Scan *scan) {
    uint64_t row_bytes = 1;
    for (uint32_t i = 0; i < scan->projection->column_count; i++)
        row_bytes += type_size(column_at(scan, i)->field.type);
    return (uint32_t)clamp_u64(next_power_of_two(BATCH_BYTES / row_bytes + 1) / 2, 1, BATCH_ROWS);
}

static void free_scan(Scan *scan) {
    for (uint32_t i = 0; scan->readers && i < scan->projection->column_count; i++)
        column_reader_free(&scan->readers[i]);
    for (uint32_t i = 0; i < scan->stream_capacity; i++)
        stream_free(&scan->piece.streams[i]);
    chunk_room_free(&scan->piece.room);
    input_file_close(&scan->file);
    arena_free(&scan->arena);
    free(scan->piece.streams);
    free(scan->readers);
    free(scan->vectors);
}

bool projection_scan(Context *ctx, const Projection *projection, uint64_t first, uint64_t end, Sink *sink) {
    Scan scan = {.ctx = ctx,
                 .projection = projection,
                 .sink = sink,
                 .arena = {.ctx = ctx},
                 .file = {.id = H5I_INVALID_HID},
                 .readers = allocate_zeroed(ctx, projection->column_count, sizeof(ColumnReader)),
                 .vectors = allocate_zeroed(ctx, projection->column_count, sizeof(Vector))};
    scan.piece = (PieceStreams){.arena = &scan.arena, .file = &scan.file};
    scan.batch_rows = rows_in_batch(&scan);
    const uint64_t *starts = projection->pieces->starts;
    bool ok = scan.readers && scan.vectors;
    for (uint32_t p = 0; ok && p < projection->table->pieces->survey.piece_count && starts[p] < end; p++)
        if (max_u64(first, starts[p]) < min_u64(end, starts[p + 1]))
            ok = scan_piece(&scan, p, max_u64(first, starts[p]), min_u64(end, starts[p + 1]));
    free_scan(&scan);
    return ok;
}

typedef struct {
    Sink sink;
    Context *ctx;
    Sink *next;
} ScanSink;

static bool pass_scanned(Sink *sink, const Batch *batch) {
    ScanSink *scan = (ScanSink *)sink;
    const Phase phase = meter_enter(scan->ctx, PHASE_MAP);
    const bool going = scan->next->push(scan->next, batch) && progress_advance(scan->ctx, batch->rows);
    meter_enter(scan->ctx, phase);
    return going;
}

bool table_scan(Context *ctx, const ScanSpec *spec, uint64_t first, uint64_t end, Sink *sink) {
    FilterSink filter = {0};
    ScanSink scan = {{pass_scanned}, ctx, spec->filter ? &filter.sink : sink};
    const Phase phase = meter_enter(ctx, PHASE_READ);
    const bool done =
        (!spec->filter || filter_sink_init(ctx, &filter, spec->columns, &spec->filter, spec->output, sink)) &&
        projection_scan(ctx, spec->projection, first, end, &scan.sink);
    meter_enter(ctx, phase);
    filter_sink_free(&filter);
    return done;
}
