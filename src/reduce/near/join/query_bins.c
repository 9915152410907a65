#include "reduce/near/join/query_bins.h"

#include "base/budget.h"
#include "reduce/near/cells/cutter.h"

enum { CACHED_LINE_BUCKETS = 4, ITEMS_PER_TREE_BIN = 1024, MOST_BINS = 256, SAMPLES_PER_BIN = 16 };

// A line's part is loaded once in each round, which takes far fewer queries to repay than a tree's packets want.
enum { QUERIES_PER_LINE_ITEM = 4 };

static uint64_t bins_wanted(const NearSpec *spec, const Partition *items) {
    const uint64_t bucket = items->store->ctx->settings.bucket_bytes;
    if (!geometry_is_line(&spec->searched))
        return spec->searched.axes ? items->rows / min_u64(ITEMS_PER_TREE_BIN, bucket / WORD + 1) : 0;
    return items->bytes / CACHED_LINE_BUCKETS > bucket ? items->bytes / bucket : 0;
}

bool query_bins_pay(const NearSpec *spec, const Partition *items) {
    return bins_wanted(spec, items) > 2;
}

bool query_bins_flush(QueryBins *bins) {
    for (uint32_t bin = 0; bin < bins->rows.store->bucket_count; bin++)
        if (!partition_push_bucket(&bins->rows, bin, READ_CONSUME, &bins->queries->sink) ||
            !queries_flush(bins->queries))
            return false;
    bins->rows.rows = bins->rows.bytes = 0;
    return true;
}

static bool put_in_bins(RowSink *sink, const RowBatch *batch) {
    QueryBins *bins = (QueryBins *)sink;
    uint32_t targets[ROW_BATCH];
    if (!extents_find(bins->extents, batch))
        return false;
    extents_home(bins->extents, batch);
    cuts_find_leaves(&bins->cuts, bins->extents, targets);
    cuts_find_targets(&bins->cuts, batch->count, targets);
    return partition_scatter(&bins->rows, batch, targets) &&
           ((bins->rows.rows < bins->most_rows && bins->rows.bytes < bins->most_bytes) || query_bins_flush(bins));
}

// Empties the bins, and makes them take rows of `side`.
static bool open_for(QueryBins *bins, const NearSpec *spec, Side side, uint32_t count) {
    Context *ctx = bins->cuts.ctx;
    extents_free(bins->extents);
    partition_free(&bins->rows);
    bins->extents = extents_create(ctx, &spec->dealt, side);
    bins->most_rows = bins->most_bytes = UINT64_MAX;
    return bins->extents && partition_init(ctx, &bins->rows, spec->join.layouts[side], count, 0);
}

bool query_bins_init(QueryBins *bins, const NearSpec *spec, const Partition *items, RowSink *index, Queries *queries) {
    Context *ctx = items->store->ctx;
    const uint64_t most = min_u64(MOST_BINS, buckets_for(ctx, (double)UINT64_MAX, 8));
    const CellSize size = {{1, 1}, 0, (uint32_t)clamp_u64(bins_wanted(spec, items), 1, most)};
    bins->sink.push = put_in_bins;
    bins->queries = queries;
    Buffer sample = {0};
    uint32_t count = 0;
    double copied = 0;
    const bool is_cut =
        cuts_init(ctx, &bins->cuts, &spec->dealt, NULL, 0) &&
        sample_reaches(spec, spec->indexed, items, 0, items->rows / size.most / SAMPLES_PER_BIN, &sample) &&
        cut_into_cells(&bins->cuts, spec, buffer_bytes(&sample), 0, &size, &count, &copied);
    buffer_free(&sample);
    if (!is_cut || !open_for(bins, spec, spec->indexed, count) ||
        !partition_push_all(items, READ_CONSUME, &bins->sink) ||
        !partition_push_all(&bins->rows, READ_CONSUME, index) ||
        !open_for(bins, spec, other_side(spec->indexed), count))
        return false;
    bins->most_rows = items->rows * (geometry_is_line(&spec->searched) ? QUERIES_PER_LINE_ITEM : QUERIES_PER_ITEM);
    bins->most_bytes = budget_page_bytes(ctx) / 8;
    return true;
}

void query_bins_free(QueryBins *bins) {
    cuts_free(&bins->cuts);
    extents_free(bins->extents);
    partition_free(&bins->rows);
}
