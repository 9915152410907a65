#include "table/grid/axis.h"

#include "table/grid/coordinates.h"
#include "table/pieces.h"
#include "table/recoder.h"

typedef struct {
    const Schema *columns;
    uint32_t position;
    bool has_several;
} ColumnSearch;

static bool note_column(void *state, const Expr *column) {
    ColumnSearch *search = state;
    const uint32_t position = schema_position(search->columns, column->column);
    search->has_several |= search->position != NO_POSITION && search->position != position;
    search->position = position;
    return true;
}

bool find_only_column(Context *ctx, const ScanSpec *spec, const Expr *expr, uint32_t *position) {
    ColumnSearch search = {spec->columns, NO_POSITION, false};
    const bool ok = expr_visit_columns(ctx, expr, note_column, &search);
    *position = search.has_several ? NO_POSITION : search.position;
    return ok;
}

uint32_t axis_of_column(const ScanSpec *spec, uint32_t piece, uint32_t position) {
    const TablePieces *pieces = spec->projection->table->pieces;
    const Grid *grid = pieces->survey.pieces[piece].detail;
    const GridColumn *column =
        position == NO_POSITION ? NULL
                                : (const GridColumn *)piece_column(pieces, piece, spec->projection->columns[position]);
    return column && column->array < grid->rank ? column->array : grid->rank;
}

bool scan_axis(Context *ctx, const ScanSpec *spec, uint32_t piece, uint32_t position, Sink *sink) {
    Recoder recoder = {0};
    Coordinates coordinates = {0};
    const WantedColumn wanted =
        recoder_open(ctx, &recoder, spec->projection->table, piece, spec->projection->columns[position]);
    coordinates_open(ctx, &coordinates, recoder.piece, &wanted);
    Vector *columns = allocate_zeroed(ctx, spec->columns->count, sizeof *columns);
    bool ok = columns != NULL;
    for (uint64_t first = 0; ok && first < coordinates.extent; first += BATCH_ROWS) {
        const RowChoice rows = all_rows(first, (uint32_t)min_u64(BATCH_ROWS, coordinates.extent - first));
        ok = coordinates_view(&coordinates, first, first + rows.count, &columns[position]) &&
             (recoder_is_idle(&recoder) || recoder_apply(&recoder, &rows, &columns[position])) &&
             sink->push(sink, &(Batch){columns, rows.count}) && progress_advance(ctx, 0);
    }
    free(columns);
    coordinates_free(&coordinates);
    recoder_free(&recoder);
    if (!ok && ctx->status == STATUS_FAILED && !ctx->failure_heard)
        context_forgive(ctx);
    return ok;
}
