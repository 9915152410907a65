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
