// The equalities of a join's condition, by which it can be hashed.
#pragma once

#include "plan/node.h"

typedef struct {
    uint32_t count;
    const Expr **exprs[2]; // by side, of equal types; NULL where a value cannot equal any of the other side
    const Expr *residual;  // the rest of the condition; may be NULL
} JoinKeys;

bool join_keys_find(Arena *arena, const Node *join, JoinKeys *keys);
