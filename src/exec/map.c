// The producers that need no shuffle: scans, filters, projections and concatenations.
#include "data/encoder.h"
#include "exec/producer.h"
#include "exec/pruning.h"
#include "expr/filter.h"
#include "optimize/estimate/leaf.h"
#include "table/scan.h"

typedef struct {
    Sink sink;
    Context *ctx;
    Sink *next;
} RangeSink;

static bool pass_range(Sink *sink, const Batch *batch) {
    RangeSink *range = (RangeSink *)sink;
    const Phase phase = meter_enter(range->ctx, PHASE_MAP);
    const bool going = range->next->push(range->next, batch) && progress_advance(range->ctx, batch->rows);
    meter_enter(range->ctx, phase);
    return going;
}

static uint64_t slice_start(const Producer *producer, uint32_t rank) {
    const Node *scan = producer->map->scan;
    const Slicing *slicing = producer->properties.clustering.slicing;
    const uint64_t *starts = slicing ? slicing->starts : scan ? scan->scan.table->rank_starts : NULL;
    return starts ? starts[rank]
                  : share_start(leaf_rows(scan ? scan : producer->node), rank, producer->run->ctx->ranks);
}

static bool produce_range(Producer *producer, Sink *sink) {
    Context *ctx = producer->run->ctx;
    const uint64_t first = slice_start(producer, ctx->rank);
    RangeSink range = {{pass_range}, ctx, sink};
    const Phase phase = meter_enter(ctx, PHASE_READ);
    const bool done = leaf_scan(ctx, producer->node, &(RowRange){first, first + producer->work}, 1, &range.sink);
    meter_enter(ctx, phase);
    return done;
}

ScanSpec scan_spec(const Producer *producer, const Schema *columns) {
    const Node *node = producer->node;
    const Node *scan = producer->map->scan;
    return (ScanSpec){scan->scan.projection, &scan->scan.columns, node == scan ? NULL : node->predicate, columns,
                      producer->sieves};
}

bool scan_slice(const Producer *producer, const Schema *columns, Sink *sink) {
    Context *ctx = producer->run->ctx;
    const ScanSpec spec = scan_spec(producer, columns);
    const PrunedSlice *pruned = producer->state;
    return pruned
               ? table_scan_ranges(ctx, &spec, pruned->ranges, pruned->count, sink)
               : table_scan(ctx, &spec, slice_start(producer, ctx->rank), slice_start(producer, ctx->rank + 1), sink);
}

static bool produce_scanned(Producer *producer, Sink *sink) {
    return scan_slice(producer, &producer->node->schema, sink);
}

bool open_leaf(Producer *producer) {
    const uint32_t rank = producer->run->ctx->rank;
    const ScanSpec spec = producer->map->scan ? scan_spec(producer, &producer->node->schema) : (ScanSpec){0};
    producer->produce = producer->map->scan ? produce_scanned : produce_range;
    if (producer->map->scan && scan_can_prune(&spec)) {
        const PrunedSlice *pruned = producer->state = prune_slice(producer->run->arena, &spec);
        producer->work = pruned ? pruned->rows : 0;
        return pruned != NULL;
    }
    if (producer->map->scan && !order_cut_slices(producer))
        return false;
    producer->work = slice_start(producer, rank + 1) - slice_start(producer, rank);
    return true;
}

static bool produce_filtered(Producer *producer, Sink *sink) {
    const Node *node = producer->node;
    Producer *input = producer->inputs[0];
    Context *ctx = producer->run->ctx;
    FilterSink filter;
    const bool done = filter_sink_init(ctx, &filter, &input->node->schema, &node->predicate, &node->schema, sink) &&
                      input->produce(input, &filter.sink);
    filter_sink_free(&filter);
    return done;
}

bool open_filter(Producer *producer) {
    producer->produce = produce_filtered;
    return true;
}

typedef struct {
    Sink sink;
    Sink *next;
    Evaluator *evaluator;
} ProjectSink;

static bool project_batch(Sink *sink, const Batch *batch) {
    ProjectSink *project = (ProjectSink *)sink;
    return evaluator_push(project->evaluator, batch, project->next);
}

bool produce_exprs(Producer *producer, const Expr *const *exprs, uint32_t count, Sink *sink) {
    Context *ctx = producer->run->ctx;
    ProjectSink project = {{project_batch}, sink, evaluator_create(ctx, &producer->node->schema, exprs, count)};
    const bool done = project.evaluator && producer->produce(producer, &project.sink);
    evaluator_free(project.evaluator);
    return done;
}

bool produce_rows(Producer *producer, const RowLayout *layout, RowSink *sink) {
    Encoder encoder = encoder_for(producer->run->ctx, layout, sink);
    const bool done = producer->produce(producer, &encoder.sink);
    encoder_free(&encoder);
    return done;
}

static bool produce_projected(Producer *producer, Sink *sink) {
    return produce_exprs(producer->inputs[0], producer->node->exprs, producer->node->schema.count, sink);
}

bool open_project(Producer *producer) {
    producer->produce = produce_projected;
    return true;
}

static bool produce_each(Producer *producer, Sink *sink) {
    for (uint32_t i = 0; i < producer->node->input_count; i++)
        if (!producer->inputs[i]->produce(producer->inputs[i], sink))
            return false;
    return true;
}

bool open_concat(Producer *producer) {
    producer->produce = produce_each;
    return true;
}
