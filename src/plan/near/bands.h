// Pairs inequalities into bands, and gives each band the arithmetic in which it is both safe and tight.
#pragma once

#include "plan/near/solve.h"

// Gives the inequalities whole factors without a common divisor, and drops each that a like one implies.
bool inequalities_tidy(Arena *arena, Findings *findings);

// A tidy inequality as the edge of the side `own`.
bool edge_of(Arena *arena, const Inequality *sum, Side own, bool is_real, Edge *edge);

// Sets the bands of `nearness`, the likeliest first, in the axes that its ball has left.
bool bands_choose(Arena *arena, const Findings *findings, Nearness *nearness);

// The term of `sum` with this operand, or NULL.
const Term *term_with(const Inequality *sum, const Expr *operand);

// Whether they differ in no more than their constants and errors.
bool have_same_terms(const Inequality *a, const Inequality *b);
