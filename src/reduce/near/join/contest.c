#include "reduce/near/join/contest.h"

#include "reduce/near/index/slots.h"

#include <math.h>

enum { FEWEST_CULLED = 8 * BATCH_ROWS, MOST_INSERTED = 16 };

typedef struct {
    uint64_t score;
    uint32_t item;
} Entry;

bool contest_init(Contest *contest, Trial *trial) {
    const NearSpec *spec = trial->spec;
    contest->trial = trial;
    if (spec->nearness->choosing != CHOOSE_NEAREST)
        return true;
    contest->distance = evaluator_create(trial->ctx, &spec->distance_columns, &spec->nearness->distance, 1);
    return contest->distance && decoder_init(trial->ctx, &contest->input, &spec->distance_columns,
                                             spec->join.layouts[LEFT], spec->join.layouts[RIGHT], NULL);
}

void contest_free(Contest *contest) {
    Buffer *const buffers[] = {&contest->entries[0], &contest->entries[1], &contest->scores, &contest->ranked,
                               &contest->places};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    decoder_free(&contest->input);
    evaluator_free(contest->distance);
}

void contest_start(Contest *contest, bool wants_scores) {
    const size_t queries = contest->trial->slice->rows->count;
    contest->wants_scores = wants_scores;
    contest->may_lack = contest->distance && !spec_ball_orders(contest->trial->spec);
    contest->count = contest->scored = 0;
    contest->culled_at = FEWEST_CULLED;
    contest->has_bars = false;
    memset(contest->sizes, 0, queries * sizeof *contest->sizes);
}

void contest_doubt(Contest *contest) {
    contest->may_lack = true;
    contest->scored = 0;
}

static void mark_lacking(Vector distances, TypeKind kind, uint32_t count, uint32_t *marks) {
    for (uint32_t i = 0; i < count; i++)
        marks[i] = (distances.nulls && distances.nulls[i]) ||
                   (kind == TYPE_FLOAT64 && !isfinite(((const double *)distances.values)[i])) ||
                   (kind == TYPE_FLOAT32 && !isfinite(((const float *)distances.values)[i]));
}

// Marks the entries whose distance is not a number.
static bool find_scores(Contest *contest, uint32_t first, uint32_t count, uint64_t *scores, uint32_t *marks) {
    Trial *trial = contest->trial;
    const uint32_t *items = contest_items(contest) + first;
    memset(marks, 0, count * sizeof *marks);
    for (uint32_t i = 0; !contest->distance && i < count; i++)
        scores[i] = (uint64_t)(line_key(&trial->index.line, items[i]) ^ INT64_MAX);
    if (!contest->distance)
        return true;
    const Field field = {.type = trial->spec->nearness->distance->type, .nullable = true};
    const RowLayout layout = {.schema = {&field, 1}};
    const SortOrder order = sort_order(&layout, &(SortKey){0}, 1);
    Batch pairs;
    Vector distances;
    trial_pick_rows(trial, contest_queries(contest) + first, items, count);
    if (!decode_pairs(&contest->input, trial->rows[LEFT], trial->rows[RIGHT], count, &pairs) ||
        !evaluator_run(contest->distance, &pairs, &distances))
        return false;
    sort_first_digits(&order, &(Batch){&distances, count}, scores);
    if (contest->may_lack)
        mark_lacking(distances, field.type.kind, count, marks);
    return true;
}

// Drops the entries that cannot win on the way. Those before `first` are left alone.
static bool score_from(Contest *contest, uint32_t first) {
    if (!buffer_reserve(contest->trial->ctx, &contest->scores, contest->count * sizeof(uint64_t)))
        return false;
    uint32_t *queries = contest_queries(contest);
    uint32_t *items = contest_items(contest);
    const uint32_t most = contest->distance ? contest->input.batch_rows : BATCH_ROWS;
    uint32_t kept = first;
    for (uint32_t count = 0; first < contest->count; first += count) {
        uint64_t scores[BATCH_ROWS];
        uint32_t marks[BATCH_ROWS];
        count = (uint32_t)min_u64(most, contest->count - first);
        if (!find_scores(contest, first, count, scores, marks))
            return false;
        for (uint32_t i = 0; contest->has_bars && i < count; i++)
            marks[i] |= scores[i] > contest->bars[queries[first + i]];
        for (uint32_t i = 0, left = pick_marked(marks, MARK_ZERO, NULL, count, marks); i < left; i++, kept++) {
            queries[kept] = queries[first + marks[i]];
            items[kept] = items[first + marks[i]];
            contest_scores(contest)[kept] = scores[marks[i]];
        }
    }
    contest->count = contest->scored = kept;
    return true;
}

static int compare_entries(const void *first, const void *second, void *state) {
    const Trial *trial = state;
    const Entry *a = first;
    const Entry *b = second;
    if (a->score != b->score)
        return a->score < b->score ? -1 : 1;
    SortOrder ties = trial->spec->ties;
    ties.keys += trial->spec->operand_count;
    ties.key_count -= trial->spec->operand_count;
    return sort_compare(&ties, ties.key_count, row_list_at(&trial->index.rows, a->item),
                        row_list_at(&trial->index.rows, b->item));
}

// Brings the best `wanted` to the front, in order.
static void rank_entries(Trial *trial, Entry *entries, uint32_t count, uint32_t wanted) {
    if (wanted > MOST_INSERTED) {
        qsort_r(entries, count, sizeof *entries, compare_entries, trial);
        return;
    }
    for (uint32_t i = 1; i < count; i++) {
        const Entry entry = entries[i];
        uint32_t at = (uint32_t)min_u64(i, wanted);
        for (; at && entry.score <= entries[at - 1].score && compare_entries(&entry, &entries[at - 1], trial) < 0; at--)
            entries[at] = entries[at - 1];
        entries[at] = entry;
    }
}

