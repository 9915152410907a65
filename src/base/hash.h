// Hashing of keys inside one run. Nothing stored depends on it.
#pragma once

#include "base/bytes.h"

// Each use of a key has a seed of its own, so its rank, its bucket and its slot are independent.
typedef enum {
    SEED_RANK,
    SEED_SLOT,
    SEED_BUCKET /* and one more for each split */,
    SEED_FILTER = 1 << 15 /* and the next */,
    SEED_ATTRIBUTE = 1 << 16 /* and one more for each */
} HashSeed;

// Only shifts and 64-bit products, which vectorise.
static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
    hash ^= word;
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 29;
}

static inline uint64_t hash_start(uint32_t seed) {
    return hash_word(0x243f6a8885a308d3, seed) * 0xb7e151628aed2a6b;
}

// One product leaves patterned keys patterned, so a second ends every hash.
static inline uint32_t hash_finish(uint64_t hash) {
    return (uint32_t)(hash * 0xd6e8feb86659fd93 >> 32);
}

// An even choice among `count`, without a division.
static inline uint32_t hash_choose(uint32_t hash, uint32_t count) {
    return (uint32_t)(((uint64_t)hash * count) >> 32);
}
