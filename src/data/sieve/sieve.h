// A set of a join's keys that is small enough for every rank to have, and so drops rows with no partner early.
//
// It holds integers, by their value whatever their width, or strings. Integers that lie close together have a bit each,
// which is exact, and reads memory in order where the rows are in order. Otherwise it is a Bloom filter with all of a
// key's bits in one word. It never drops a key that was added, and always drops NULL.
#pragma once

#include "data/batch.h"

typedef struct {
    uint32_t *words;     // of 32 bits, for which vectors have twice the lanes
    uint64_t word_count; // even
    uint64_t least;      // of a bitmap: the key of its first bit. Its last bit is never set
    bool is_bitmap;
    double share; // of the rows that it reaches, those that are expected to pass
} Sieve;

static inline bool sieve_takes(Type type) {
    return !type.length && !type_is_list(type) &&
           (type.kind == TYPE_STRING || (type.kind >= TYPE_INT8 && type.kind <= TYPE_UINT64));
}

// The bounds of some keys. A zeroed one is that of none, and two unite by the greater of each word.
typedef struct {
    uint64_t words[2];
} KeyBounds;

void key_bounds_add(KeyBounds *bounds, Vector keys, TypeKind kind, uint32_t rows);

// The form for `count` keys, in at most `room` bytes but at least two words. The caller gives it zeroed words.
Sieve sieve_design(KeyBounds bounds, uint64_t count, uint64_t room);

void sieve_add(Sieve *sieve, Vector keys, TypeKind kind, uint32_t rows);

// A sieve, as it applies to one column.
typedef struct {
    const Sieve *sieve;
    ColumnId column;
    bool is_strict; // it sees every row, since a group must keep all its rows or none
    uint8_t rest;   // batches that are still to pass unseen, since it has dropped too few
    uint8_t last_rest;
} SieveTest;

enum { MOST_SIEVES = 8 };

typedef struct {
    SieveTest *tests;
    uint32_t count; // at most MOST_SIEVES
} SieveList;

// Returns how many rows pass, and lists them unless all do.
uint32_t sieve_select(SieveTest *test, Vector keys, TypeKind kind, uint32_t rows, uint32_t *selected);

// The share of rows that are expected to pass them all.
static inline double sieves_share(SieveList sieves) {
    double share = 1;
    for (uint32_t i = 0; i < sieves.count; i++)
        share *= sieves.tests[i].sieve->share;
    return share;
}
