// The format tells the periods from its coordinates. If no value has two, all rows of a group lie in one period. Each
// rank then takes whole periods, provided that their rows come out nearly even, and no group needs a shuffle.
#include "exec/aggregate/periods.h"

#include "data/key.h"
#include "exec/pruning.h"
#include "shuffle/comm.h"
#include "table/format.h"
#include "table/pieces.h"

// The shuffle that is spared is worth about a quarter of the time.
enum { LEAST_MEAN_ROWS = 1 << 16, UNEVENNESS_DIVISOR = 8 };

// A longer pipeline may have been cut to fit the stack, and have run already.
enum { MOST_STEPS = 16 };

static const uint64_t UNKNOWN_ROW = UINT64_MAX;

static bool scans_laps(const Producer *scan) {
    const Survey *survey = &scan->map->scan->scan.table->pieces->survey;
    return survey->piece_count > 0 && survey->pieces->format->find_periods;
}

// Filters, projections and joins that stream keep the order of a scan.
bool comes_in_laps(const Producer *input) {
    while (input && !input->map->scan)
        input = input->streamed ? input->streamed : input->stage || !input->map->input_count ? NULL : input->inputs[0];
    return input && scans_laps(input);
}

static bool is_step(const Producer *producer) {
    return producer->map->kind == MAP_PROJECT || producer->map->kind == MAP_FILTER;
}

static const Expr *definition_of(void *state, const Expr *part) {
    const Node *project = state;
    return part->kind == EXPR_COLUMN ? project->exprs[schema_position(&project->schema, part->column)] : NULL;
}

static const Expr *key_over_scan(const Producer *aggregate, uint32_t key) {
    Arena *arena = aggregate->run->arena;
    const Expr *expr = expr_column(arena, &aggregate->inputs[0]->node->schema.fields[key]);
    for (const Producer *step = aggregate->inputs[0]; expr && is_step(step); step = step->inputs[0])
        if (step->map->kind == MAP_PROJECT)
            expr = expr_replace(arena, expr, definition_of, (void *)step->node);
    return expr;
}

// Collective.
static bool gather_periods(Context *ctx, const ScanSpec *spec, const Expr *key, Buffer *all) {
    const Survey *survey = &spec->projection->table->pieces->survey;
    const uint64_t *starts = spec->projection->pieces->starts;
    const uint64_t mean_rows = ctx->settings.order == USE_ALWAYS ? 1 : LEAST_MEAN_ROWS;
    const uint64_t end = share_start(survey->piece_count, ctx->rank + 1, ctx->ranks);
    Buffer own = {0};
    bool known = true;
    for (uint64_t p = share_start(survey->piece_count, ctx->rank, ctx->ranks); known && p < end; p++)
        known = starts[p] == starts[p + 1] ||
                survey->pieces[p].format->find_periods(ctx, spec, (uint32_t)p, key, mean_rows, &own);
    all->size = 0;
    const bool ok =
        !failed(ctx) &&
        comm_gather_all(
            ctx, known ? buffer_bytes(&own) : (Bytes){(const char *)&(Period){UNKNOWN_ROW, 0}, sizeof(Period)}, all);
    buffer_free(&own);
    return ok;
}

// Joins the periods that go on from one piece into the next. Leaves none if some are unknown, or a value comes again.
static bool settle_periods(Context *ctx, Buffer *all) {
    Period *periods = (Period *)all->data;
    uint64_t *hashes = allocate(ctx, all->size / sizeof(Period) + 1, sizeof *hashes);
    if (!hashes)
        return false;
    size_t count = 0;
    bool are_sound = true;
    for (size_t i = 0; i < all->size / sizeof(Period); i++) {
        are_sound &= periods[i].first_row != UNKNOWN_ROW;
        if (count == 0 || periods[i].key_hash != hashes[count - 1]) {
            hashes[count] = periods[i].key_hash;
            periods[count++] = periods[i];
        }
    }
    qsort(hashes, count, sizeof *hashes, compare_u64);
    for (size_t i = 1; i < count; i++)
        are_sound &= hashes[i] != hashes[i - 1];
    all->size = are_sound ? count * sizeof(Period) : 0;
    free(hashes);
    return true;
}

