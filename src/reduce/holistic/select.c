// Quickselect for many places at once. A pass parts the values at a pivot, from one array into the other and without a
// branch, and only the parts that hold a wanted place go on. So q places of n values take about n log q steps.
//
// The pivot comes from a random sample. It is aimed just beyond the wanted places, which leaves them in a small part.
// Where nothing is below the pivot, its equals are parted off instead, so every pass makes progress.
#include "reduce/holistic/select.h"

#include "base/hash.h"

enum { FEW = 16, FEWEST_TO_AIM = 128 };

// Sorts at most FEW values, by counting for each how many are less.
ALWAYS_INLINE void sort_few(const int64_t *values, size_t count, int64_t *sorted) {
    int64_t padded[FEW];
    int64_t less[FEW] = {0};
    for (size_t i = 0; i < FEW; i++) {
        padded[i] = values[i < count ? i : 0];
        sorted[i] = INT64_MIN;
    }
    for (size_t other = 0; other < count; other++)
#pragma GCC unroll 1
        for (size_t i = 0; i < FEW; i++)
            less[i] += values[other] < padded[i];
    for (size_t i = 0; i < FEW; i++)
        sorted[less[i]] = padded[i];
    // Equal values have all gone to the first of their places.
    int64_t last = INT64_MIN;
    for (size_t i = 0; i < FEW; i++)
        sorted[i] = last = sorted[i] > last ? sorted[i] : last;
}

// `target` fills from both ends.
typedef struct {
    int64_t *less, *rest;
} Ends;

ALWAYS_INLINE Ends part_singly(const int64_t *values, size_t count, int64_t pivot, Ends ends) {
    for (size_t i = 0; i < count; i++) {
        const int64_t value = values[i];
        *ends.less = ends.rest[-1] = value;
        ends.less += value < pivot;
        ends.rest -= value >= pivot;
    }
    return ends;
}

#ifdef __x86_64__
#include <immintrin.h>

enum { LANES = 4, GROUP = 4, GROUP_VALUES = LANES * GROUP };

#define ORDER(a, b, c, d)                                                                                              \
    { 2 * (a), 2 * (a) + 1, 2 * (b), 2 * (b) + 1, 2 * (c), 2 * (c) + 1, 2 * (d), 2 * (d) + 1 }

// For each set of lanes, the order that brings them to the front.
_Alignas(32) static const int32_t TO_FRONT[1 << LANES][2 * LANES] = {
    ORDER(0, 1, 2, 3), ORDER(0, 1, 2, 3), ORDER(1, 0, 2, 3), ORDER(0, 1, 2, 3), ORDER(2, 0, 1, 3), ORDER(0, 2, 1, 3),
    ORDER(1, 2, 0, 3), ORDER(0, 1, 2, 3), ORDER(3, 0, 1, 2), ORDER(0, 3, 1, 2), ORDER(1, 3, 0, 2), ORDER(0, 1, 3, 2),
    ORDER(2, 3, 0, 1), ORDER(0, 2, 3, 1), ORDER(1, 2, 3, 0), ORDER(0, 1, 2, 3)};

// Each vector is written whole at both ends, between which lies room for a whole number of them. All are loaded before
// any is stored; see base/marks.h.
AVX2 ALWAYS_INLINE Ends part_vectors(const int64_t *values, size_t vectors, __m256i pivots, Ends ends) {
    __m256i ordered[GROUP];
    size_t less[GROUP];
#pragma GCC unroll GROUP
    for (size_t i = 0; i < vectors; i++) {
        const __m256i lanes = _mm256_loadu_si256((const __m256i *)(values + i * LANES));
        const unsigned mask = (unsigned)_mm256_movemask_pd(_mm256_castsi256_pd(_mm256_cmpgt_epi64(pivots, lanes)));
        ordered[i] = _mm256_permutevar8x32_epi32(lanes, _mm256_load_si256((const __m256i *)TO_FRONT[mask]));
        less[i] = (size_t)__builtin_popcount(mask);
    }
#pragma GCC unroll GROUP
    for (size_t i = 0; i < vectors; i++) {
        _mm256_storeu_si256((__m256i *)ends.less, ordered[i]);
        _mm256_storeu_si256((__m256i *)(ends.rest - LANES), ordered[i]);
        ends = (Ends){ends.less + less[i], ends.rest - LANES + less[i]};
    }
    return ends;
}

AVX2 static Ends part_by_vectors(const int64_t *values, size_t count, int64_t pivot, Ends ends) {
    const __m256i pivots = _mm256_set1_epi64x(pivot);
    size_t done = count % LANES;
    ends = part_singly(values, done, pivot, ends);
    for (; done + GROUP_VALUES <= count; done += GROUP_VALUES)
        ends = part_vectors(values + done, GROUP, pivots, ends);
    for (; done < count; done += LANES)
        ends = part_vectors(values + done, 1, pivots, ends);
    return ends;
}
#endif

