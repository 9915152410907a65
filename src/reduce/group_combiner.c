#include "reduce/group_combiner.h"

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

static bool fold_or_bypass(Sink *sink, const Batch *batch) {
    GroupCombiner *folder = (GroupCombiner *)sink;
    if (combiner_bypasses(&folder->combiner, batch->rows))
        return folder->raw.sink.push(&folder->raw.sink, batch);
    if (!fold_all(sink, batch))
        return false;
    if (!combiner_is_full(&folder->combiner, groups_state_bytes(&folder->groups)))
        return true;
    if (!group_combiner_finish(folder))
        return false;
    groups_reset(&folder->groups);
    return combiner_restart(&folder->combiner);
}

bool group_combiner_init(Context *ctx, GroupCombiner *folder, const Aggregation *aggregation, RowSink *raw,
                         RowSink *partial) {
    const bool keyed = aggregation->keys->key_count > 0;
    *folder = (GroupCombiner){.sink = {keyed ? fold_or_bypass : fold_all},
                              .combiner = {.table = {.ctx = ctx}},
                              .raw = encoder_for(ctx, aggregation->raw, raw),
                              .partial = encoder_for(ctx, aggregation->partial, partial)};
    return groups_init(&folder->groups, aggregation, &folder->combiner.table) &&
           (!keyed || combiner_init(ctx, &folder->combiner, aggregation->keys));
}

void group_combiner_free(GroupCombiner *folder) {
    groups_free(&folder->groups);
    combiner_free(&folder->combiner);
    encoder_free(&folder->raw);
    encoder_free(&folder->partial);
}
