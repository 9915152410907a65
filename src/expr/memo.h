// What a walk has already worked out, so that a part shared by many expressions is visited once.
#pragma once

#include "expr/expr.h"

// Start one as `Memo memo = {.ctx = ctx}`.
typedef struct {
    Context *ctx;
    struct MemoEntry *entries; // open addressing, at most half full
    size_t capacity;           // a power of two, or 0
    size_t count;
} Memo;

// NULL when the key is not there.
void *memo_find(const Memo *memo, uint128 key);

// For a new key, and a value that is not NULL.
bool memo_add(Memo *memo, uint128 key, const void *value);
void memo_free(Memo *memo);

// The key that equal expressions share.
static inline uint128 expr_fingerprint(const Expr *expr) {
    return (uint128)expr->check << 64 | expr->hash;
}

// A key for `key` followed by `more`.
static inline uint128 fingerprint_add(uint128 key, uint128 more) {
    const uint128 odd = (uint128)0x9e3779b97f4a7c15 << 64 | 0xd1342543de82ef95;
    key = (key ^ key >> 67) * odd + 1;
    return (key ^ key >> 61) * odd + more;
}