// Copies the values below `pivot` to the start of `target`, and the rest after them. Returns how many are below.
static size_t part(const int64_t *values, size_t count, int64_t pivot, int64_t *target) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return (size_t)(part_by_vectors(values, count, pivot, (Ends){target, target + count}).less - target);
#endif
    return (size_t)(part_singly(values, count, pivot, (Ends){target, target + count}).less - target);
}

// The values that have the places from `first` on, and the wanted places among those.
typedef struct {
    int64_t *values, *scratch;
    size_t count;
    uint64_t first;
    uint32_t *asked; // positions in Wanted.places
    uint32_t asked_count;
} Part;

// One value at random from stretch number `stretch` of `stretches`.
ALWAYS_INLINE int64_t draw(const Part *part, size_t stretch, size_t stretches) {
    const size_t length = part->count / stretches;
    const uint32_t random = hash_finish(hash_word(part->first, part->count * FEW + stretch));
    return part->values[stretch * length + hash_choose(random, (uint32_t)min_u64(length, UINT32_MAX))];
}

ALWAYS_INLINE int64_t choose_pivot(const Part *part, const uint64_t *places) {
    if (part->count < FEWEST_TO_AIM) {
        const int64_t a = draw(part, 0, 3);
        const int64_t b = draw(part, 1, 3);
        const int64_t c = draw(part, 2, 3);
        const int64_t low = a < b ? a : b;
        const int64_t high = a < b ? b : a;
        const int64_t capped = c < high ? c : high;
        return capped > low ? capped : low;
    }
    int64_t sample[FEW];
    int64_t sorted[FEW];
    for (size_t i = 0; i < FEW; i++)
        sample[i] = draw(part, i, FEW);
    sort_few(sample, FEW, sorted);
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (uint32_t i = 0; i < part->asked_count; i++) {
        low = min_u64(low, places[part->asked[i]] - part->first);
        high = max_u64(high, places[part->asked[i]] - part->first);
    }
    const size_t above = high * FEW / part->count + 1;
    const size_t below = max_u64(low * FEW / part->count, 1) - 1;
    return sorted[above < FEW / 2 ? above : max_u64(below, FEW / 2)];
}

// Brings the places below `end` to the front, and returns how many they are.
ALWAYS_INLINE uint32_t part_asked(const Part *part, const uint64_t *places, uint64_t end) {
    uint32_t below = 0;
    for (uint32_t i = 0; i < part->asked_count; i++) {
        const uint32_t asked = part->asked[i];
        part->asked[i] = part->asked[below];
        part->asked[below] = asked;
        below += places[asked] < end;
    }
    return below;
}

VECTORISED static void select_in(Part all, const Wanted *wanted) {
    while (all.count > FEW && all.asked_count) {
        const int64_t pivot = choose_pivot(&all, wanted->places);
        size_t less = part(all.values, all.count, pivot, all.scratch);
        const bool are_equal = less == 0;
        if (are_equal)
            less = pivot == INT64_MAX ? all.count : part(all.values, all.count, pivot + 1, all.scratch);
        const uint32_t asked = part_asked(&all, wanted->places, all.first + less);
        Part lower = {all.scratch, all.values, less, all.first, all.asked, asked};
        const Part upper = {all.scratch + less, all.values + less, all.count - less,
                            all.first + less,   all.asked + asked, all.asked_count - asked};
        for (; are_equal && lower.asked_count; lower.asked_count--)
            wanted->found[lower.asked[lower.asked_count - 1]] = pivot;
        // Only the part with fewer places recurses, so the depth is logarithmic.
        const bool lower_goes_on = lower.asked_count > upper.asked_count;
        if (lower.asked_count && upper.asked_count)
            select_in(lower_goes_on ? upper : lower, wanted);
        all = lower_goes_on ? lower : upper;
    }
    if (!all.asked_count)
        return;
    int64_t sorted[FEW];
    sort_few(all.values, all.count, sorted);
    for (uint32_t i = 0; i < all.asked_count; i++)
        wanted->found[all.asked[i]] = sorted[wanted->places[all.asked[i]] - all.first];
}

void select_places(int64_t *values, int64_t *scratch, size_t count, const Wanted *wanted) {
    for (uint32_t i = 0; i < wanted->count; i++)
        wanted->scratch[i] = i;
    select_in((Part){values, scratch, count, 0, wanted->scratch, wanted->count}, wanted);
}
