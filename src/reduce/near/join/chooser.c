// A query asks the index for its k best rows and a few more. If the condition rejects no more than those few, or the
// index had no others, the best k of the rest are the answer. Otherwise it asks again for four times as many more. So
// its cost follows the number of rows that are better than its answer, and the next slice starts with what this needed.
//
// Where the index cannot order by the distance, it gives all rows in reach, and each is scored.
//
// At home, a row whose reach up to its last partner lies within the cell is done. Any other wanders with that limit.
#include "reduce/near/join/chooser.h"

#include <math.h>

// Queries go in parts, so that no contest keeps more entries.
enum { MOST_WINNERS = 128 << 10, EXTRA_GROWTH = 4, MANY_ASK_AGAIN = 8, FEW_NEED_EXTRA = 32 };

// No lesser distance overflows, even as a square in float32.
static const double LONGEST_SAFE = 1e17;

bool chooser_init(Chooser *chooser, Trial *trial, Ledger *ledger, RowSink *replies) {
    chooser->trial = trial;
    chooser->ledger = ledger;
    return contest_init(&chooser->contest, trial) &&
           recorder_init(trial->ctx, &chooser->recorder, trial->spec, replies);
}

void chooser_free(Chooser *chooser) {
    contest_free(&chooser->contest);
    recorder_free(&chooser->recorder);
}

bool chooser_take(Chooser *chooser) {
    return trial_test(chooser->trial, chooser->rejected) && trial_drop_repeats(chooser->trial, chooser->rejected) &&
           contest_enter(&chooser->contest);
}

static uint32_t more_than(uint32_t extra) {
    return extra ? (uint32_t)min_u64((uint64_t)extra * EXTRA_GROWTH, INT32_MAX) : 1;
}

VECTORISED static uint32_t mark_short(const uint32_t *restrict stopped, const uint32_t *restrict rejected, size_t count,
                                      uint32_t extra, uint32_t *restrict marks) {
    uint32_t marked = 0;
    for (size_t i = 0; i < count; i++)
        marked += marks[i] = stopped[i] & (rejected[i] > extra);
    return marked;
}

static void adapt_extra(Chooser *chooser, uint32_t asked, uint32_t asking_again) {
    uint32_t marks[ROW_BATCH];
    if (asking_again > asked / MANY_ASK_AGAIN)
        chooser->extra = more_than(chooser->extra);
    else if (chooser->extra && mark_short(chooser->stopped, chooser->rejected, chooser->trial->slice->rows->count,
                                          chooser->extra / EXTRA_GROWTH, marks) <= asked / FEW_NEED_EXTRA)
        chooser->extra /= EXTRA_GROWTH;
}

static bool enter_best(Chooser *chooser, uint32_t *queries, uint32_t count, bool are_guests) {
    Trial *trial = chooser->trial;
    const Slice *slice = trial->slice;
    const NearSpec *spec = trial->spec;
    const uint32_t size = slice->rows->count;
    const Seeking seeking = spec->nearness->choosing == CHOOSE_LATEST ? SEEK_SOME
                            : spec_ball_orders(spec)                  ? SEEK_NEAREST
                                                                      : SEEK_ALL;
    for (uint32_t extra = chooser->extra, round = 0; count; extra = more_than(extra), round++) {
        const uint32_t most = (uint32_t)spec->nearness->count + extra;
        memset(chooser->rejected, 0, size * sizeof *chooser->rejected);
        memset(chooser->stopped, 0, size * sizeof *chooser->stopped);
        for (uint32_t i = 0; (are_guests || round) && i < count; i++)
            chooser->limits[queries[i]] = are_guests ? tag_of(slice->rows->rows[queries[i]]).limit : (double)INFINITY;
        const Search search = {most > trial->index.rows.count ? SEEK_ALL : seeking,
                               most,
                               slice->extents,
                               slice->groups,
                               queries,
                               count,
                               chooser->stopped,
                               chooser->limits};
        if (!near_index_search(&trial->index, &search, &trial->candidates))
            return false;
        uint32_t again[ROW_BATCH];
        count = mark_short(chooser->stopped, chooser->rejected, size, extra, again);
        if (round == 0 && seeking != SEEK_ALL)
            adapt_extra(chooser, search.count, count);
        if (count && !contest_withdraw(&chooser->contest, again))
            return false;
        count = count ? pick_marked(again, MARK_NONZERO, NULL, size, queries) : 0;
    }
    return true;
}

VECTORISED static void mark_leaving(const int64_t *restrict lows, const int64_t *restrict highs, size_t count,
                                    KeyRange region, uint32_t *restrict marks) {
    for (size_t i = 0; i < count; i++)
        marks[i] |= reach_leaves((KeyRange){lows[i], highs[i]}, region);
}

