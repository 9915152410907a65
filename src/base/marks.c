#include "base/marks.h"

static uint32_t pick_by_bits(const uint32_t *marks, Mark wanted, const uint32_t *values, uint32_t count,
                             uint32_t *kept) {
    uint32_t picked = 0;
    for (uint32_t first = 0; first < count; first += 32) {
        const uint32_t *run = marks + first;
        uint32_t bits = 0;
        for (uint32_t i = 0, end = (uint32_t)min_u64(32, count - first); i < end; i++)
            bits |= (uint32_t)((run[i] != 0) == (wanted == MARK_NONZERO)) << i;
        for (; bits; bits &= bits - 1) {
            const uint32_t position = first + (uint32_t)__builtin_ctz(bits);
            kept[picked++] = values ? values[position] : position;
        }
    }
    return picked;
}

#ifdef __x86_64__
#include <immintrin.h>

enum { LANES = 16, NARROW_LANES = 8, RUN = 64 };

// For each choice of eight lanes, a nibble for each chosen lane with its number.
#define NIBBLE(choice, lane) (((choice) >> (lane)&1U) * (lane) << 4 * __builtin_popcount((choice) % (1U << (lane))))
#define ORDER(c)                                                                                                       \
    (NIBBLE(c, 1) | NIBBLE(c, 2) | NIBBLE(c, 3) | NIBBLE(c, 4) | NIBBLE(c, 5) | NIBBLE(c, 6) | NIBBLE(c, 7))
#define ORDERS_4(c) ORDER(c), ORDER((c) + 1), ORDER((c) + 2), ORDER((c) + 3)
#define ORDERS_16(c) ORDERS_4(c), ORDERS_4((c) + 4), ORDERS_4((c) + 8), ORDERS_4((c) + 12)
#define ORDERS_64(c) ORDERS_16(c), ORDERS_16((c) + 16), ORDERS_16((c) + 32), ORDERS_16((c) + 48)
static const uint32_t ORDERS[1 << NARROW_LANES] = {ORDERS_64(0U), ORDERS_64(64U), ORDERS_64(128U), ORDERS_64(192U)};

AVX2 ALWAYS_INLINE __m256i load_lanes(const uint32_t *at) {
    return _mm256_loadu_si256((const __m256i *)at);
}

// A bit for each of 32 marks that is zero. Packing saturates, so what is not zero stays so.
AVX2 ALWAYS_INLINE uint64_t find_zeros(const uint32_t *marks) {
    const __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(load_lanes(marks), load_lanes(marks + 8)),
                                             _mm256_packs_epi32(load_lanes(marks + 16), load_lanes(marks + 24)));
    const __m256i in_order = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
    return (uint32_t)_mm256_movemask_epi8(_mm256_cmpeq_epi8(in_order, _mm256_setzero_si256()));
}

// Writes eight lanes at `kept`, the chosen items from `first` on at their head, and returns how many those are.
AVX2 ALWAYS_INLINE size_t keep_lanes(uint8_t choice, const uint32_t *values, size_t first, uint32_t *kept) {
    const __m256i nibbles = _mm256_setr_epi32(0, 4, 8, 12, 16, 20, 24, 28);
    const __m256i order = _mm256_srlv_epi32(_mm256_set1_epi32((int)ORDERS[choice]), nibbles);
    _mm256_storeu_si256((__m256i *)kept,
                        values ? _mm256_permutevar8x32_epi32(load_lanes(values + first), order)
                               : _mm256_add_epi32(_mm256_and_si256(order, _mm256_set1_epi32(NARROW_LANES - 1)),
                                                  _mm256_set1_epi32((int)first)));
    return (size_t)__builtin_popcount(choice);
}

// A whole run's marks are read first, so that the places of its stores are known early.
AVX2 ALWAYS_INLINE size_t pick_runs(const uint32_t *marks, Mark wanted, const uint32_t *values, size_t count,
                                    uint32_t *kept) {
    const uint64_t flip = wanted == MARK_ZERO ? 0 : UINT64_MAX;
    size_t picked = 0;
    size_t first = 0;
    for (; first + RUN <= count; first += RUN) {
        const uint64_t chosen = (find_zeros(marks + first) | find_zeros(marks + first + RUN / 2) << RUN / 2) ^ flip;
        if (!chosen)
            continue;
#pragma GCC unroll 8
        for (size_t lane = 0; lane < RUN; lane += NARROW_LANES)
            picked += keep_lanes((uint8_t)(chosen >> lane), values, first + lane, kept + picked);
    }
    for (; first + NARROW_LANES <= count; first += NARROW_LANES) {
        const __m256i zeros = _mm256_cmpeq_epi32(load_lanes(marks + first), _mm256_setzero_si256());
        const uint64_t chosen = (uint64_t)_mm256_movemask_ps(_mm256_castsi256_ps(zeros)) ^ flip;
        picked += keep_lanes((uint8_t)chosen, values, first, kept + picked);
    }
    for (; first < count; first++) {
        const bool chosen = (marks[first] != 0) == (wanted == MARK_NONZERO);
        kept[picked] = values ? values[first] : (uint32_t)first;
        picked += chosen;
    }
    return picked;
}

AVX2 static uint32_t pick_by_permuting(const uint32_t *marks, Mark wanted, const uint32_t *values, uint32_t count,
                                       uint32_t *kept) {
    return (uint32_t)(values ? pick_runs(marks, wanted, values, count, kept)
                             : pick_runs(marks, wanted, NULL, count, kept));
}

__attribute__((target("avx512f,popcnt"))) static uint32_t
pick_by_compressing(const uint32_t *marks, Mark wanted, const uint32_t *values, uint32_t count, uint32_t *kept) {
    const uint32_t flip = wanted == MARK_ZERO ? 0xffff : 0;
    __m512i positions = _mm512_set_epi32(15, 14, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, 0);
    uint32_t picked = 0;
    for (uint32_t first = 0; first < count; first += LANES) {
        const __mmask16 present = (__mmask16)((1U << min_u64(LANES, count - first)) - 1);
        const __m512i run = _mm512_maskz_loadu_epi32(present, marks + first);
        const __mmask16 chosen = (__mmask16)((_mm512_test_epi32_mask(run, run) ^ flip) & present);
        const __m512i items = values ? _mm512_maskz_loadu_epi32(present, values + first) : positions;
        const uint32_t more = (uint32_t)__builtin_popcount(chosen);
        _mm512_mask_storeu_epi32(kept + picked, (__mmask16)((1U << more) - 1),
                                 _mm512_maskz_compress_epi32(chosen, items));
        picked += more;
        positions = _mm512_add_epi32(positions, _mm512_set1_epi32(LANES));
    }
    return picked;
}
#endif

Picker picker_for(uint32_t most_bits) {
#ifdef __x86_64__
    if (most_bits >= 512 && __builtin_cpu_supports("avx512f"))
        return pick_by_compressing;
    if (most_bits >= 256 && __builtin_cpu_supports("avx2"))
        return pick_by_permuting;
#endif
    (void)most_bits;
    return pick_by_bits;
}

uint32_t pick_marked(const uint32_t *marks, Mark wanted, const uint32_t *values, uint32_t count, uint32_t *kept) {
    return picker_for(UINT32_MAX)(marks, wanted, values, count, kept);
}