// Cuts the entries from `first` on to the best of each query. The queries of those before have no others.
static bool cull(Contest *contest, uint32_t first) {
    Trial *trial = contest->trial;
    if (!score_from(contest, (uint32_t)max_u64(first, contest->scored)))
        return false;
    const uint32_t count = contest->count - first;
    const uint32_t slots = trial->slice->rows->count;
    const uint32_t wanted = (uint32_t)trial->spec->nearness->count;
    if (!buffer_reserve(trial->ctx, &contest->ranked, count * sizeof(Entry)) ||
        !buffer_reserve(trial->ctx, &contest->places, count * sizeof(uint32_t)))
        return false;
    uint32_t starts[ROW_BATCH + 1];
    uint32_t *places = (uint32_t *)contest->places.data;
    Entry *ranked = (Entry *)contest->ranked.data;
    slots_sort(contest_queries(contest) + first, count, slots, starts, places);
    for (uint32_t i = 0; i < count; i++)
        ranked[places[i]] = (Entry){contest_scores(contest)[first + i], contest_items(contest)[first + i]};
    uint32_t kept = first;
    for (uint32_t query = 0; query < slots; query++) {
        Entry *entries = ranked + starts[query];
        const uint32_t size = starts[query + 1] - starts[query];
        if (size > wanted)
            rank_entries(trial, entries, size, wanted);
        const uint32_t winners = (uint32_t)min_u64(size, wanted);
        uint64_t worst = 0;
        for (uint32_t i = 0; i < winners; i++, kept++) {
            contest_queries(contest)[kept] = query;
            contest_items(contest)[kept] = entries[i].item;
            contest_scores(contest)[kept] = entries[i].score;
            worst = max_u64(worst, entries[i].score);
        }
        contest->bars[query] = winners == wanted ? worst : UINT64_MAX;
        contest->sizes[query] = size || !first ? winners : contest->sizes[query];
    }
    contest->has_bars = true;
    contest->count = contest->scored = kept;
    contest->culled_at = (uint32_t)max_u64(FEWEST_CULLED, 2 * (uint64_t)kept);
    return true;
}

bool contest_enter(Contest *contest) {
    Context *ctx = contest->trial->ctx;
    const Candidates *candidates = &contest->trial->candidates;
    const size_t count = candidates->count;
    contest->entries[0].size = contest->entries[1].size = contest->count * sizeof(uint32_t);
    if (!buffer_append(ctx, &contest->entries[0], candidates->queries, count * sizeof(uint32_t)) ||
        !buffer_append(ctx, &contest->entries[1], candidates->items, count * sizeof(uint32_t)))
        return false;
    for (size_t i = 0; i < count; i++)
        contest->sizes[candidates->queries[i]]++;
    contest->count += candidates->count;
    return contest->count < contest->culled_at || cull(contest, 0);
}

// Leaves in `marks` that of each entry's query.
static bool mark_entries(Contest *contest, const uint32_t *by_query, uint32_t **marks) {
    if (!buffer_reserve(contest->trial->ctx, &contest->places, contest->count * sizeof(uint32_t)))
        return false;
    *marks = (uint32_t *)contest->places.data;
    for (size_t i = 0, count = contest->count; i < count; i++)
        (*marks)[i] = by_query[contest_queries(contest)[i]];
    return true;
}

bool contest_withdraw(Contest *contest, const uint32_t *queries) {
    uint32_t *marks = NULL;
    if (!mark_entries(contest, queries, &marks))
        return false;
    (void)pick_marked(marks, MARK_ZERO, contest_items(contest), contest->count, contest_items(contest));
    contest->count = pick_marked(marks, MARK_ZERO, contest_queries(contest), contest->count, contest_queries(contest));
    contest->scored = 0;
    for (uint32_t query = 0; query < contest->trial->slice->rows->count; query++)
        contest->sizes[query] &= -(uint32_t)!queries[query];
    return true;
}

VECTORISED static bool mark_contested(const uint32_t *restrict sizes, size_t count, uint32_t wanted,
                                      uint32_t *restrict marks) {
    uint32_t any = 0;
    for (size_t i = 0; i < count; i++)
        any |= marks[i] = sizes[i] > wanted;
    return any;
}

bool contest_decide(Contest *contest) {
    const Trial *trial = contest->trial;
    uint32_t contested[ROW_BATCH];
    uint32_t *marks = NULL;
    if (contest->wants_scores || contest->may_lack)
        return cull(contest, 0);
    if (!mark_contested(contest->sizes, trial->slice->rows->count, (uint32_t)trial->spec->nearness->count, contested))
        return true;
    if (!mark_entries(contest, contested, &marks) ||
        !buffer_reserve(trial->ctx, &contest->ranked, contest->count * sizeof(uint32_t)))
        return false;
    uint32_t certain = 0;
    for (size_t i = 0; i < 2; i++) {
        uint32_t *values = (uint32_t *)contest->entries[i].data;
        uint32_t *others = (uint32_t *)contest->ranked.data;
        const uint32_t count = pick_marked(marks, MARK_NONZERO, values, contest->count, others);
        certain = pick_marked(marks, MARK_ZERO, values, contest->count, values);
        memcpy(values + certain, others, count * sizeof *values);
    }
    contest->scored = 0;
    return cull(contest, certain);
}
