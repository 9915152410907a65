// The search of packets.h for AVX2.
#include "reduce/near/index/tree.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx2,fma,popcnt")))
#define PICKS_AT_ONCE true
#define SEARCHER search_packets_256

enum { WIDTH = 4, VECTORS = 4 };
typedef double Lanes __attribute__((vector_size(WIDTH * sizeof(double))));

#define lanes_min _mm256_min_pd
#define lanes_max _mm256_max_pd
#define lanes_add_square(sum, a) _mm256_fmadd_pd(a, a, sum)
#define lanes_sqrt _mm256_sqrt_pd

TARGET ALWAYS_INLINE uint32_t lanes_at_most(Lanes a, Lanes b) {
    return (uint32_t)_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LE_OQ));
}

TARGET ALWAYS_INLINE Lanes lanes_keep(Lanes a, Lanes b, Lanes kept) {
    return _mm256_blendv_pd(_mm256_set1_pd(INFINITY), kept, _mm256_cmp_pd(a, b, _CMP_LE_OQ));
}

// Each vector's part is stored whole, and the next over what it did not fill.
TARGET ALWAYS_INLINE void lanes_pick(size_t vectors, uint32_t lanes, const uint32_t *values, uint32_t *picked) {
    static const int32_t set_bits[1 << WIDTH][WIDTH] = {{0},    {0},       {1},       {0, 1},      {2},    {0, 2},
                                                        {1, 2}, {0, 1, 2}, {3},       {0, 3},      {1, 3}, {0, 1, 3},
                                                        {2, 3}, {0, 2, 3}, {1, 2, 3}, {0, 1, 2, 3}};
    for (size_t v = 0; v < vectors; v++, lanes >>= WIDTH, values += WIDTH) {
        const uint32_t bits = lanes & ((1U << WIDTH) - 1);
        const __m128 kept = _mm_permutevar_ps(_mm_castsi128_ps(_mm_loadu_si128((const __m128i *)values)),
                                              _mm_loadu_si128((const __m128i *)set_bits[bits]));
        _mm_storeu_si128((__m128i *)picked, _mm_castps_si128(kept));
        picked += __builtin_popcount(bits);
    }
}

#include "reduce/near/index/packets.h"
#endif
