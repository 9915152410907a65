#include "reduce/sort/group_limit.h"

#include "base/budget.h"
#include "reduce/sort/sort.h"
#include "reduce/sort/steps.h"

// The trimmer holds the bytes of so many buckets.
enum { HELD_BUCKETS = 16 };

// A sink of sorted rows that passes on those from place `first` up to `end` of each group.
typedef struct {
    RowSink sink;
    StepFinder groups;
    uint64_t first, end;
    uint64_t place; // of the next row, if it is in the group of the last
    RowSink *next;
} GroupCutter;

static bool cut_groups(RowSink *sink, const RowBatch *batch) {
    GroupCutter *cutter = (GroupCutter *)sink;
    Step steps[ROW_BATCH];
    uint32_t wanted[ROW_BATCH];
    if (!find_steps(&cutter->groups, batch, steps))
        return false;
    uint64_t place = cutter->place;
    for (uint32_t i = 0; i < batch->count; i++, place++) {
        place &= -(uint64_t)(steps[i] == STEP_LEVEL);
        wanted[i] = (place >= cutter->first) & (place < cutter->end);
    }
    cutter->place = place;
    RowBatch picked;
    rows_pick(batch, wanted, MARK_NONZERO, &picked);
    return picked.count == 0 || cutter->next->push(cutter->next, &picked);
}

static bool trim(GroupTrimmer *trimmer) {
    Sorter *held = &trimmer->held;
    GroupCutter cutter = {{cut_groups},
                          step_finder_for(held->ctx, held->order, trimmer->group_count),
                          0,
                          trimmer->end,
                          .next = &trimmer->spare.sink};
    sorter_clear(&trimmer->spare);
    const bool trimmed = sorter_sort(held) && sorter_push(held, held->count, &cutter.sink);
    step_finder_free(&cutter.groups);
    sorter_take_rows(held, &trimmer->spare);
    return trimmed;
}

static bool pass_held(GroupTrimmer *trimmer) {
    const bool passed = rows_push_span(trimmer->held.order->layout, buffer_bytes(&trimmer->held.copies), trimmer->next);
    sorter_clear(&trimmer->held);
    return passed;
}

static bool hold(RowSink *sink, const RowBatch *batch) {
    GroupTrimmer *trimmer = (GroupTrimmer *)sink;
    Sorter *held = &trimmer->held;
    if (trimmer->rows_to_bypass) {
        trimmer->rows_to_bypass -= min_u64(trimmer->rows_to_bypass, batch->count);
        return trimmer->next->push(trimmer->next, batch);
    }
    const uint64_t room =
        min_u64(min_u64(held->ctx->settings.bucket_bytes, 64 * MIB) * HELD_BUCKETS, budget_work_bytes(held->ctx) / 2);
    if (!held->sink.push(&held->sink, batch))
        return false;
    if (held->copies.size <= room)
        return true;
    if (!trim(trimmer))
        return false;
    if (held->copies.size <= room / 2)
        return true;
    trimmer->rows_to_bypass = trimmer->next_bypass = 2 * max_u64(trimmer->next_bypass, held->count);
    return pass_held(trimmer);
}

GroupTrimmer group_trimmer_for(Context *ctx, const SortOrder *order, uint32_t group_count, uint64_t end,
                               RowSink *next) {
    return (GroupTrimmer){{hold}, sorter_for(ctx, order), sorter_for(ctx, order), group_count, end, .next = next};
}

void group_trimmer_free(GroupTrimmer *trimmer) {
    sorter_free(&trimmer->held);
    sorter_free(&trimmer->spare);
}

bool group_trimmer_finish(GroupTrimmer *trimmer) {
    return trimmer->held.count == 0 || (trim(trimmer) && pass_held(trimmer));
}

bool reduce_group_limit(Partition *rows, const SortOrder *order, uint64_t first, uint64_t end, RowSink *sink) {
    // A group lies in one bucket, so the buckets can be sorted one by one as if they were ranges.
    bool one_key[MOST_BUCKETS] = {false};
    const RangeBuckets buckets = {
        .partition = rows, .count = rows->store->bucket_count, .splitters.order = order, .one_key = one_key};
    GroupCutter cutter = {
        {cut_groups}, step_finder_for(rows->store->ctx, order, rows->layout->key_count), first, end, .next = sink};
    const bool done = reduce_sort(&buckets, &cutter.sink);
    step_finder_free(&cutter.groups);
    return done;
}
