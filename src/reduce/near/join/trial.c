// Two rows that were both copied can meet in several cells. Their pair belongs to the one that holds the least point
// that both reach, which all of those cells work out alike.
#include "reduce/near/join/trial.h"

bool trial_init(Context *ctx, Trial *trial, const NearSpec *spec, Sink *sink) {
    const JoinSpec *join = &spec->join;
    const RunOrder runs = {NULL, spec_chooses(spec) ? &spec->ties : NULL, spec->operand_count};
    trial->ctx = ctx;
    trial->spec = spec;
    const bool both_copied = !spec->dealt.sides[LEFT].is_points && !spec->dealt.sides[RIGHT].is_points;
    for (Side side = LEFT; both_copied && side <= RIGHT; side++)
        trial->reaches[side] = extents_create(ctx, &spec->dealt, side);
    const bool is_ready = near_index_init(ctx, &trial->index, &spec->searched, spec->indexed, &runs);
    trial->index.tree.arranger.leaf_size = spec->has_few_queries ? LARGE_LEAF_SIZE : LEAF_SIZE;
    return is_ready && !failed(ctx) && pair_test_init(ctx, &trial->test, join) &&
           decoder_init(ctx, &trial->output, &join->output, join->layouts[LEFT], join->layouts[RIGHT], sink);
}

void trial_free(Trial *trial) {
    near_index_free(&trial->index);
    pair_test_free(&trial->test);
    extents_free(trial->reaches[LEFT]);
    extents_free(trial->reaches[RIGHT]);
    decoder_free(&trial->output);
}

void trial_pick_rows(Trial *trial, const uint32_t *restrict queries, const uint32_t *items, uint32_t count) {
    const char *const *restrict slice = trial->slice->rows->rows;
    const char **restrict picked = trial->rows[other_side(trial->spec->indexed)];
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        picked[i] = slice[queries[i]];
    row_list_pick(&trial->index.rows, items, count, trial->rows[trial->spec->indexed]);
}

static void keep_selected(Trial *trial, const uint32_t *selected, uint32_t count, uint32_t *rejected) {
    Candidates *candidates = &trial->candidates;
    if (count == candidates->count)
        return;
    for (uint32_t i = 0, next = 0; rejected && i < candidates->count; i++) {
        const uint32_t is_kept = next < count && selected[next] == i;
        rejected[candidates->queries[i]] += is_kept ^ 1;
        next += is_kept;
    }
    for (size_t i = 0; i < count; i++) {
        const size_t place = selected[i]; // NOLINT(clang-analyzer-core.*): pick_marked() has set so many
        candidates->queries[i] = candidates->queries[place];
        candidates->items[i] = candidates->items[place];
        trial->rows[LEFT][i] = trial->rows[LEFT][place];
        trial->rows[RIGHT][i] = trial->rows[RIGHT][place];
    }
    candidates->count = count;
}

bool trial_test(Trial *trial, uint32_t *rejected) {
    const Candidates *candidates = &trial->candidates;
    uint32_t selected[BATCH_ROWS];
    uint32_t count = candidates->count;
    trial->tried += count;
    trial_pick_rows(trial, candidates->queries, candidates->items, count);
    if (trial->test.condition) {
        if (!pair_test_select(&trial->test, trial->rows[LEFT], trial->rows[RIGHT], &count, selected))
            return false;
        keep_selected(trial, selected, count, rejected);
    }
    return progress_advance(trial->ctx, 0);
}

static bool mark_others(Trial *trial, uint32_t first, uint32_t count, uint32_t *marks) {
    for (Side side = LEFT; side <= RIGHT; side++) {
        RowBatch rows;
        rows_set_count(&rows, count);
        memcpy((void *)rows.rows, (const void *)(trial->rows[side] + first), count * sizeof *rows.rows);
        if (!extents_find(trial->reaches[side], &rows))
            return false;
        extents_reach(trial->reaches[side], &rows);
    }
    memset(marks, 0, count * sizeof *marks);
    for (size_t axis = 0; axis < trial->spec->dealt.axes; axis++)
        for (size_t i = 0; i < count; i++) {
            const KeyRange left = reach_of(trial->reaches[LEFT], axis, i);
            const KeyRange right = reach_of(trial->reaches[RIGHT], axis, i);
            const int64_t least = reach_meets(right, (KeyRange){left.low, left.low}) ? left.low : right.low;
            marks[i] |= reach_leaves((KeyRange){least, least}, trial->region[axis]);
        }
    return true;
}

bool trial_drop_repeats(Trial *trial, uint32_t *rejected) {
    const uint32_t count = trial->candidates.count;
    uint32_t marks[BATCH_ROWS];
    if (!trial->reaches[LEFT] || !trial->region || !region_has_ends(trial->region, trial->spec->dealt.axes))
        return true;
    for (uint32_t first = 0; first < count; first += ROW_BATCH)
        if (!mark_others(trial, first, (uint32_t)min_u64(ROW_BATCH, count - first), marks + first))
            return false;
    keep_selected(trial, marks, pick_marked(marks, MARK_ZERO, NULL, count, marks), rejected);
    return true;
}

bool trial_give_alone(Trial *trial, Side side, const RowBatch *rows) {
    return decoder_push_pairs(&trial->output, side == LEFT ? rows->rows : NULL, side == RIGHT ? rows->rows : NULL,
                              rows->count);
}