// Marks the rows from `first` to `end` that may have a better partner elsewhere.
static void mark_wanderers(Chooser *chooser, uint32_t first, uint32_t end, uint32_t *marks) {
    const Trial *trial = chooser->trial;
    const Geometry *geometry = &trial->spec->searched;
    Extents *extents = trial->slice->extents;
    const uint32_t has_keys = geometry->sides[LEFT].layout->key_count > 0;
    memset(marks, 0, extents->count * sizeof *marks);
    for (size_t i = first; chooser->is_partial && i < end; i++)
        marks[i] = 1;
    // Without hulls every row is in the cell that its hash leads to.
    const uint32_t axes = geometry->axes + (geometry->ball_axes ? has_keys : 0);
    if (!chooser->is_partial && !region_has_ends(trial->region, axes))
        return;
    for (size_t i = first; geometry->nearness->choosing == CHOOSE_LATEST && i < end; i++)
        chooser->limits[i] = chooser->contest.sizes[i] ? 0 : (double)INFINITY;
    extents_narrow(extents, chooser->limits);
    if (geometry->ball_axes)
        extents_reach(extents, trial->slice->rows);
    for (size_t axis = 0; axis < axes; axis++)
        mark_leaving(extents->lows + axis * AXIS_STRIDE + first, extents->highs + axis * AXIS_STRIDE + first,
                     end - first, trial->region[axis], marks + first);
}

static bool send_wanderers(Chooser *chooser, const uint32_t *marks) {
    const RowBatch *all = chooser->trial->slice->rows;
    uint32_t places[ROW_BATCH];
    double limits[ROW_BATCH];
    RowBatch rows;
    rows_set_count(&rows, pick_marked(marks, MARK_NONZERO, NULL, all->count, places));
    for (uint32_t i = 0; i < rows.count; i++) {
        rows.rows[i] = all->rows[places[i]];
        limits[i] = chooser->limits[places[i]];
    }
    return !rows.count || (contest_withdraw(&chooser->contest, marks) &&
                           ledger_issue(chooser->ledger, &rows, limits, chooser->wanderers));
}

static bool give_winners(Chooser *chooser, uint32_t first, uint32_t end, uint32_t *has_left) {
    Trial *trial = chooser->trial;
    const Contest *contest = &chooser->contest;
    for (uint32_t done = 0, count = 0; done < contest->count; done += count) {
        count = (uint32_t)min_u64(BATCH_ROWS, contest->count - done);
        trial_pick_rows(trial, contest_queries(contest) + done, contest_items(contest) + done, count);
        if (!decoder_push_pairs(&trial->output, trial->rows[LEFT], trial->rows[RIGHT], count))
            return false;
    }
    if (!join_keeps_unmatched(trial->spec->join.kind, LEFT))
        return true;
    for (uint32_t i = 0; i < trial->slice->rows->count; i++)
        has_left[i] = has_left[i] || contest->sizes[i] || i < first || i >= end;
    RowBatch alone;
    rows_pick(trial->slice->rows, has_left, MARK_ZERO, &alone);
    return trial_give_alone(trial, LEFT, &alone);
}

VECTORISED static bool any_far(const uint32_t *sizes, const double *limits, const double *radii, size_t count) {
    uint64_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= (uint64_t)(sizes[i] != 0) & (uint64_t)(limits[i] > LONGEST_SAFE) & (uint64_t)(radii[i] > LONGEST_SAFE);
    return any;
}

static bool choose_for_part(Chooser *chooser, uint32_t first, uint32_t end, bool are_guests) {
    uint32_t queries[ROW_BATCH];
    uint32_t has_left[ROW_BATCH] = {0};
    const uint32_t count = pick_marked(chooser->trial->slice->groups + first, MARK_NONZERO, NULL, end - first, queries);
    for (uint32_t i = 0; first && i < count; i++)
        queries[i] += first;
    contest_start(&chooser->contest, are_guests);
    if (!enter_best(chooser, queries, count, are_guests))
        return false;
    const Extents *extents = chooser->trial->slice->extents;
    const Ball *ball = &chooser->trial->spec->nearness->ball;
    if (ball->metric == METRIC_SPACE && !extents->geometry->is_ruler &&
        any_far(chooser->contest.sizes, chooser->limits, ball->radii[RIGHT] ? chooser->limits : extents->radii,
                extents->count))
        contest_doubt(&chooser->contest);
    if (chooser->wanderers)
        mark_wanderers(chooser, first, end, has_left);
    return (!chooser->wanderers || send_wanderers(chooser, has_left)) && contest_decide(&chooser->contest) &&
           (are_guests ? recorder_reply(&chooser->recorder, &chooser->contest)
                       : give_winners(chooser, first, end, has_left));
}

VECTORISED static void lift_limits(double *limits, size_t count) {
    for (size_t i = 0; i < count; i++)
        limits[i] = INFINITY;
}

bool chooser_search(Chooser *chooser, bool are_guests) {
    const uint32_t count = chooser->trial->slice->rows->count;
    const uint32_t part = (uint32_t)max_u64(1, MOST_WINNERS / max_u64(chooser->trial->spec->nearness->count, 1));
    lift_limits(chooser->limits, count);
    for (uint32_t first = 0; first < count; first += part)
        if (!choose_for_part(chooser, first, (uint32_t)min_u64(count, (uint64_t)first + part), are_guests))
            return false;
    return true;
}
