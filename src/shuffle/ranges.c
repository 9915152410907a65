// All ranks thin their samples to one stride, so that every key stands for equally many rows, and gather them. From the
// same sample each works out the same splitters. A row between two splitters has one rank. A row equal to a splitter
// may go to any rank that this key's stretch of the sample covers, and such rows are dealt over that stretch, so a
// common key does not overload one rank. Either way no rank gets a key below one of an earlier rank.
#include "shuffle/ranges.h"

#include "base/budget.h"
#include "shuffle/comm.h"

enum { KEYS_PER_RANK = 2048, FEWEST_KEYS_PER_RANK = 4, SMALLEST_SAMPLE = 24576, FRACTION_BITS = 32, TURN_BITS = 16 };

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

bool ranges_init(Arena *arena, RankRanges *ranges, const SortOrder *order, SortedKeys sample) {
    const uint32_t ranks = arena->ctx->ranks;
    ranges->spans = ARENA_NEW(arena, RankSpan, 2 * (size_t)ranks);
    ranges->turn = arena->ctx->rank * TURN_STEP;
    if (!ranges->spans || !splitters_init(arena, &ranges->splitters, order, sample, ranks))
        return false;
    const uint64_t all = (uint64_t)ranks << FRACTION_BITS;
    for (size_t i = 0; i <= ranges->splitters.count; i++) {
        const Cut *cut = &ranges->splitters.cuts[i];
        ranges->spans[2 * i].start = (uint64_t)cut->part << FRACTION_BITS;
        if (i == ranges->splitters.count)
            break;
        const uint64_t start = share_start(all, cut->first, sample.count);
        ranges->spans[2 * i + 1] = (RankSpan){start, (share_start(all, cut->end, sample.count) - start) >> TURN_BITS};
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
