// A term of the filter that has only one dimension's column is evaluated once for each coordinate, not for each cell. A
// tile is left out if some axis has no coordinate within it that all its terms keep.
//
// The scan still evaluates the whole filter. So a term that fails here is just not used: whether that is an error
// depends on the other terms.
#include "expr/evaluator.h"
#include "table/grid/coordinates.h"
#include "table/recoder.h"
#include "table/scan.h"

#define SEVERAL_COLUMNS (NO_POSITION - 1)

typedef struct {
    Arena arena;
    const ScanSpec *spec;
    uint32_t piece;
    const Grid *grid;
    const Expr **terms;
    uint32_t *positions; // for each term, that of its only column
    uint32_t term_count;
    Vector *vectors;          // for each column of the scan
    uint8_t *live[MOST_AXES]; // for each tile along the axis; NULL where all are
    Buffer *ranges;
} Pruner;

typedef struct {
    const Schema *columns;
    uint32_t position;
} ColumnSearch;

static bool note_column(void *state, const Expr *column) {
    ColumnSearch *search = state;
    const uint32_t position = schema_position(search->columns, column->column);
    search->position = search->position == NO_POSITION || search->position == position ? position : SEVERAL_COLUMNS;
    return true;
}

static bool list_terms(Pruner *pruner) {
    const Expr *const *filter = &pruner->spec->filter;
    const bool is_cut = (*filter)->kind == EXPR_CALL && (*filter)->op == OP_AND;
    pruner->term_count = is_cut ? (*filter)->operand_count : 1;
    pruner->terms = arena_copy(&pruner->arena, (const void *)(is_cut ? (*filter)->operands : filter),
                               pruner->term_count * sizeof(const Expr *));
    pruner->positions = ARENA_NEW(&pruner->arena, uint32_t, pruner->term_count);
    pruner->vectors = ARENA_NEW(&pruner->arena, Vector, pruner->spec->columns->count);
    bool ok = pruner->terms && pruner->positions && pruner->vectors;
    for (uint32_t i = 0; ok && i < pruner->term_count; i++) {
        ColumnSearch search = {pruner->spec->columns, NO_POSITION};
        ok = expr_visit_columns(pruner->arena.ctx, pruner->terms[i], note_column, &search);
        pruner->positions[i] = search.position;
    }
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

static bool mark_live_tiles(Pruner *pruner, uint32_t position, const Expr *condition, uint8_t *live) {
    Context *ctx = pruner->arena.ctx;
    const Projection *projection = pruner->spec->projection;
    Recoder recoder = {0};
    Coordinates coordinates = {0};
    const WantedColumn wanted =
        recoder_open(ctx, &recoder, projection->table, pruner->piece, projection->columns[position]);
    coordinates_open(ctx, &coordinates, recoder.piece, &wanted);
    Evaluator *evaluator = evaluator_create(ctx, pruner->spec->columns, &condition, 1);
    Vector *vector = &pruner->vectors[position];
    bool ok = evaluator != NULL;
    for (uint64_t first = 0; ok && first < coordinates.extent; first += BATCH_ROWS) {
        const RowChoice rows = all_rows(first, (uint32_t)min_u64(BATCH_ROWS, coordinates.extent - first));
        uint32_t selected[BATCH_ROWS];
        uint32_t count = 0;
        ok = coordinates_view(&coordinates, first, first + rows.count, vector) &&
             (recoder_is_idle(&recoder) || recoder_apply(&recoder, &rows, vector)) &&
             evaluator_select(evaluator, &(Batch){pruner->vectors, rows.count}, selected, &count) &&
             progress_advance(ctx, 0);
        for (uint32_t i = 0; ok && i < count; i++)
            live[(first + selected[i]) / pruner->grid->tile[coordinates.axis]] = 1;
    }
    evaluator_free(evaluator);
    coordinates_free(&coordinates);
    recoder_free(&recoder);
    return ok;
}

static bool try_column(Pruner *pruner, uint32_t position) {
    Context *ctx = pruner->arena.ctx;
    const Projection *projection = pruner->spec->projection;
    const Grid *grid = pruner->grid;
    const GridColumn *column =
        (const GridColumn *)piece_column(projection->table->pieces, pruner->piece, projection->columns[position]);
    // With one axis, the scan does no more work than this, and does it on all ranks.
    if (!column || column->array >= grid->rank || grid->rank == 1)
        return true;
    const Expr *condition = terms_of_column(pruner, position);
    uint8_t *live =
        condition ? ARENA_NEW(&pruner->arena, uint8_t, grid->extents[column->array] / grid->tile[column->array] + 1)
                  : NULL;
    if (live && mark_live_tiles(pruner, position, condition, live))
        pruner->live[column->array] = live;
    else if (live && ctx->status == STATUS_FAILED && !ctx->failure_heard)
        context_forgive(ctx);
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
