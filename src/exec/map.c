// The producers that need no shuffle: scans, filters, projections and concatenations.
#include "data/encoder.h"
#include "exec/producer.h"
#include "expr/filter.h"
#include "optimize/leaf.h"
#include "table/scan.h"

typedef struct {
    Sink sink;
    Context *ctx;
    Sink *next;
} ScanSink;

static bool pass_scanned(Sink *sink, const Batch *batch) {
    ScanSink *scan = (ScanSink *)sink;
    const Phase phase = meter_enter(scan->ctx, PHASE_MAP);
    const bool going = scan->next->push(scan->next, batch) && progress_advance(scan->ctx, batch->rows);
    meter_enter(scan->ctx, phase);
    return going;
}

static uint64_t slice_start(const Producer *producer, uint32_t rank) {
    const Node *leaf = producer->node;
    const uint64_t *starts = leaf->kind == NODE_SCAN ? leaf->scan.table->rank_starts : NULL;
    return starts ? starts[rank] : share_start(leaf_rows(leaf), rank, producer->run->ctx->ranks);
}

static bool produce_slice(Producer *producer, Sink *sink) {
    Context *ctx = producer->run->ctx;
    const Node *node = producer->node;
    const uint64_t first = slice_start(producer, ctx->rank);
    if (node->kind == NODE_SCAN)
        return table_scan(ctx, &(ScanSpec){node->scan.projection, &node->schema, NULL, &node->schema}, first,
                          first + producer->work, sink);
    ScanSink scan = {{pass_scanned}, ctx, sink};
    const Phase phase = meter_enter(ctx, PHASE_READ);
    const bool done = leaf_scan(ctx, producer->node, first, first + producer->work, &scan.sink);
    meter_enter(ctx, phase);
    return done;
}

bool open_leaf(Producer *producer) {
    const uint32_t rank = producer->run->ctx->rank;
    producer->produce = produce_slice;
    producer->work = slice_start(producer, rank + 1) - slice_start(producer, rank);
    return true;
}

static bool produce_filtered(Producer *producer, Sink *sink) {
    const Node *node = producer->node;
    Producer *input = producer->inputs[0];
    Context *ctx = producer->run->ctx;
    if (input->node->kind == NODE_SCAN) {
        const ScanSpec scan = {input->node->scan.projection, &input->node->schema, node->predicate, &node->schema};
        const uint64_t first = slice_start(input, ctx->rank);
        return table_scan(ctx, &scan, first, first + input->work, sink);
    }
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
