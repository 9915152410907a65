// A key that reads only the first axis has one value across each layer. Layers are runs of rows where a tile holds
// them whole; otherwise only the layers of a row of tiles together are.
#include "base/digest.h"
#include "expr/evaluator.h"
#include "table/grid/axis.h"
#include "table/pieces.h"

typedef struct {
    Sink axis;
    Sink keys;
    Context *ctx;
    Evaluator *evaluator;
    Type type;
    uint64_t first_row;
    uint64_t layer_rows;
    uint64_t step;  // a period may begin at the multiples of this index
    uint64_t index; // of the next layer
    uint64_t room;  // for so many more periods
    Period last;
    Buffer *periods;
} PeriodFinder;

static bool note_keys(Sink *sink, const Batch *batch) {
    PeriodFinder *finder = (PeriodFinder *)((char *)sink - offsetof(PeriodFinder, keys));
    const size_t size = type_size(finder->type);
    for (uint32_t row = 0; row < batch->rows; row++, finder->index++) {
        const Vector key = vector_slice(*batch->columns, finder->type, row);
        const Bytes value = finder->type.kind == TYPE_STRING ? *(const Bytes *)key.values : (Bytes){key.values, size};
        const Period period = {finder->first_row + finder->index * finder->layer_rows, digest_add(0, value)};
        if (key.nulls && *key.nulls)
            return false;
        if (finder->index > 0 && period.key_hash == finder->last.key_hash)
            continue;
        finder->last = period;
        if (finder->index % finder->step || !finder->room-- ||
            !buffer_append(finder->ctx, finder->periods, &period, sizeof period))
            return false;
    }
    return true;
}

static bool evaluate_keys(Sink *sink, const Batch *batch) {
    PeriodFinder *finder = (PeriodFinder *)sink;
    return evaluator_push(finder->evaluator, batch, &finder->keys);
}

bool grid_find_periods(Context *ctx, const ScanSpec *spec, uint32_t piece, const Expr *key, uint64_t mean_rows,
                       Buffer *periods) {
    enum { LAYERS_PER_PERIOD = 64 }; // thinner layers would make a long axis to pass on one rank
    const Grid *grid = spec->projection->table->pieces->survey.pieces[piece].detail;
    const uint64_t *starts = spec->projection->pieces->starts + piece;
    const uint64_t rows = starts[1] - starts[0];
    uint32_t position = NO_POSITION;
    if (!find_only_column(ctx, spec, key, &position) || grid->rank == 0 || axis_of_column(spec, piece, position) != 0 ||
        rows / grid->extents[0] < mean_rows / LAYERS_PER_PERIOD)
        return false;
    PeriodFinder finder = {.axis = {evaluate_keys},
                           .keys = {note_keys},
                           .ctx = ctx,
                           .evaluator = evaluator_create(ctx, spec->columns, &key, 1),
                           .type = key->type,
                           .first_row = starts[0],
                           .layer_rows = rows / grid->extents[0],
                           .step = 1,
                           .room = rows / mean_rows + 2,
                           .periods = periods};
    for (uint32_t axis = 1; axis < grid->rank; axis++)
        finder.step = grid->tile[axis] < grid->extents[axis] ? grid->tile[0] : finder.step;
    const bool found = finder.evaluator && scan_axis(ctx, spec, piece, position, &finder.axis);
    evaluator_free(finder.evaluator);
    return found;
}
