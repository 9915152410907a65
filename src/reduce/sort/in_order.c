#include "reduce/sort/in_order.h"

#include "base/budget.h"

// A run may have the bytes of so many buckets, and a TieSorter sorts once it has this share of one.
enum { RUN_BUCKETS = 16, SORTED_SHARE = 8 };

uint64_t longest_tie_run(const Context *ctx) {
    return min_u64(min_u64(ctx->settings.bucket_bytes, 64 * MIB) * RUN_BUCKETS, budget_work_bytes(ctx) / 8);
}

static void count_ties(OrderWatch *watch, const RowBatch *batch, const Step *steps) {
    const RowLayout *layout = watch->finder.order.layout;
    for (uint32_t i = 0; i < batch->count && watch->first_run.rows == watch->rows + i; i++)
        if (steps[i] == STEP_LEVEL || watch->first_run.rows == 0)
            watch->first_run =
                (TieRun){watch->first_run.rows + 1, watch->first_run.bytes + row_size(layout, batch->rows[i])};
    if (!memchr(steps, STEP_LEVEL, batch->count)) {
        watch->run_bytes = 0;
        return;
    }
    uint64_t bytes = watch->run_bytes;
    uint64_t longest = 0;
    for (uint32_t i = 0; i < batch->count; i++) {
        bytes = (bytes + row_size(layout, batch->rows[i])) & -(uint64_t)(steps[i] == STEP_LEVEL);
        longest = max_u64(longest, bytes);
    }
    watch->has_ties = true;
    watch->run_bytes = bytes;
    watch->is_in_order &= longest <= longest_tie_run(watch->finder.ctx);
}

static bool watch_rows(RowSink *sink, const RowBatch *batch) {
    OrderWatch *watch = (OrderWatch *)sink;
    if (watch->is_in_order && batch->count) {
        Step steps[ROW_BATCH];
        if (!find_steps(&watch->finder, batch, steps) ||
            (!watch->rows && !sort_spell(watch->finder.ctx, &watch->finder.order, batch->rows[0], &watch->ends)))
            return false;
        watch->is_in_order = !memchr(steps, STEP_DOWN, batch->count);
        if (watch->settles_ties)
            count_ties(watch, batch, steps);
    }
    watch->rows += batch->count;
    return watch->next->push(watch->next, batch);
}

OrderWatch order_watch_for(Context *ctx, const SortOrder *order, RowSink *next) {
    return (OrderWatch){.sink = {watch_rows},
                        .next = next,
                        .finder = step_finder_for(ctx, order, order->key_count - order->tie_count),
                        .settles_ties = order->tie_count > 0,
                        .is_in_order = true};
}

bool order_watch_finish(OrderWatch *watch) {
    const StepFinder *finder = &watch->finder;
    return !watch->is_in_order || !watch->rows ||
           sort_spell(finder->ctx, &finder->order, finder->last.data, &watch->ends);
}

void order_watch_free(OrderWatch *watch) {
    step_finder_free(&watch->finder);
    buffer_free(&watch->ends);
}

void rows_slice(const RowBatch *batch, uint32_t first, uint32_t end, RowBatch *slice) {
    slice->count = end - first;
    slice->width = batch->width;
    slice->packed = batch->packed;
    memcpy((void *)slice->rows, (const void *)(batch->rows + first), slice->count * sizeof *slice->rows);
}

bool tie_sorter_finish(TieSorter *sorter) {
    Sorter *held = &sorter->held;
    const bool passed = held->count == 0 || (sorter_sort(held) && sorter_push(held, held->count, sorter->next));
    sorter_clear(held);
    return passed;
}

static bool hold_ties(RowSink *sink, const RowBatch *batch) {
    TieSorter *sorter = (TieSorter *)sink;
    RowSink *held = &sorter->held.sink;
    Step steps[ROW_BATCH];
    if (!find_steps(&sorter->finder, batch, steps))
        return false;
    const Step *step = memchr(steps, STEP_UP, batch->count);
    if (!step || sorter->held.copies.size < longest_tie_run(sorter->held.ctx) / RUN_BUCKETS / SORTED_SHARE)
        return held->push(held, batch);
    RowBatch slice;
    rows_slice(batch, 0, (uint32_t)(step - steps), &slice);
    if (!held->push(held, &slice) || !tie_sorter_finish(sorter))
        return false;
    rows_slice(batch, slice.count, batch->count, &slice);
    return held->push(held, &slice);
}

TieSorter tie_sorter_for(Context *ctx, const SortOrder *order, RowSink *next) {
    return (TieSorter){
        {hold_ties}, next, step_finder_for(ctx, order, order->key_count - order->tie_count), sorter_for(ctx, order)};
}

void tie_sorter_free(TieSorter *sorter) {
    step_finder_free(&sorter->finder);
    sorter_free(&sorter->held);
}
