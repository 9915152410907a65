#include "table/grid/coordinates.h"

// An axis of up to this length is read once.
enum { HELD_AT_ONCE = 1 << 16 };

void coordinates_open(Context *ctx, Coordinates *coordinates, const Piece *piece, const WantedColumn *wanted) {
    const Grid *grid = piece->detail;
    coordinates->ctx = coordinates->text.ctx = ctx;
    coordinates->axis = ((const GridColumn *)wanted->stored)->array;
    coordinates->extent = grid->extents[coordinates->axis];
    coordinates->is_index = !grid->arrays[coordinates->axis].path;
    coordinates->first = coordinates->end = coordinates->uniform_rows = 0;
    array_request_init(&coordinates->source, piece, wanted, BATCH_ROWS);
}

void coordinates_free(Coordinates *coordinates) {
    vector_buffer_free(&coordinates->held_room);
    vector_buffer_free(&coordinates->spread);
    vector_buffer_free(&coordinates->chosen);
    arena_free(&coordinates->text);
}

static bool keep(Coordinates *coordinates, const RowChoice *rows, Vector vector) {
    const Type type = coordinates->source.wanted.type;
    const uint64_t at = rows->start - coordinates->first;
    Bytes *texts =
        memcpy(coordinates->held_room.values.data + at * type_size(type), vector.values, rows->count * type_size(type));
    for (uint32_t i = 0; type.kind == TYPE_STRING && i < rows->count; i++)
        if (!(texts[i].data = arena_copy(&coordinates->text, texts[i].data, texts[i].size)))
            return false;
    if (vector.nulls)
        memcpy(coordinates->held_room.nulls.data + at, vector.nulls, rows->count);
    return true;
}

static bool read_stored(Coordinates *coordinates, uint64_t end) {
    ReadRequest *request = &coordinates->source.request;
    request->first_row = coordinates->first;
    request->end_row = end;
    PieceReader *reader = request->piece->format->open_reader(coordinates->ctx, request);
    bool ok = reader != NULL;
    for (uint64_t row = request->first_row; ok && row < end;) {
        RowChoice rows = all_rows(row, (uint32_t)min_u64(BATCH_ROWS, end - row));
        Vector vector;
        ok = reader->load(reader, 0, &rows) && reader->read(reader, 0, &rows, &vector) &&
             keep(coordinates, &rows, vector);
        row += rows.span;
    }
    ok = ok && reader->finish(reader);
    if (reader)
        reader->close(reader);
    return ok;
}

static bool count_indices(Coordinates *coordinates) {
    const ArrayRequest *source = &coordinates->source;
    int64_t indices[BATCH_ROWS];
    bool ok = true;
    for (uint64_t row = coordinates->first; ok && row < coordinates->end; row += BATCH_ROWS) {
        const RowChoice rows = all_rows(row, (uint32_t)min_u64(BATCH_ROWS, coordinates->end - row));
        for (uint32_t i = 0; i < rows.count; i++)
            indices[i] = (int64_t)(row + i);
        Vector vector = {indices, NULL};
        ok = vector_conform(coordinates->ctx, &source->piece, &source->wanted, rows.count, &vector,
                            &coordinates->chosen) &&
             keep(coordinates, &rows, vector);
    }
    return ok;
}

static bool hold(Coordinates *coordinates, uint64_t first, uint64_t end) {
    const Type type = coordinates->source.wanted.type;
    VectorBuffer *room = &coordinates->held_room;
    coordinates->first = coordinates->extent <= HELD_AT_ONCE ? 0 : first;
    coordinates->end = clamp_u64(coordinates->first + HELD_AT_ONCE, end, coordinates->extent);
    coordinates->uniform_rows = 0;
    const uint64_t count = coordinates->end - coordinates->first;
    const uint64_t stored =
        clamp_u64(*coordinates->source.piece.lengths, coordinates->first, coordinates->end) - coordinates->first;
    arena_reset(&coordinates->text);
    if (!vector_buffer_reserve(coordinates->ctx, room, type, count))
        return false;
    const Bytes blank = type.kind == TYPE_STRING ? bytes_of("") : (Bytes){0};
    vector_fill(room->values.data + stored * type_size(type), &blank, type_size(type), count - stored);
    memset(room->nulls.data, 0, stored);
    memset(room->nulls.data + stored, 1, count - stored);
    if (stored > 0 &&
        !(coordinates->is_index ? count_indices(coordinates) : read_stored(coordinates, coordinates->first + stored)))
        return false;
    coordinates->held =
        (Vector){room->values.data, memchr(room->nulls.data, 1, count) ? (const uint8_t *)room->nulls.data : NULL};
    return true;
}

bool coordinates_view(Coordinates *coordinates, uint64_t first, uint64_t end, Vector *vector) {
    if ((first < coordinates->first || end > coordinates->end) && !hold(coordinates, first, end))
        return false;
    *vector = vector_slice(coordinates->held, coordinates->source.wanted.type, first - coordinates->first);
    return true;
}

// The rows of a tile from `offset` on go round `count` values, and stay with each for `stride` rows.
typedef struct {
    uint64_t offset;
    uint64_t stride;
    uint64_t count;
    uint64_t rows;
} Cycle;

static void spread(const char *values, size_t size, Cycle cycle, char *target) {
    const uint64_t period = cycle.stride * cycle.count;
    const uint64_t rows = min_u64(cycle.rows, period);
    uint64_t index = cycle.offset / cycle.stride % cycle.count;
    uint64_t done = 0;
    for (uint64_t run = 0, passed = cycle.offset % cycle.stride; done < rows; done += run, passed = 0) {
        run = min_u64(rows - done, cycle.stride == 1 ? cycle.count - index : cycle.stride - passed);
        if (cycle.stride == 1)
            memcpy(target + done * size, values + index * size, run * size);
        else
            vector_fill(target + done * size, values + index * size, size, run);
        index = cycle.stride == 1 || index + 1 == cycle.count ? 0 : index + 1;
    }
    for (; done < cycle.rows; done *= 2)
        memcpy(target + done * size, target, min_u64(done, cycle.rows - done) * size);
}

bool coordinates_read(Coordinates *coordinates, const Tile *tile, const RowChoice *rows, Vector *vector) {
    const Type type = coordinates->source.wanted.type;
    const uint64_t corner = tile->box.corner[coordinates->axis];
    const Cycle cycle = {rows->start - tile->first_row, tile->strides[coordinates->axis],
                         tile->box.counts[coordinates->axis], rows->span};
    VectorBuffer *room = &coordinates->spread;
    Vector values;
    if (!coordinates_view(coordinates, corner, corner + cycle.count, &values) ||
        !vector_buffer_reserve(coordinates->ctx, room, type, BATCH_ROWS))
        return false;
    const bool is_uniform = cycle.count == 1 || cycle.offset % cycle.stride + cycle.rows <= cycle.stride;
    const uint64_t first = corner + cycle.offset / cycle.stride % cycle.count;
    if (!is_uniform || first != coordinates->uniform || rows->span > coordinates->uniform_rows) {
        spread(values.values, type_size(type), cycle, room->values.data);
        if (values.nulls)
            spread((const char *)values.nulls, 1, cycle, room->nulls.data);
        coordinates->uniform = first;
        coordinates->uniform_rows = is_uniform ? rows->span : 0;
    }
    *vector = (Vector){room->values.data, values.nulls ? (const uint8_t *)room->nulls.data : NULL};
    return is_uniform || !rows->offsets ||
           vector_gather(coordinates->ctx, *vector, type, rows->offsets, rows->count, &coordinates->chosen, vector);
}
