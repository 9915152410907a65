#include "reduce/group_combiner.h"

enum { SLICE_TEXT_BYTES = 1 << 20 };

bool group_combiner_finish(GroupCombiner *folder) {
    const bool held_rows = folder->holds_rows;
    folder->holds_rows = false;
    return !held_rows || groups_emit(&folder->groups, FORM_PARTIAL, &folder->partial.sink);
}

static bool fold_all(Sink *sink, const Batch *batch) {
    GroupCombiner *folder = (GroupCombiner *)sink;
    folder->holds_rows |= batch->rows > 0;
    return groups_fold(&folder->groups, batch, FORM_RAW);
}

static bool fold_within_bounds(GroupCombiner *folder, const Batch *batch) {
    if (!fold_all(&folder->sink, batch))
        return false;
    if (!combiner_is_full(&folder->combiner, groups_state_bytes(&folder->groups)))
        return true;
    if (!group_combiner_finish(folder))
        return false;
    groups_reset(&folder->groups);
    return combiner_restart(&folder->combiner);
}

static bool fold_hot(Sink *sink, const Batch *batch) {
    return fold_within_bounds((GroupCombiner *)((char *)sink - offsetof(GroupCombiner, hot)), batch);
}

static bool pass_raw(RowSink *sink, const RowBatch *batch) {
    GroupCombiner *folder = (GroupCombiner *)((char *)sink - offsetof(GroupCombiner, bypass));
    return combiner_pass(&folder->combiner, folder->raw.layout, batch, folder->next, &folder->hot_rows.sink);
}

static bool fold_or_bypass(Sink *sink, const Batch *batch) {
    GroupCombiner *folder = (GroupCombiner *)sink;
    return combiner_bypasses(&folder->combiner, batch->rows) ? folder->raw.sink.push(&folder->raw.sink, batch)
                                                             : fold_within_bounds(folder, batch);
}

static uint64_t text_bytes(const Schema *schema, const Batch *batch) {
    uint64_t bytes = 0;
    for (uint32_t column = 0; column < schema->count; column++) {
        if (schema->fields[column].type.kind != TYPE_STRING)
            continue;
        const Bytes *texts = batch->columns[column].values;
        for (uint32_t row = 0; row < batch->rows; row++)
            bytes += texts[row].size;
    }
    return bytes;
}

// The rows of a batch may all point to a few long strings, as after a join, but each group keeps copies of its own.
static bool fold_in_slices(Sink *sink, const Batch *batch) {
    GroupCombiner *folder = (GroupCombiner *)sink;
    const Schema *schema = &folder->raw.layout->schema;
    Batch slice = {folder->slice, batch->rows};
    for (uint32_t first = 0; first < batch->rows; first += slice.rows) {
        for (uint32_t i = 0; i < schema->count; i++)
            folder->slice[i] = vector_slice(batch->columns[i], schema->fields[i].type, first);
        slice.rows = (uint32_t)min_u64(2 * (uint64_t)slice.rows, batch->rows - first);
        while (slice.rows > 1 && text_bytes(schema, &slice) > SLICE_TEXT_BYTES)
            slice.rows /= 2;
        if (!fold_or_bypass(sink, &slice))
            return false;
    }
    return true;
}

bool group_combiner_init(Context *ctx, GroupCombiner *folder, const Aggregation *aggregation, RowSink *raw,
                         RowSink *partial) {
    const RowLayout *layout = aggregation->raw;
    *folder = (GroupCombiner){.sink = {fold_all},
                              .bypass = {pass_raw},
                              .hot = {fold_hot},
                              .next = raw,
                              .combiner = {.table = {.ctx = ctx}},
                              .raw = encoder_for(ctx, layout, &folder->bypass),
                              .partial = encoder_for(ctx, aggregation->partial, partial)};
    if (!groups_init(&folder->groups, aggregation, &folder->combiner.table))
        return false;
    if (!layout->key_count)
        return true;
    folder->sink.push = layout->string_count ? fold_in_slices : fold_or_bypass;
    folder->slice = allocate(ctx, layout->schema.count, sizeof(Vector));
    return folder->slice && combiner_init(ctx, &folder->combiner, aggregation->keys) &&
           decoder_init(ctx, &folder->hot_rows, &layout->schema, layout, NULL, &folder->hot);
}

void group_combiner_free(GroupCombiner *folder) {
    free(folder->slice);
    decoder_free(&folder->hot_rows);
    groups_free(&folder->groups);
    combiner_free(&folder->combiner);
    encoder_free(&folder->raw);
    encoder_free(&folder->partial);
}
