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

#define HASH_LOW_FACTOR 0x9e3779b1U
#define HASH_HIGH_FACTOR 0xc2b2ae3dU
#define HASH_LAST_FACTOR 0x85ebca77U

// Products of 32 bits, which all vector units have. data/key_hash.c has these steps for several rows at once.
static inline uint64_t hash_word(uint64_t hash, uint64_t word) {
    hash ^= word;
    return (hash & UINT32_MAX) * HASH_LOW_FACTOR + (hash >> 32) * HASH_HIGH_FACTOR;
}

static inline uint64_t hash_start(uint32_t seed) {
    const uint64_t hash = hash_word(0x243f6a8885a308d3, seed);
    return (hash ^ hash >> 32) * 0xb7e151628aed2a6b;
}

// One product leaves patterned keys patterned, so a second ends every hash.
static inline uint32_t hash_finish(uint64_t hash) {
    const uint32_t product = (uint32_t)(hash ^ hash >> 32) * HASH_LAST_FACTOR;
    return product ^ product >> 16;
}

// An even choice among `count`, without a division.
static inline uint32_t hash_choose(uint32_t hash, uint32_t count) {
    return (uint32_t)(((uint64_t)hash * count) >> 32);
}
