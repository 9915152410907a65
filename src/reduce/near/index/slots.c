// Each loop loads a group of addresses before it stores to any, so that the loads overlap; see base/marks.h.
#include "reduce/near/index/slots.h"

enum { GROUP = 8 };

void slots_sort(const uint32_t *restrict slots, uint32_t count, uint32_t slot_count, uint32_t *restrict starts,
                uint32_t *restrict places) {
    memset(starts, 0, ((size_t)slot_count + 1) * sizeof *starts);
    size_t i = 0;
    for (; i + GROUP <= count; i += GROUP) {
        size_t group[GROUP];
#pragma GCC unroll GROUP
        for (size_t j = 0; j < GROUP; j++)
            group[j] = slots[i + j];
#pragma GCC unroll GROUP
        for (size_t j = 0; j < GROUP; j++)
            places[i + j] = starts[group[j]]++;
    }
    for (; i < count; i++)
        places[i] = starts[slots[i]]++;
    uint32_t before = 0;
#pragma GCC unroll 4
    for (size_t slot = 0; slot <= slot_count; slot++) {
        const uint32_t size = starts[slot];
        starts[slot] = before;
        before += size;
    }
#pragma GCC unroll 4
    for (i = 0; i < count; i++)
        places[i] += starts[slots[i]];
}

void slots_move(const uint32_t *restrict values, const uint32_t *restrict places, uint32_t count,
                uint32_t *restrict moved) {
    size_t i = 0;
    for (; i + GROUP <= count; i += GROUP) {
        size_t group[GROUP];
#pragma GCC unroll GROUP
        for (size_t j = 0; j < GROUP; j++)
            group[j] = places[i + j];
#pragma GCC unroll GROUP
        for (size_t j = 0; j < GROUP; j++)
            moved[group[j]] = values ? values[i + j] : (uint32_t)(i + j);
    }
    for (; i < count; i++)
        moved[places[i]] = values ? values[i] : (uint32_t)i;
}