// From now on a period's first row is counted among those in the ranges.
static void count_in_ranges(Period *periods, size_t count, const Buffer *live) {
    const RowRange *ranges = (const RowRange *)live->data;
    const size_t range_count = live->size / sizeof *ranges;
    for (uint64_t i = 0, range = 0, before = 0; i < count; i++) {
        for (; range < range_count && ranges[range].end <= periods[i].first_row; range++)
            before += ranges[range].end - ranges[range].first;
        const uint64_t start = range < range_count ? ranges[range].first : UINT64_MAX;
        periods[i].first_row = before + periods[i].first_row - min_u64(start, periods[i].first_row);
    }
}

// Each slice ends at the border that is nearest to its even end. False if one gets too long.
static bool choose_share(const Context *ctx, const Period *periods, size_t count, uint64_t rows, RowRange *own) {
    const uint64_t mean = rows / ctx->ranks;
    RowRange share = {0};
    bool is_even = true;
    for (uint64_t rank = 0, next = 0; rank < ctx->ranks; rank++) {
        const uint64_t even = share_start(rows, (uint32_t)rank + 1, ctx->ranks);
        while (next < count && periods[next].first_row < even)
            next++;
        const uint64_t above = next < count ? periods[next].first_row : rows;
        const uint64_t below = next > 0 ? periods[next - 1].first_row : 0;
        share = (RowRange){share.end, max_u64(share.end, above - even <= even - below ? above : below)};
        is_even &= share.end - share.first <= mean + mean / UNEVENNESS_DIVISOR;
        *own = rank == ctx->rank ? share : *own;
    }
    return is_even || ctx->settings.order == USE_ALWAYS;
}

// Collective. Leaves `*slice` NULL if the periods cannot be shared out.
static bool share_periods(Arena *arena, const ScanSpec *spec, Buffer *all, PrunedSlice **slice) {
    Period *periods = (Period *)all->data;
    const size_t count = all->size / sizeof *periods;
    Buffer live = {0};
    uint64_t rows = 0;
    RowRange own = {0};
    if (gather_live_ranges(arena->ctx, spec, &live, &rows)) {
        count_in_ranges(periods, count, &live);
        *slice = choose_share(arena->ctx, periods, count, rows, &own) ? slice_of_ranges(arena, &live, own) : NULL;
    }
    buffer_free(&live);
    return !failed(arena->ctx);
}

bool cut_slices_at_periods(Producer *aggregate, uint32_t *key) {
    Run *run = aggregate->run;
    const uint32_t keys = *key = aggregate->node->aggregate.key_count;
    Producer *scan = aggregate->inputs[0];
    for (uint32_t steps = 0; steps < MOST_STEPS && is_step(scan); steps++)
        scan = scan->inputs[0];
    // With no other key there are few groups, and their shuffle costs nothing.
    if (keys < 2 || !scan->map->scan || !scans_laps(scan) || run->ctx->settings.order == USE_OFF)
        return true;
    const ScanSpec spec = scan_spec(scan, &scan->node->schema);
    Buffer periods = {0};
    PrunedSlice *slice = NULL;
    bool ok = true;
    for (uint32_t i = 0; ok && !slice && i < keys; i++) {
        const Expr *expr = key_over_scan(aggregate, i);
        ok = expr != NULL;
        if (ok && (key_is_integer(expr->type) || type_is(expr->type, CLASS_TEXT)))
            ok = gather_periods(run->ctx, &spec, expr, &periods) && settle_periods(run->ctx, &periods) &&
                 (!periods.size || share_periods(run->arena, &spec, &periods, &slice));
        *key = slice ? i : keys;
    }
    buffer_free(&periods);
    if (!slice)
        return ok;
    scan->state = slice;
    for (Producer *step = aggregate; step != scan; step = step->inputs[0])
        step->work = slice->rows;
    scan->work = slice->rows;
    return true;
}
