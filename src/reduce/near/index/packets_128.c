// The search of packets.h for any processor.
#include "reduce/near/index/tree.h"

#define TARGET
#define SEARCHER search_packets_128

enum { WIDTH = 2, VECTORS = 4 };
typedef double Lanes __attribute__((vector_size(WIDTH * sizeof(double))));
typedef int64_t LaneMasks __attribute__((vector_size(sizeof(Lanes))));

ALWAYS_INLINE Lanes lanes_choose(LaneMasks masks, Lanes if_set, Lanes if_clear) {
    return (Lanes)((masks & (LaneMasks)if_set) | (~masks & (LaneMasks)if_clear));
}

ALWAYS_INLINE Lanes lanes_min(Lanes a, Lanes b) {
    return lanes_choose(a < b, a, b);
}

ALWAYS_INLINE Lanes lanes_max(Lanes a, Lanes b) {
    return lanes_choose(a > b, a, b);
}

// It may round once or twice, since the index only proposes.
ALWAYS_INLINE Lanes lanes_add_square(Lanes sum, Lanes a) {
    return sum + a * a;
}

ALWAYS_INLINE Lanes lanes_sqrt(Lanes a) {
    return (Lanes){sqrt(a[0]), sqrt(a[1])};
}

// A bit for each lane in which a <= b.
ALWAYS_INLINE uint32_t lanes_at_most(Lanes a, Lanes b) {
    return (uint32_t)(a[0] <= b[0]) | (uint32_t)(a[1] <= b[1]) << 1;
}

// `kept` where a <= b, and else infinity.
ALWAYS_INLINE Lanes lanes_keep(Lanes a, Lanes b, Lanes kept) {
    return lanes_choose(a <= b, kept, (Lanes){INFINITY, INFINITY});
}

#include "reduce/near/index/packets.h"
