#include "base/marks.h"

VECTORISED uint32_t pick_marked_portably(const uint32_t *marks, Mark wanted, const uint32_t *values, uint32_t count,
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

enum { LANES = 16 };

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

uint32_t pick_marked(const uint32_t *marks, Mark wanted, const uint32_t *values, uint32_t count, uint32_t *kept) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512f"))
        return pick_by_compressing(marks, wanted, values, count, kept);
#endif
    return pick_marked_portably(marks, wanted, values, count, kept);
}
