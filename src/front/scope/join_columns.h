// The keys of natural joins, and the one column that shows a key of both sides. The verb and SQL share these.
#pragma once

#include "front/scope/scope.h"

// Positions in the two scopes.
typedef struct {
    uint32_t columns[2];
} KeyColumns;

typedef struct {
    KeyColumns *pairs; // in the left side's order
    uint32_t count;
} NaturalKeys;

// Pairs the columns that * shows on both sides under one name. Of `a` and `A`, only the better match is a key. A name
// that could mean two columns is an error, and so is an unreadable key.
bool natural_keys(Arena *arena, const Scope *left, const Scope *right, NaturalKeys *keys);

// The value of whichever side has one.
const Expr *merged_key(Arena *arena, JoinKind kind, const Expr *left, const Expr *right);
