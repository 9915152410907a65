// The sources that need no shuffle: scans, filters, projections and concatenations.
#include "exec/source.h"
#include "expr/evaluator.h"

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

static uint64_t slice_start(const Source *source, uint32_t rank) {
    return share_start(source->node->scan.selection->rows, rank, source->run->ctx->ranks);
}

static bool produce_scan(Source *source, Sink *sink) {
    Context *ctx = source->run->ctx;
    ScanSink scan = {{pass_scanned}, ctx, sink};
    const uint64_t first = slice_start(source, ctx->rank);
    const Phase phase = meter_enter(ctx, PHASE_READ);
    const bool done = selection_scan(ctx, source->node->scan.selection, first, first + source->work, &scan.sink);
    meter_enter(ctx, phase);
    return done;
}

bool open_scan(Source *source) {
    const uint32_t rank = source->run->ctx->rank;
    source->produce = produce_scan;
    source->work = slice_start(source, rank + 1) - slice_start(source, rank);
    return true;
}

typedef struct {
    Sink sink;
    Context *ctx;
    Sink *next;
    Evaluator *evaluator;
    uint32_t *positions; // of the output's columns in the input
    Vector *columns;
    BatchBuffer kept;
} FilterSink;

static bool filter_batch(Sink *sink, const Batch *batch) {
    FilterSink *filter = (FilterSink *)sink;
    uint32_t selected[BATCH_ROWS];
    uint32_t count = 0;
    if (!evaluator_select(filter->evaluator, batch, selected, &count))
        return false;
    if (count == 0)
        return true;
    for (uint32_t i = 0; i < filter->kept.schema.count; i++)
        filter->columns[i] = batch->columns[filter->positions[i]];
    const Batch all = {filter->columns, batch->rows};
    Batch kept = all;
    return (count == batch->rows || batch_gather(filter->ctx, &all, selected, count, &filter->kept, &kept)) &&
           filter->next->push(filter->next, &kept);
}

static bool produce_filtered(Source *source, Sink *sink) {
    Context *ctx = source->run->ctx;
    const Schema *output = &source->node->schema;
    Source *input = source->inputs[0];
    FilterSink filter = {.sink = {filter_batch}, .ctx = ctx, .next = sink};
    filter.evaluator = evaluator_create(ctx, &input->node->schema, &source->node->predicate, 1);
    filter.positions = allocate(ctx, output->count, sizeof *filter.positions);
    filter.columns = allocate(ctx, output->count, sizeof *filter.columns);
    for (uint32_t i = 0; filter.positions && i < output->count; i++)
        filter.positions[i] = schema_position(&input->node->schema, output->fields[i].id);
    const bool done =
        !failed(ctx) && batch_buffer_init(ctx, &filter.kept, output) && input->produce(input, &filter.sink);
    evaluator_free(filter.evaluator);
    free(filter.positions);
    free(filter.columns);
    batch_buffer_free(&filter.kept);
    return done;
}

bool open_filter(Source *source) {
    source->produce = produce_filtered;
    return true;
}

typedef struct {
    Sink sink;
    Sink *next;
    Evaluator *evaluator;
    Vector *results;
} ProjectSink;

static bool project_batch(Sink *sink, const Batch *batch) {
    ProjectSink *project = (ProjectSink *)sink;
    return evaluator_run(project->evaluator, batch, project->results) &&
           project->next->push(project->next, &(Batch){project->results, batch->rows});
}

bool produce_exprs(Source *source, const Expr *const *exprs, uint32_t count, Sink *sink) {
    Context *ctx = source->run->ctx;
    ProjectSink project = {{project_batch},
                           sink,
                           evaluator_create(ctx, &source->node->schema, exprs, count),
                           allocate(ctx, count, sizeof(Vector))};
    const bool done = project.evaluator && project.results && source->produce(source, &project.sink);
    evaluator_free(project.evaluator);
    free(project.results);
    return done;
}

static bool produce_projected(Source *source, Sink *sink) {
    return produce_exprs(source->inputs[0], source->node->exprs, source->node->schema.count, sink);
}

bool open_project(Source *source) {
    source->produce = produce_projected;
    return true;
}

static bool produce_each(Source *source, Sink *sink) {
    for (uint32_t i = 0; i < source->node->input_count; i++)
        if (!source->inputs[i]->produce(source->inputs[i], sink))
            return false;
    return true;
}

bool open_concat(Source *source) {
    source->produce = produce_each;
    return true;
}
