// A batch is either folded into the groups, or encoded and sent on raw, as reduce/table/combiner.c decides. Of raw
// rows, those with hot keys are decoded again and folded after all. When the table is full, and at the end, all its
// groups leave as partial states. So each input row reaches the reducer exactly once: raw, or within one partial state.
//
// Rows in laps often have a key that is one for many laps and then moves on for good, as the month does. The groups
// leave at such a turn too, which keeps the table small. Once that key is back at its first value, they stay.
#include "reduce/group/group_combiner.h"

#include "data/match.h"

enum { FEWEST_TO_TURN = 8 * BATCH_ROWS, FEWEST_LAPS = 4 };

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

static bool empty_table(GroupCombiner *folder) {
    if (!group_combiner_finish(folder))
        return false;
    groups_reset(&folder->groups);
    return combiner_restart(&folder->combiner);
}

static bool fold_within_bounds(GroupCombiner *folder, const Batch *batch) {
    return fold_all(&folder->sink, batch) &&
           (!combiner_is_full(&folder->combiner, groups_state_bytes(&folder->groups)) || empty_table(folder));
}

static bool fold_hot(Sink *sink, const Batch *batch) {
    return fold_within_bounds((GroupCombiner *)((char *)sink - offsetof(GroupCombiner, hot)), batch);
}

static bool pass_raw(RowSink *sink, const RowBatch *batch) {
    GroupCombiner *folder = (GroupCombiner *)((char *)sink - offsetof(GroupCombiner, bypass));
    return combiner_pass(&folder->combiner, folder->raw.layout, batch, folder->next, &folder->hot_rows.sink);
}

static bool fold_or_bypass(GroupCombiner *folder, const Batch *batch) {
    return combiner_bypasses(&folder->combiner, batch->rows) ? folder->raw.sink.push(&folder->raw.sink, batch)
                                                             : fold_within_bounds(folder, batch);
}

static bool fold_in_laps(GroupCombiner *folder, const Batch *batch) {
    const KeyTrail *trail = &folder->groups.trail;
    if (!folder->origin.count && batch->rows && !key_trail_begin(&folder->origin, batch))
        return false;
    const bool has_paid = trail->count >= FEWEST_TO_TURN && folder->combiner.rows_seen / FEWEST_LAPS >= trail->count;
    uint32_t key = 0;
    const uint32_t turn = has_paid ? key_trail_find_turn(trail, batch, &key) : batch->rows;
    if (turn == batch->rows)
        return fold_or_bypass(folder, batch);
    const Schema *schema = &folder->raw.layout->schema;
    const Batch rest = batch_slice(schema, batch, turn, batch->rows, folder->slice + schema->count);
    folder->leaves_at_turns =
        !vectors_match(trail->keys.schema.fields[key].type, rest.columns[key], folder->origin.keys.columns[key], 1);
    return (!turn || fold_or_bypass(folder, &(Batch){batch->columns, turn})) && empty_table(folder) &&
           fold_or_bypass(folder, &rest);
}

static bool fold_keyed(Sink *sink, const Batch *batch) {
    GroupCombiner *folder = (GroupCombiner *)sink;
    return (folder->leaves_at_turns ? fold_in_laps : fold_or_bypass)(folder, batch);
}

static bool fold_slice(Sink *sink, const Batch *batch) {
    return fold_keyed((Sink *)((char *)sink - offsetof(GroupCombiner, slices)), batch);
}

static bool fold_in_slices(Sink *sink, const Batch *batch) {
    GroupCombiner *folder = (GroupCombiner *)sink;
    return batch_push_by_text(&folder->raw.layout->schema, batch, folder->slice, &folder->slices);
}

bool group_combiner_init(Context *ctx, GroupCombiner *folder, const Aggregation *aggregation, KeyOrder order,
                         RowSink *raw, RowSink *partial) {
    const RowLayout *layout = aggregation->raw;
    *folder = (GroupCombiner){.sink = {fold_all},
                              .bypass = {pass_raw},
                              .slices = {fold_slice},
                              .hot = {fold_hot},
                              .next = raw,
                              .combiner = {.table = {.ctx = ctx}},
                              .raw = encoder_for(ctx, layout, &folder->bypass),
                              .partial = encoder_for(ctx, aggregation->partial, partial)};
    if (!groups_init(&folder->groups, aggregation, &folder->combiner.table))
        return false;
    if (!layout->key_count)
        return true;
    folder->sink.push = layout->string_count ? fold_in_slices : fold_keyed;
    folder->leaves_at_turns = order == KEYS_IN_LAPS;
    folder->slice = allocate(ctx, 2 * (size_t)layout->schema.count, sizeof(Vector));
    return folder->slice && groups_use_cache(&folder->groups) &&
           (order != KEYS_IN_LAPS ||
            (groups_use_trail(&folder->groups) && key_trail_init(ctx, &folder->origin, &aggregation->keys->schema))) &&
           combiner_init(ctx, &folder->combiner, aggregation->keys,
                         order == KEYS_IN_LAPS ? COMBINER_FOR_LAPS : COMBINER_IN_CACHE) &&
           decoder_init(ctx, &folder->hot_rows, &layout->schema, layout, NULL, &folder->hot);
}

void group_combiner_free(GroupCombiner *folder) {
    free(folder->slice);
    key_trail_free(&folder->origin);
    decoder_free(&folder->hot_rows);
    groups_free(&folder->groups);
    combiner_free(&folder->combiner);
    encoder_free(&folder->raw);
    encoder_free(&folder->partial);
}

bool group_combiner_restart(GroupCombiner *folder) {
    folder->holds_rows = false;
    groups_reset(&folder->groups);
    return combiner_start_anew(&folder->combiner) && groups_use_cache(&folder->groups);
}
