// Remembers the ids of a few thousand keys, and finds them straight from the columns. key_cache.c has the method.
#pragma once

#include "data/batch.h"

typedef struct KeyCache KeyCache;

// `keys` are the first columns of the batches, and outlive it.
KeyCache *key_cache_create(Context *ctx, const Schema *keys);
void key_cache_free(KeyCache *cache);

// Gives the id of each row, or 0. False if it is of no further use, since the keys are too many or too long.
bool key_cache_find(KeyCache *cache, const Batch *batch, uint32_t *ids);

// Takes the ids of some `rows` of the batch that it has just been asked for.
void key_cache_learn(KeyCache *cache, const uint32_t *rows, uint32_t count, const uint32_t *ids);
