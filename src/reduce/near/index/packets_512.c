// The search of packets.h for AVX-512.
#include "reduce/near/index/tree.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET __attribute__((target("avx512f,popcnt")))
#define PICKS_AT_ONCE true
#define SEARCHER search_packets_512

enum { WIDTH = 8, VECTORS = 2 };
typedef double Lanes __attribute__((vector_size(WIDTH * sizeof(double))));

#define lanes_min _mm512_min_pd
#define lanes_max _mm512_max_pd
#define lanes_add_square(sum, a) _mm512_fmadd_pd(a, a, sum)
#define lanes_sqrt _mm512_sqrt_pd

TARGET ALWAYS_INLINE uint32_t lanes_at_most(Lanes a, Lanes b) {
    return _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ);
}

TARGET ALWAYS_INLINE Lanes lanes_keep(Lanes a, Lanes b, Lanes kept) {
    return _mm512_mask_blend_pd(_mm512_cmp_pd_mask(a, b, _CMP_LE_OQ), _mm512_set1_pd(INFINITY), kept);
}

TARGET ALWAYS_INLINE void lanes_pick(size_t vectors, uint32_t lanes, const uint32_t *values, uint32_t *picked) {
    (void)vectors;
    _mm512_storeu_si512(picked, _mm512_maskz_compress_epi32((__mmask16)lanes, _mm512_loadu_si512(values)));
}

#include "reduce/near/index/packets.h"
#endif
