// What a comparison implies, as a sum that is at most zero:
//
//     the sum of factor * expr + whole + real  <=  the sum of error * |factor * expr|
//
// This holds in exact arithmetic for every pair that passes the comparison. Each change keeps it true, so the errors of
// the condition's floats, and of the planner's own, only ever widen it.
#pragma once

#include "plan/near/operand.h"

#include <float.h>

enum { MOST_TERMS = 12 };

typedef struct {
    const Expr *expr; // a time counts as it is stored
    double factor;
    double error;
    Reads reads;     // not READS_NOTHING
    bool is_settled; // it is taken apart no further
} Term;

typedef struct {
    Term terms[MOST_TERMS];
    uint32_t count;
    int128 whole;
    double real;
    bool is_strict; // < holds; only while nothing has an error
} Inequality;

// The share of its result by which one operation in this type may be off.
static inline double rounding_of(Type type) {
    return type.kind == TYPE_FLOAT32 ? FLT_EPSILON : type.kind == TYPE_FLOAT64 ? DBL_EPSILON : 0;
}

// Whether a float64 holds it and all integers up to it.
bool is_whole(double value);

// The functions that return a bool give false where the sum cannot be kept, and leave it unusable.

// A constant goes into `whole` or `real`.
bool inequality_add(const Sides *sides, Inequality *sum, const Expr *expr, double factor, double error);

// Adds `expr` as `multiple` times a part of `term`, with its error.
bool inequality_add_part(const Sides *sides, Inequality *sum, const Term *term, const Expr *expr, double multiple);

// For a term that may be off by this much, whatever its value.
void inequality_allow(Inequality *sum, const Term *term, double slack);

Term inequality_take(Inequality *sum, uint32_t position);

// For a term that has been taken out: gives it the factor 1 or -1, and moves its error to the rest.
bool inequality_isolate(Inequality *rest, Term *term);

// At most `whole` + `real`.
double inequality_constant(const Inequality *sum);

// The terms that read exactly this.
uint32_t inequality_count(const Inequality *sum, Reads reads);

// A float64 that is at most factor * expr, less its error.
const Expr *term_floor(Arena *arena, const Term *term);

// A float64 that is at least minus the sum of `constant` and the terms of one side.
const Expr *inequality_limit(Arena *arena, const Inequality *rest, Side side, double constant);
