#include "reduce/near/cells/ladder.h"

enum { SLOTS_PER_LEAF = 4 };

void ladder_free(Ladder *ladder) {
    buffer_free(&ladder->lasts);
    buffer_free(&ladder->leaves);
    buffer_free(&ladder->firsts);
}

bool ladder_add(Context *ctx, Ladder *ladder, int64_t last, uint32_t leaf) {
    return buffer_append(ctx, &ladder->lasts, &last, sizeof last) &&
           buffer_append(ctx, &ladder->leaves, &leaf, sizeof leaf);
}

static size_t cut_count(const Ladder *ladder) {
    return ladder->lasts.size / sizeof(int64_t) - 1;
}

VECTORISED static void find_slots(const Ladder *ladder, const int64_t *restrict keys, size_t count,
                                  uint32_t *restrict slots) {
    const int64_t least = ((const int64_t *)ladder->lasts.data)[0];
    const int64_t greatest = ((const int64_t *)ladder->lasts.data)[cut_count(ladder) - 1];
    const uint64_t shift = ladder->shift;
    for (size_t i = 0; i < count; i++) {
        const int64_t key = keys[i] < least ? least : keys[i] > greatest ? greatest : keys[i];
        slots[i] = (uint32_t)(((uint64_t)key - (uint64_t)least) >> shift);
    }
}

bool ladder_finish(Context *ctx, Ladder *ladder) {
    int64_t *lasts = (int64_t *)ladder->lasts.data;
    const size_t cuts = cut_count(ladder);
    lasts[cuts] = INT64_MAX;
    while (((uint64_t)lasts[cuts - 1] - (uint64_t)lasts[0]) >> ladder->shift >= 2 * cuts * SLOTS_PER_LEAF)
        ladder->shift++;
    for (uint32_t cut = 0, first = 0; cut < cuts; cut++) {
        uint32_t slot = 0;
        find_slots(ladder, &lasts[cut], 1, &slot);
        while (ladder->firsts.size / sizeof first <= slot) {
            first = cut;
            if (!buffer_append(ctx, &ladder->firsts, &first, sizeof first))
                return false;
        }
        ladder->steps = (uint32_t)max_u64(ladder->steps, cut - first + 1);
    }
    return true;
}

void ladder_find(const Ladder *ladder, const int64_t *restrict keys, size_t count, uint32_t *restrict leaves) {
    const int64_t *lasts = (const int64_t *)ladder->lasts.data;
    const uint32_t *firsts = (const uint32_t *)ladder->firsts.data;
    const uint32_t *nodes = (const uint32_t *)ladder->leaves.data;
    find_slots(ladder, keys, count, leaves);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        leaves[i] = firsts[leaves[i]];
    for (uint32_t step = 1; step < ladder->steps; step++) {
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++)
            leaves[i] += keys[i] > lasts[leaves[i]];
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        leaves[i] = nodes[(size_t)leaves[i] + (keys[i] > lasts[leaves[i]])];
}
