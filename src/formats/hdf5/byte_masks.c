#include "formats/hdf5/byte_masks.h"

#include "formats/hdf5/result/format.h"
#include "shuffle/comm.h"
#include "table/pieces.h"

static uint32_t position_of(const Shape *shape, Bytes name) {
    uint32_t position = 0;
    while (position < shape->count && bytes_compare(bytes_of(shape->columns[position].name), name) != 0)
        position++;
    return position;
}

// The pieces that have the marked column, with that column alone. `positions` are its places in the shapes.
static const Table *table_of_mask(Arena *arena, const Survey *survey, const uint32_t *positions) {
    Survey part = {.shapes = ARENA_NEW(arena, Shape, survey->shape_count),
                   .shape_count = survey->shape_count,
                   .pieces = ARENA_NEW(arena, Piece, survey->piece_count)};
    if (!part.shapes || !part.pieces)
        return NULL;
    for (uint32_t s = 0; s < survey->shape_count; s++)
        if (positions[s] != NO_POSITION)
            part.shapes[s] = (Shape){.columns = &survey->shapes[s].columns[positions[s]], .count = 1};
    for (uint32_t p = 0; p < survey->piece_count; p++) {
        Piece piece = survey->pieces[p];
        if (piece.text || positions[piece.shape] == NO_POSITION)
            continue;
        piece.lengths += positions[piece.shape];
        part.pieces[part.piece_count++] = piece;
    }
    return table_assemble(arena, "", &part, &(ReadOptions){0});
}

typedef struct {
    Sink sink;
    Context *ctx;
    Type type; // pieces of int8 and uint8 together give int16
    uint64_t has_flags;
} FlagSearch;

static bool search_batch(Sink *sink, const Batch *batch) {
    FlagSearch *search = (FlagSearch *)sink;
    const void *values = batch->columns[0].values;
    const size_t count = batch->rows * type_items(search->type);
    unsigned bits = 0;
    for (size_t i = 0; search->type.kind != TYPE_INT16 && i < count; i++)
        bits |= ((const uint8_t *)values)[i];
    for (size_t i = 0; search->type.kind == TYPE_INT16 && i < count; i++)
        bits |= ((const uint16_t *)values)[i];
    search->has_flags = bits > 1;
    return !search->has_flags && progress_advance(search->ctx, 0);
}

static bool find_flags(Arena *arena, const Survey *survey, const uint32_t *positions, bool alone, bool *has_flags) {
    Context *ctx = arena->ctx;
    const Table *table = table_of_mask(arena, survey, positions);
    if (!table)
        return false;
    FlagSearch search = {{search_batch}, ctx, table->columns[0].field.type, 0};
    // Where its pieces do not fit together, neither do those of the column that it would mask.
    const Projection *projection = table->columns[0].problem ? NULL : table_project(arena, table, &(uint32_t){0}, 1);
    const uint32_t rank = alone ? 0 : ctx->rank;
    const uint32_t ranks = alone ? 1 : ctx->ranks;
    if (projection)
        (void)projection_scan(ctx, projection, share_start(projection->rows, rank, ranks),
                              share_start(projection->rows, rank + 1, ranks), &search.sink);
    const bool ok = alone ? !failed(ctx) : comm_max(ctx, &search.has_flags, 1);
    *has_flags = search.has_flags;
    return ok;
}

static void turn_into_masks(Survey *survey, const uint32_t *positions, Bytes stem) {
    for (Piece *piece = survey->pieces; piece < survey->pieces + survey->piece_count; piece++) {
        const uint32_t at = piece->text ? NO_POSITION : positions[piece->shape];
        uint64_t *lengths = (uint64_t *)piece->lengths;
        if (at != NO_POSITION)
            memmove(lengths + at, lengths + at + 1, (survey->shapes[piece->shape].count - at - 1) * sizeof *lengths);
    }
    for (uint32_t s = 0; s < survey->shape_count; s++) {
        Shape *shape = &survey->shapes[s];
        const uint32_t at = positions[s];
        if (at == NO_POSITION)
            continue;
        shape->columns[position_of(shape, stem)].mask = shape->columns[at].values;
        memmove(shape->columns + at, shape->columns + at + 1, (--shape->count - at) * sizeof *shape->columns);
    }
}

static bool settle(Arena *arena, Survey *survey, Bytes name, bool alone) {
    uint32_t *positions = ARENA_NEW(arena, uint32_t, survey->shape_count);
    if (!positions)
        return false;
    for (uint32_t s = 0; s < survey->shape_count; s++) {
        Shape *shape = &survey->shapes[s];
        uint32_t at = 0;
        while (at < shape->count &&
               !(shape->columns[at].may_be_mask && strcmp(shape->columns[at].name, name.data) == 0))
            at++;
        positions[s] = at < shape->count ? at : NO_POSITION;
        if (positions[s] != NO_POSITION)
            shape->columns[at].may_be_mask = false;
    }
    bool has_flags = false;
    if (!find_flags(arena, survey, positions, alone, &has_flags))
        return false;
    if (!has_flags)
        turn_into_masks(survey, positions, (Bytes){name.data, name.size - strlen(RESULT_MASK_SUFFIX)});
    return true;
}

bool byte_masks_settle(Arena *arena, Survey *survey, bool alone) {
    Arena scratch = {.ctx = arena->ctx};
    bool ok = true;
    for (const Shape *shape = survey->shapes; ok && shape < survey->shapes + survey->shape_count; shape++)
        for (uint32_t i = shape->count; ok && i > 0; i--) {
            const PieceColumn *column = &shape->columns[i - 1];
            ok = !column->may_be_mask || settle(&scratch, survey, bytes_of(column->name), alone);
            arena_reset(&scratch);
        }
    arena_free(&scratch);
    return ok;
}
