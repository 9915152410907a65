// The operands of a join by nearness: expressions that read one side, and are computed for each of its rows.
#pragma once

#include "plan/conjuncts.h"
#include "reduce/kinds.h"

// What is known of a join while its condition is studied.
typedef struct {
    Arena *arena;
    const Schema *columns[2];
    bool has_keys;
    bool chooses;          // NEAREST or ASOF
    Conjuncts terms;       // those of the condition that are neither keys nor guards
    const Expr *guards[2]; // by side: NULL, or the terms that read that side alone
} Sides;

typedef enum { READS_NOTHING, READS_LEFT, READS_RIGHT, READS_BOTH } Reads;

static inline Reads reads_of(Side side) {
    return side == LEFT ? READS_LEFT : READS_RIGHT;
}

// For READS_LEFT or READS_RIGHT.
static inline Side side_read(Reads reads) {
    return reads == READS_RIGHT ? RIGHT : LEFT;
}

Reads reads_sides(const Sides *sides, const Expr *expr);

// Whether it can be NULL for a pair of rows.
bool sides_nullable(const Sides *sides, const Expr *expr);

// Whether values of the type lie on an axis: numbers, and times other than months.
bool type_is_linear(Type type);

// Whether it is a conversion of a number or a time, or of an array of them, that changes no value.
bool is_lossless(const Expr *expr);

// Without such conversions at its top, as long as the unit stays.
const Expr *operand_bare(const Expr *expr);

// Of a call or a conversion by itself, whatever its operands may do.
bool fails_by_itself(const Expr *expr);

// An operand is also computed for rows that keys or other terms would have kept from it. This gives one that does not
// make the query fail there: `expr` itself, or one that is NULL where `expr` overflows. NULL if there is none.
const Expr *operand_computable(const Sides *sides, const Expr *expr);

// NULL for the rows that fail the guards of `side`. `expr` may be NULL.
const Expr *operand_guarded(const Sides *sides, Side side, const Expr *expr);

const Expr *real_constant(Arena *arena, double value);

// As a float64, times `factor`. A time counts as it is stored. It rounds up to three times.
const Expr *real_times(Arena *arena, const Expr *expr, double factor);

// Whether it is a constant number or time; `value` is then the nearest float64.
bool constant_value(const Expr *expr, double *value);
