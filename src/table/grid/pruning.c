// A term of the filter that has only one dimension's column is evaluated once for each coordinate, not for each cell. A
// tile is left out if some axis has no coordinate within it that all its terms keep.
//
// The scan still evaluates the whole filter. So a term that fails here is just not used: whether that is an error
// depends on the other terms.
#include "expr/evaluator.h"
#include "table/grid/axis.h"
#include "table/pieces.h"

typedef struct {
    Arena arena;
    const ScanSpec *spec;
    uint32_t piece;
    const Grid *grid;
    const Expr **terms;
    uint32_t *positions; // for each term, that of its only column
    uint32_t term_count;
    uint8_t *live[MOST_AXES]; // for each tile along the axis; NULL where all are
    Buffer *ranges;
} Pruner;

static bool list_terms(Pruner *pruner) {
    const Expr *const *filter = &pruner->spec->filter;
    const bool is_cut = (*filter)->kind == EXPR_CALL && (*filter)->op == OP_AND;
    pruner->term_count = is_cut ? (*filter)->operand_count : 1;
    pruner->terms = arena_copy(&pruner->arena, (const void *)(is_cut ? (*filter)->operands : filter),
                               pruner->term_count * sizeof(const Expr *));
    pruner->positions = ARENA_NEW(&pruner->arena, uint32_t, pruner->term_count);
    bool ok = pruner->terms && pruner->positions;
    for (uint32_t i = 0; ok && i < pruner->term_count; i++)
        ok = find_only_column(pruner->arena.ctx, pruner->spec, pruner->terms[i], &pruner->positions[i]);
    return ok;
}

// NULL where the column has none.
static const Expr *terms_of_column(Pruner *pruner, uint32_t position) {
    const Expr **own = ARENA_NEW(&pruner->arena, const Expr *, pruner->term_count);
    uint32_t count = 0;
    for (uint32_t i = 0; own && i < pruner->term_count; i++)
        if (pruner->positions[i] == position)
            own[count++] = pruner->terms[i];
    return count == 0 ? NULL : count == 1 ? own[0] : expr_call(&pruner->arena, OP_AND, own, count);
}

typedef struct {
    Sink sink;
    Evaluator *evaluator;
    uint64_t index; // of the next coordinate
    uint64_t tile;
    uint8_t *live;
} TileMarker;

static bool mark_live_tiles(Sink *sink, const Batch *batch) {
    TileMarker *marker = (TileMarker *)sink;
    uint32_t selected[BATCH_ROWS];
    uint32_t count = 0;
    const bool ok = evaluator_select(marker->evaluator, batch, selected, &count);
    for (uint32_t i = 0; ok && i < count; i++)
        marker->live[(marker->index + selected[i]) / marker->tile] = 1;
    marker->index += batch->rows;
    return ok;
}

static bool try_column(Pruner *pruner, uint32_t position) {
    Context *ctx = pruner->arena.ctx;
    const Grid *grid = pruner->grid;
    const uint32_t axis = axis_of_column(pruner->spec, pruner->piece, position);
    // With one axis, the scan does no more work than this, and does it on all ranks.
    const Expr *condition = axis < grid->rank && grid->rank > 1 ? terms_of_column(pruner, position) : NULL;
    if (!condition)
        return !failed(ctx);
    TileMarker marker = {{mark_live_tiles},
                         evaluator_create(ctx, pruner->spec->columns, &condition, 1),
                         0,
                         grid->tile[axis],
                         ARENA_NEW(&pruner->arena, uint8_t, grid->extents[axis] / grid->tile[axis] + 1)};
    if (marker.evaluator && marker.live && scan_axis(ctx, pruner->spec, pruner->piece, position, &marker.sink))
        pruner->live[axis] = marker.live;
    evaluator_free(marker.evaluator);
    return !failed(ctx);
}

// `range` is the rows of the tiles that share their corner along the axes before `axis`.
static bool add_live_rows(Pruner *pruner, uint32_t axis, RowRange range) {
    const Grid *grid = pruner->grid;
    bool is_whole = true;
    for (uint32_t later = axis; later < grid->rank; later++)
        is_whole &= !pruner->live[later];
    Buffer *ranges = pruner->ranges;
    RowRange *last = ranges->size ? (RowRange *)(void *)(ranges->data + ranges->size) - 1 : NULL;
    if (is_whole && last && last->end == range.first) {
        last->end = range.end;
        return true;
    }
    if (is_whole)
        return buffer_append(pruner->arena.ctx, ranges, &range, sizeof range);
    const uint64_t rows = (range.end - range.first) / grid->extents[axis] * grid->tile[axis];
    bool ok = true;
    for (uint64_t first = range.first, tile = 0; ok && first < range.end; first += rows, tile++)
        if (!pruner->live[axis] || pruner->live[axis][tile])
            ok = add_live_rows(pruner, axis + 1, (RowRange){first, min_u64(first + rows, range.end)});
    return ok;
}

bool grid_find_rows(Context *ctx, const ScanSpec *spec, uint32_t piece, Buffer *ranges) {
    const uint64_t *starts = spec->projection->pieces->starts;
    Pruner pruner = {.arena.ctx = ctx,
                     .spec = spec,
                     .piece = piece,
                     .ranges = ranges,
                     .grid = spec->projection->table->pieces->survey.pieces[piece].detail};
    bool ok = list_terms(&pruner);
    for (uint32_t i = 0; ok && i < spec->columns->count; i++)
        ok = try_column(&pruner, i);
    ok = ok && add_live_rows(&pruner, 0, (RowRange){starts[piece], starts[piece + 1]});
    arena_free(&pruner.arena);
    return ok;
}
