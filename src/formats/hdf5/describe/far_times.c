#include "formats/hdf5/describe/far_times.h"

#include "formats/conventions/units.h"
#include "formats/hdf5/column/column_reader.h"

enum { MOST_STREAMS = 3, END_ITEMS = MOST_PROBED_TIMES, LARGEST_CHUNK_BYTES = 1 << 20 };

static bool overflows(ColumnReader *reader, uint64_t first, uint64_t end) {
    const PieceColumn *column = &reader->stored->common;
    while (first < end) {
        RowChoice rows = all_rows(first, (uint32_t)(end - first));
        Vector vector;
        if (!column_reader_load(reader, &rows) || !column_reader_view(reader, &rows, &vector))
            return false;
        if (times_are_far(column, vector, rows.count * type_items(column->type)))
            return true;
        first += rows.count;
    }
    return false;
}

// Every query on the table pays for this, so large chunks are not decoded for it.
static bool ends_overflow(ColumnReader *reader) {
    const Stream *stream = reader->values.stream;
    const uint64_t rows = stream->extents[0];
    const uint64_t head = min_u64(rows, END_ITEMS / type_items(reader->type));
    return !(stream->chunking.filtered && stream->chunking.bytes > LARGEST_CHUNK_BYTES) &&
           (overflows(reader, 0, head) || overflows(reader, max_u64(head, rows - head), rows));
}

static bool is_far(const Description *description, const Hdf5Column *column) {
    const Context *ctx = description->arena->ctx;
    Context trial = {.ranks = 1, .settings = ctx->settings, .budget = ctx->budget};
    Arena arena = {.ctx = &trial};
    Stream streams[MOST_STREAMS] = {0};
    PieceStreams piece = {.arena = &arena,
                          .file = description->file,
                          .path = description->path,
                          .stop = INT64_MAX,
                          .share = END_ITEMS * sizeof(double),
                          .streams = streams};
    ColumnReader reader = {0};
    const bool found =
        column_reader_open(&reader, &piece, column, column->common.type, (NullValues){0}) && ends_overflow(&reader);
    column_reader_free(&reader);
    for (uint32_t i = 0; i < piece.count; i++)
        stream_free(&streams[i]);
    chunk_room_free(&piece.room);
    arena_free(&arena);
    return found;
}

void find_far_times(const Description *description) {
    for (uint32_t i = 0; i < description->count; i++) {
        const Hdf5Column *column = &description->columns[i];
        PieceColumn *common = &description->columns[i].common;
        if (times_may_be_far(common) && !column->values.is_virtual && !column->is_constant) {
            reading_step(description->arena->ctx);
            common->coding.is_far = is_far(description, column);
        }
    }
}
