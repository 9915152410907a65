#include "reduce/table/key_filter.h"

#include "data/key.h"

#include <stdlib.h>

enum { BITS_PER_KEY = 5, POSITION_BITS = 6 };

bool key_filter_init(Context *ctx, KeyFilter *filter, const RowLayout *layout, uint64_t bytes) {
    const uint32_t count = (uint32_t)clamp_u64(bytes / sizeof(uint64_t), 1, UINT32_MAX);
    *filter = (KeyFilter){ctx, layout, allocate_zeroed(ctx, count, sizeof(uint64_t)), count};
    return filter->words != NULL;
}

void key_filter_free(KeyFilter *filter) {
    free(filter->words);
    filter->words = NULL;
}

bool key_filter_test_and_add(KeyFilter *filter, const RowBatch *batch) {
    uint32_t places[ROW_BATCH];
    uint32_t positions[ROW_BATCH];
    keys_hash(filter->ctx, filter->layout, batch, SEED_FILTER, places);
    keys_hash(filter->ctx, filter->layout, batch, SEED_FILTER + 1, positions);
    hashes_choose(places, batch->count, filter->word_count);
    bool any = false;
    for (uint32_t i = 0; i < batch->count; i++) {
        uint64_t bits = 0;
        for (uint32_t bit = 0; bit < BITS_PER_KEY; bit++)
            bits |= (uint64_t)1 << ((positions[i] >> (bit * POSITION_BITS)) % 64);
        any |= (filter->words[places[i]] & bits) == bits;
        filter->words[places[i]] |= bits;
    }
    return any;
}
