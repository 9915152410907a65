#include "formats/hdf5/column/whole_column.h"

#include "formats/hdf5/column/column_reader.h"

enum { MOST_STREAMS = 3, STREAM_SHARE = 1 << 20 };

static uint64_t stored_rows(const ColumnReader *reader) {
    const Stream *offsets = reader->offsets.stream;
    if (reader->values.pickle)
        return reader->values.pickle->array.rows;
    if (!offsets)
        return reader->values.stream->extents[0];
    return offsets->extents[0] - (reader->stored->offsets.take != TAKE_STARTS && offsets->extents[0] > 0);
}

static bool keep_rows(Context *ctx, TypeKind kind, Vector vector, uint32_t rows, WholeColumn *whole) {
    void *values = buffer_extend(ctx, &whole->values, rows * kind_size(kind));
    void *nulls = buffer_extend(ctx, &whole->nulls, rows);
    if (!values || !nulls)
        return false;
    memcpy(values, vector.values, rows * kind_size(kind));
    if (vector.nulls)
        memcpy(nulls, vector.nulls, rows);
    else
        memset(nulls, 0, rows);
    for (Bytes *text = values; kind == TYPE_STRING && text < (Bytes *)values + rows; text++) {
        char *copy = arena_bytes(&whole->texts, text->size + 1);
        if (!copy)
            return false;
        *(char *)mempcpy(copy, text->data, text->size) = '\0';
        text->data = copy;
    }
    whole->count += rows;
    return true;
}

static bool read_all(ColumnReader *reader, uint64_t most_bytes, WholeColumn *whole) {
    const Stream *stream = reader->values.stream;
    const uint64_t first = whole->count;
    const uint64_t count = first + min_u64(stored_rows(reader), INT64_MAX);
    const uint128 fixed_bytes = (uint128)count * (kind_size(reader->type.kind) + 1);
    while (whole->count < count) {
        if (fixed_bytes + whole->texts.bytes > most_bytes)
            return fail(stream->ctx, STATUS_FAILED,
                        "cannot read %s:%s: its %llu labels need more than the %llu MiB that they may take; for a "
                        "category, raise --memory",
                        stream->file->name, stream->path, (unsigned long long)count,
                        (unsigned long long)(most_bytes / MIB));
        RowChoice rows = all_rows(whole->count - first, (uint32_t)min_u64(BATCH_ROWS, count - whole->count));
        Vector vector;
        if (!column_reader_load(reader, &rows) || !column_reader_view(reader, &rows, &vector) ||
            !keep_rows(stream->ctx, reader->type.kind, vector, rows.count, whole))
            return false;
    }
    return true;
}

bool whole_column_load(Context *ctx, const InputFile *file, const char *path, const Hdf5Column *stored,
                       uint64_t most_bytes, WholeColumn *whole) {
    *whole = (WholeColumn){0};
    return whole_column_extend(ctx, file, path, stored, most_bytes, whole);
}

bool whole_column_extend(Context *ctx, const InputFile *file, const char *path, const Hdf5Column *stored,
                         uint64_t most_bytes, WholeColumn *whole) {
    whole->texts.ctx = ctx;
    if (!stored->values.suffix)
        return true;
    Arena arena = {.ctx = ctx};
    Stream streams[MOST_STREAMS] = {0};
    PieceStreams piece = {.arena = &arena,
                          .file = file,
                          .path = path,
                          .stop = INT64_MAX,
                          .share = STREAM_SHARE,
                          .streams = streams,
                          .rows = NO_LENGTH,
                          .pickle_room = pickle_budget(ctx)};
    ColumnReader reader = {0};
    const bool ok = column_reader_open(&reader, &piece, stored, stored->common.type, (NullValues){0}) &&
                    read_all(&reader, most_bytes, whole);
    column_reader_free(&reader);
    piece_streams_close(&piece);
    for (uint32_t i = 0; i < MOST_STREAMS; i++)
        stream_free(&streams[i]);
    chunk_room_free(&piece.room);
    arena_free(&arena);
    return ok;
}

void whole_column_free(WholeColumn *whole) {
    buffer_free(&whole->values);
    buffer_free(&whole->nulls);
    arena_free(&whole->texts);
    whole->count = 0;
}

ALWAYS_INLINE size_t look_up_sized(const WholeColumn *whole, size_t size, const uint64_t *positions, size_t count,
                                   const void *blank, char *restrict target, uint8_t *restrict nulls) {
    for (size_t i = 0; i < count; i++) {
        if (nulls && nulls[i]) {
            memcpy(target + i * size, blank, size);
            continue;
        }
        if (positions[i] >= whole->count)
            return i;
        memcpy(target + i * size, whole->values.data + positions[i] * size, size);
        if (nulls)
            nulls[i] = (uint8_t)whole->nulls.data[positions[i]];
    }
    return count;
}

size_t whole_column_look_up(const WholeColumn *whole, size_t size, const uint64_t *positions, size_t count,
                            const void *blank, void *target, uint8_t *nulls) {
    switch (size) {
    case sizeof(Bytes): return look_up_sized(whole, sizeof(Bytes), positions, count, blank, target, nulls);
    case sizeof(uint64_t): return look_up_sized(whole, sizeof(uint64_t), positions, count, blank, target, nulls);
    default: return look_up_sized(whole, size, positions, count, blank, target, nulls);
    }
}
