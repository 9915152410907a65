// Takes apart the terms of an inequality that are linear in their operands: sums, conversions, multiples of numbers and
// of times, and the counts of a time's units.
#pragma once

#include "plan/near/inequality.h"

// Whether expand_linear() takes it.
bool is_linear(const Sides *sides, const Expr *expr);

// The error that the operator at the top of such an expression adds, as a share of its result.
double linear_error(const Expr *expr);

// Adds the parts of a term that has been taken out of `sum`, and whose error includes that one.
bool expand_linear(const Sides *sides, Inequality *sum, const Term *term);
