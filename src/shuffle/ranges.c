// All ranks thin their samples to one stride, so that every key stands for equally many rows, and gather them. From the
// same sample each works out the same splitters. A row between two splitters has one rank, and so has one that begins
// with a splitter which is not a whole key. A row equal to a splitter may go to any rank that this key's stretch of the
// sample covers, and such rows are dealt over that stretch, so a common key does not overload one rank. Either way no
// rank gets a key below one of an earlier rank.
#include "shuffle/ranges.h"

#include "base/budget.h"
#include "shuffle/comm.h"

enum { KEYS_PER_RANK = 2048, FEWEST_KEYS_PER_RANK = 4, SMALLEST_SAMPLE = 24576, FRACTION_BITS = 32, TURN_BITS = 16 };

// As shares of a rank's mean load: what a splitter may miss it by, and what rows that lie in order may exceed it by.
enum { SLACK_SHARE = 32, EXCESS_SHARE = 8 };

// All ranks get the first and the last key of each.
static const uint64_t MOST_END_BYTES = 4 * KIB;

// With fewer keys for each rank, the ranges come out uneven.
static const uint64_t SAMPLE_BYTES_PER_RANK = 8 * KIB;

// Steps of the golden ratio cover an interval evenly.
static const uint32_t TURN_STEP = 0x9e3779b9;

// A stretch of the ranks, in fixed point.
typedef struct RankSpan {
    uint64_t start; // a rank, with FRACTION_BITS after the point
    uint64_t step;  // for each of 2^TURN_BITS turns
} RankSpan;

uint64_t ranges_sample_size(const Context *ctx) {
    return max_u64(SMALLEST_SAMPLE, (uint64_t)KEYS_PER_RANK * ctx->ranks);
}

bool ranges_share_sample(Context *ctx, KeySample *sample) {
    const uint64_t most_bytes =
        max_u64(MOST_SAMPLE_BYTES, min_u64(SAMPLE_BYTES_PER_RANK * ctx->ranks, budget_work_bytes(ctx) / 4));
    uint64_t stride = sample->stride;
    if (!comm_max(ctx, &stride, 1))
        return false;
    for (;; stride *= 2) {
        while (sample->stride < stride)
            key_sample_halve(sample);
        uint64_t totals[] = {sample->count, sample->keys.size};
        if (!comm_sum(ctx, totals, COUNT_OF(totals)))
            return false;
        if (totals[0] <= sample->most &&
            (totals[1] <= most_bytes || totals[0] <= 2 * (uint64_t)FEWEST_KEYS_PER_RANK * ctx->ranks))
            break;
    }
    Buffer all = {0};
    const bool shared = comm_gather_all(ctx, buffer_bytes(&sample->keys), &all);
    buffer_free(&sample->keys);
    sample->keys = all;
    return shared;
}

uint32_t ranges_slack(const Context *ctx, SortedKeys sample) {
    return (uint32_t)max_u64(1, sample.count / ctx->ranks / SLACK_SHARE);
}

bool ranges_init(Arena *arena, RankRanges *ranges, const SortOrder *order, SortedKeys sample) {
    const uint32_t ranks = arena->ctx->ranks;
    ranges->spans = ARENA_NEW(arena, RankSpan, 2 * (size_t)ranks);
    ranges->turn = arena->ctx->rank * TURN_STEP;
    if (!ranges->spans ||
        !splitters_init(arena, &ranges->splitters, order, sample, ranks, ranges_slack(arena->ctx, sample)))
        return false;
    const uint64_t all = (uint64_t)ranks << FRACTION_BITS;
    for (size_t i = 0; i <= ranges->splitters.count; i++) {
        const Cut *cut = &ranges->splitters.cuts[i];
        ranges->spans[2 * i].start = (uint64_t)cut->part << FRACTION_BITS;
        if (i == ranges->splitters.count)
            break;
        const uint64_t start = share_start(all, cut->first, sample.count);
        const uint64_t length = share_start(all, cut->end, sample.count) - start;
        ranges->spans[2 * i + 1] = ranges->splitters.keys[i]->is_whole ? (RankSpan){start, length >> TURN_BITS}
                                                                       : (RankSpan){start + length / 2, 0};
    }
    return true;
}

