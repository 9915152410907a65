// A Bloom filter of keys, in which each key's bits lie in one word.
#pragma once

#include "data/row.h"

typedef struct {
    Context *ctx;
    const RowLayout *layout;
    uint64_t *words; // one hash chooses the word, and another the bits
    uint32_t word_count;
} KeyFilter;

bool key_filter_init(Context *ctx, KeyFilter *filter, const RowLayout *layout, uint64_t bytes);
void key_filter_free(KeyFilter *filter);

// Adds the keys of `batch`. False when surely none of them had been added before.
bool key_filter_test_and_add(KeyFilter *filter, const RowBatch *batch);
