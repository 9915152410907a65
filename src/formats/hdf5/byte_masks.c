// For each marked name, the pieces that have it are scanned as a table of that one column, until a byte above 1 shows
// that it holds flags. The answer is one for the whole table, so that no column is a mask in only some of its pieces.
#include "formats/hdf5/byte_masks.h"

#include "formats/hdf5/column/column.h"
#include "formats/hdf5/format.h"
#include "formats/hdf5/result/format.h"
#include "shuffle/comm.h"
#include "table/pieces.h"
#include "table/scan.h"

static Hdf5Column *column_at(const PieceSchema *schema, uint32_t position) {
    return (Hdf5Column *)schema_column(schema, position);
}

static uint32_t position_of(const PieceSchema *schema, Bytes name) {
    uint32_t position = 0;
    while (position < schema->count && bytes_compare(bytes_of(schema_column(schema, position)->name), name) != 0)
        position++;
    return position;
}

// Of the marked column in a piece, given its `positions` in the schemas.
static uint32_t position_in(const Piece *piece, const uint32_t *positions) {
    return piece->schema == NO_SCHEMA ? NO_POSITION : positions[piece->schema];
}

// The pieces that have the marked column, with that column alone. `positions` are its places in the schemas.
static const Table *table_of_mask(Arena *arena, const Survey *survey, const uint32_t *positions) {
    Survey part = {.schemas = ARENA_NEW(arena, PieceSchema, survey->schema_count),
                   .schema_count = survey->schema_count,
                   .pieces = ARENA_NEW(arena, Piece, survey->piece_count)};
    if (!part.schemas || !part.pieces)
        return NULL;
    for (uint32_t s = 0; s < survey->schema_count; s++)
        if (positions[s] != NO_POSITION)
            part.schemas[s] = (PieceSchema){
                .format = &hdf5_input_format, .columns = column_at(&survey->schemas[s], positions[s]), .count = 1};
    for (uint32_t p = 0; p < survey->piece_count; p++) {
        Piece piece = survey->pieces[p];
        if (position_in(&piece, positions) == NO_POSITION)
            continue;
        piece.lengths += positions[piece.schema];
        part.pieces[part.piece_count++] = piece;
    }
    return table_assemble(arena, "", &part, &(ReadOptions){0});
}

typedef struct {
    Sink sink;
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
    return !search->has_flags;
}

static bool find_flags(Arena *arena, const Survey *survey, const uint32_t *positions, bool *has_flags) {
    Context *ctx = arena->ctx;
    const Table *table = table_of_mask(arena, survey, positions);
    if (!table)
        return false;
    FlagSearch search = {{search_batch}, table->columns[0].field.type, 0};
    // Where its pieces do not fit together, neither do those of the column that it would mask.
    const Projection *projection = table->columns[0].problem ? NULL : table_project(arena, table, &(uint32_t){0}, 1);
    const Schema columns = {&table->columns[0].field, 1};
    if (projection)
        (void)table_scan(ctx, &(ScanSpec){projection, &columns, .output = &columns},
                         share_start(projection->rows, ctx->rank, ctx->ranks),
                         share_start(projection->rows, ctx->rank + 1, ctx->ranks), &search.sink);
    const bool ok = comm_max(ctx, &search.has_flags, 1);
    *has_flags = search.has_flags;
    return ok;
}

static void turn_into_masks(Survey *survey, const uint32_t *positions, Bytes stem) {
    for (Piece *piece = survey->pieces; piece < survey->pieces + survey->piece_count; piece++) {
        const uint32_t at = position_in(piece, positions);
        uint64_t *lengths = (uint64_t *)piece->lengths;
        if (at != NO_POSITION)
            memmove(lengths + at, lengths + at + 1, (survey->schemas[piece->schema].count - at - 1) * sizeof *lengths);
    }
    for (uint32_t s = 0; s < survey->schema_count; s++) {
        PieceSchema *schema = &survey->schemas[s];
        const uint32_t at = positions[s];
        if (at == NO_POSITION)
            continue;
        Hdf5Column *masked = column_at(schema, position_of(schema, stem));
        Hdf5Column *mask = column_at(schema, at);
        masked->mask = mask->values;
        masked->common.nullable = true;
        memmove(mask, mask + 1, (--schema->count - at) * sizeof *mask);
    }
}

static bool settle(Arena *arena, Survey *survey, Bytes name) {
    uint32_t *positions = ARENA_NEW(arena, uint32_t, survey->schema_count);
    if (!positions)
        return false;
    for (uint32_t s = 0; s < survey->schema_count; s++) {
        PieceSchema *schema = &survey->schemas[s];
        uint32_t at = schema->format == &hdf5_input_format ? 0 : schema->count;
        while (at < schema->count &&
               !(column_at(schema, at)->may_be_mask && strcmp(schema_column(schema, at)->name, name.data) == 0))
            at++;
        positions[s] = at < schema->count ? at : NO_POSITION;
        if (positions[s] != NO_POSITION)
            column_at(schema, at)->may_be_mask = false;
    }
    bool has_flags = false;
    if (!find_flags(arena, survey, positions, &has_flags))
        return false;
    if (!has_flags)
        turn_into_masks(survey, positions, (Bytes){name.data, name.size - strlen(RESULT_MASK_SUFFIX)});
    return true;
}

bool byte_masks_settle(Arena *arena, const ReadOptions *options, Survey *survey) {
    (void)options;
    Arena scratch = {.ctx = arena->ctx};
    bool ok = true;
    for (const PieceSchema *schema = survey->schemas; ok && schema < survey->schemas + survey->schema_count; schema++)
        for (uint32_t i = schema->format == &hdf5_input_format ? schema->count : 0; ok && i > 0; i--) {
            const Hdf5Column *column = column_at(schema, i - 1);
            ok = !column->may_be_mask || settle(&scratch, survey, bytes_of(column->common.name));
            arena_reset(&scratch);
        }
    arena_free(&scratch);
    return ok;
}