SortedKeys ranges_own_sample(const Context *ctx, SortedKeys sample) {
    const uint64_t first = share_start(sample.count, ctx->rank, ctx->ranks);
    const uint64_t end = share_start(sample.count, ctx->rank + 1, ctx->ranks);
    return (SortedKeys){first < end ? sample.keys + first : NULL, (uint32_t)(end - first)};
}

void ranges_choose(RankRanges *ranges, const RowBatch *batch, uint32_t *ranks) {
    splitters_place(&ranges->splitters, batch, ranks);
    uint32_t turn = ranges->turn;
    for (size_t i = 0, count = batch->count; i < count; i++, turn += TURN_STEP) {
        const RankSpan *span = &ranges->spans[ranks[i]];
        ranks[i] = (uint32_t)((span->start + span->step * (turn >> (32 - TURN_BITS))) >> FRACTION_BITS);
    }
    ranges->turn = turn;
}

// What a rank with rows tells the others. Its first key and its last follow.
typedef struct {
    uint64_t rank;
    uint64_t rows;
    TieRun first_run;
} Stretch;

// Walks the ranks' stretches, and moves each first run that ties with the last one before it to that run's rank.
static GivenRanges join_stretches(const Context *ctx, Bytes stretches, uint64_t most_rows) {
    GivenRanges given = {.are_ranges = true, .owner = ctx->rank};
    const SpelledKey *before = NULL;
    Stretch owner = {0}; // of the last run so far, with the rows that it gains as its `first_run`
    for (const char *at = stretches.data; at < stretches.data + stretches.size;) {
        const Stretch *stretch = (const Stretch *)at;
        const SpelledKey *first = (const SpelledKey *)(stretch + 1);
        const SpelledKey *last = (const SpelledKey *)((const char *)first + spelled_size(first));
        const int order = before ? spelled_compare(before, first) : -1;
        const TieRun moved = order == 0 ? stretch->first_run : (TieRun){0};
        owner.rows += moved.rows;
        owner.first_run.bytes += moved.bytes;
        given.are_ranges &= order <= 0 && max_u64(owner.rows, stretch->rows) <= most_rows &&
                            owner.first_run.bytes <= longest_tie_run(ctx);
        given.splits_ties |= moved.rows > 0;
        if (moved.rows && stretch->rank == ctx->rank)
            given.owner = (uint32_t)owner.rank;
        if (moved.rows < stretch->rows)
            owner = (Stretch){.rank = stretch->rank, .rows = stretch->rows};
        before = last;
        at = (const char *)last + spelled_size(last);
    }
    return given;
}

bool ranges_find_given(Context *ctx, const OrderWatch *watch, GivenRanges *given) {
    uint64_t sums[] = {!watch->is_in_order || watch->ends.size > MOST_END_BYTES, watch->rows};
    *given = (GivenRanges){0};
    if (!comm_sum(ctx, sums, COUNT_OF(sums)))
        return false;
    if (sums[0])
        return true;
    Buffer mine = {0};
    Buffer all = {0};
    if (watch->rows && buffer_append(ctx, &mine, &(Stretch){ctx->rank, watch->rows, watch->first_run}, sizeof(Stretch)))
        (void)buffer_append(ctx, &mine, watch->ends.data, watch->ends.size); // the gathering reports a failure
    const bool gathered = comm_gather_all(ctx, buffer_bytes(&mine), &all);
    const uint64_t mean = sums[1] / ctx->ranks;
    if (gathered)
        *given = join_stretches(ctx, buffer_bytes(&all), mean + mean / EXCESS_SHARE + 1);
    buffer_free(&mine);
    buffer_free(&all);
    return gathered;
}
