#include "expr/filter.h"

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

bool filter_sink_init(Context *ctx, FilterSink *filter, const Schema *input, const Expr *const *condition,
                      const Schema *output, Sink *next) {
    *filter = (FilterSink){.sink = {filter_batch}, .ctx = ctx, .next = next};
    filter->evaluator = evaluator_create(ctx, input, condition, 1);
    filter->positions = allocate(ctx, output->count, sizeof *filter->positions);
    filter->columns = allocate(ctx, output->count, sizeof *filter->columns);
    for (uint32_t i = 0; filter->positions && i < output->count; i++)
        filter->positions[i] = schema_position(input, output->fields[i].id);
    return !failed(ctx) && batch_buffer_init(ctx, &filter->kept, output);
}

void filter_sink_free(FilterSink *filter) {
    evaluator_free(filter->evaluator);
    free(filter->positions);
    free(filter->columns);
    batch_buffer_free(&filter->kept);
}
