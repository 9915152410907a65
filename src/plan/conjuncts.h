// Conditions as lists of the parts that AND joins, and how expressions stand to the columns of a node.
#pragma once

#include "expr/expr.h"

// A zeroed one is empty, and always true.
typedef struct {
    const Expr **parts;
    uint32_t count;
} Conjuncts;

static inline bool expr_is_call(const Expr *expr, Operator op) {
    return expr->kind == EXPR_CALL && expr->op == op;
}

static inline bool expr_is_equality(const Expr *expr) {
    return expr_is_call(expr, OP_EQUAL) || expr_is_call(expr, OP_NOT_DISTINCT);
}

// Adds the parts of `condition`, among them the equalities that all branches of an OR share.
// False when it is NULL because its constructor failed; otherwise NULL adds nothing.
bool conjuncts_add(Arena *arena, Conjuncts *list, const Expr *condition);

bool conjuncts_add_all(Arena *arena, Conjuncts *list, const Conjuncts *more);

// NULL for an empty list, or after a failure.
const Expr *conjuncts_join(Arena *arena, const Conjuncts *list);

// Whether `schema` has every column that `expr` reads.
bool expr_reads_only(Context *ctx, const Expr *expr, const Schema *schema);

// Whether `expr`, which may be NULL, reads any of `columns`.
bool expr_reads_any(Context *ctx, const Expr *expr, const Schema *columns);

// The values of which the least or the greatest passes a comparison by `op` if any does. NaN is the greatest value to
// max(), but passes no test of order, and so becomes NULL.
const Expr *expr_for_extremes(Arena *arena, const Expr *value, Operator op);

// Those of `columns` that any of `exprs` reads, in their order.
bool columns_read(Arena *arena, const Expr *const *exprs, uint32_t count, const Schema *columns, Schema *read);

// `expr` with each of `columns` replaced by its expression in `exprs`.
const Expr *expr_substitute(Arena *arena, const Expr *expr, const Schema *columns, const Expr *const *exprs);
