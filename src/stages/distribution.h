// How the rows of a relation lie on the ranks. A shuffle is skipped when they already lie as its stage needs them.
#pragma once

#include "plan/node.h"

// A column that holds one of the hashed keys. After a join several do.
typedef struct {
    uint32_t key;
    ColumnId column;
    bool covers_nulls; // rows in which it is NULL lie by the hash too
} KeyColumn;

// Each row is on the rank that its keys hash to. With no keys, nothing is known.
typedef struct {
    uint32_t key_count;
    const Type *key_types; // in which the keys were hashed
    const KeyColumn *columns;
    uint32_t column_count;
} Distribution;

// Begins a distribution by these keys, in which no column holds one yet.
bool distribution_begin_hash(Arena *arena, Distribution *distribution, const Expr *const *keys, uint32_t count);

// Notes that `expr` holds key number `key`, if it is one of `columns`, perhaps in another type.
bool distribution_add(Arena *arena, Distribution *distribution, uint32_t key, const Expr *expr, const Schema *columns,
                      bool covers_nulls);

// Whether `expr` is key number `key`, in the type in which that was hashed.
bool distribution_has_key(const Distribution *distribution, uint32_t key, const Expr *expr, bool with_nulls);

// Whether rows that agree in all of these columns lie on one rank.
bool distribution_groups(const Distribution *distribution, const Expr *const *columns, uint32_t count);

// The same rows under the columns of `output`, whose values are `exprs`; or, for NULL, the input's with their ids.
bool distribution_project(Arena *arena, const Distribution *input, const Schema *output, const Expr *const *exprs,
                          Distribution *projected);
