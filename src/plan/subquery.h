// Subqueries, as dependent joins.
//
// The right input of such a join stands for one run for each row of the left. It reads that row only through outer
// references: columns that no node gives, and that the join binds to expressions over its left input. A subquery inside
// it may use those too. optimize/unnest turns all this into ordinary joins.
#pragma once

#include "plan/node.h"

// Outer references have the ids from this one up to, but not including, twice it.
static const ColumnId FIRST_OUTER_REFERENCE = 1U << 30;

static inline bool is_outer_reference(ColumnId id) {
    return id / FIRST_OUTER_REFERENCE == 1;
}

typedef struct {
    bool outer; // outer references
    bool inner; // other columns
} ColumnsRead;

// Accepts NULL, which reads nothing.
ColumnsRead expr_columns_read(Context *ctx, const Expr *expr);

// A zeroed one is empty.
typedef struct {
    Schema references;
    const Expr **arguments; // what each stands for
} OuterBindings;

// The outer reference that stands for `argument`, which is added if it is new. A constant stands for itself.
const Expr *outer_reference(Planner *planner, OuterBindings *bindings, const Expr *argument);

// `expr`, which may be NULL, with each of the references replaced by its argument.
const Expr *outer_substitute(Arena *arena, const Expr *expr, const OuterBindings *bindings);

typedef enum {
    SUBQUERY_JOIN,   // LATERAL, or a test that keeps or drops the row: an inner, left, semi or anti join
    SUBQUERY_NOT_IN, // keeps the rows for which `operand` NOT IN the subquery is true, where NULLs may occur
    // These keep every row, and add a column.
    SUBQUERY_SCALAR, // a single join: the value of the one row, NULL for none, and an error for more
    SUBQUERY_EXISTS, // a mark join, as are the next two, which can give NULL
    SUBQUERY_ANY,    // IN is = ANY
    SUBQUERY_ALL,
} SubqueryKind;

// Where a subquery gives values, they are its one column.
typedef struct Subquery {
    SubqueryKind kind;
    OuterBindings outer;
    JoinKind join;         // SUBQUERY_JOIN
    const Expr *condition; // SUBQUERY_JOIN: over both inputs; may be NULL
    const Expr *operand;   // SUBQUERY_NOT_IN, SUBQUERY_ANY and SUBQUERY_ALL: over the left input
    Operator comparison;   // SUBQUERY_ANY and SUBQUERY_ALL: of `operand` with each value
} Subquery;

static inline bool subquery_adds_a_value(const Subquery *subquery) {
    return subquery->kind >= SUBQUERY_SCALAR;
}

// Keeps the columns of `left`, and then has those of `right` that such a join would, or the subquery's value.
const Node *plan_dependent_join(Planner *planner, const Node *left, const Node *right, const Subquery *subquery);

// Whether a node's form shows that it gives exactly one row.
bool gives_one_row(const Node *node);
