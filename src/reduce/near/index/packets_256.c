// The search of packets.h for AVX2.
#include "reduce/near/index/tree.h"

#ifdef __x86_64__
#include <immintrin.h>

#define TARGET AVX2
#define SEARCHER search_packets_256

enum { WIDTH = 4 };
typedef __m256d Lanes;

#define lanes_min _mm256_min_pd
#define lanes_max _mm256_max_pd
#define lanes_sqrt _mm256_sqrt_pd

TARGET ALWAYS_INLINE uint32_t lanes_below(Lanes a, Lanes b) {
    return (uint32_t)_mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LT_OQ));
}

TARGET ALWAYS_INLINE Lanes lanes_keep(Lanes a, Lanes b, Lanes kept) {
    return _mm256_blendv_pd(_mm256_set1_pd(INFINITY), kept, _mm256_cmp_pd(a, b, _CMP_LE_OQ));
}

#include "reduce/near/index/packets.h"
#endif
