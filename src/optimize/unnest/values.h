// The joins that give each outer row the value of its subquery, or keep the rows that pass its test.
#pragma once

#include "optimize/unnest/flat.h"

// The outer rows, which grow by the columns of each join. They stay the same rows until a test drops some.
typedef struct {
    Frame *frame;
    const Node *rows;
} OuterRows;

// Joins `flat` to the rows, on its tags and on `condition`, which may be NULL.
bool attach(OuterRows *outer, JoinKind kind, const Flat *flat, const Expr *condition);

// Each returns an expression over the rows.
const Expr *scalar_value(OuterRows *outer, const Node *subquery);
const Expr *exists_value(OuterRows *outer, const Node *subquery);
const Expr *any_value(OuterRows *outer, const Node *subquery, const Expr *operand, Operator comparison);
const Expr *all_value(OuterRows *outer, const Node *subquery, const Expr *operand, Operator comparison);

bool keep_not_in(OuterRows *outer, const Node *subquery, const Expr *operand);

// For the core of a subquery that gives one row: joins it, and returns the values of its columns.
const Expr *const *one_row_values(OuterRows *outer, const Node *core);

// At most one row, with no column in use: all that a test for rows needs of an independent subquery.
const Node *first_row(Planner *planner, const Node *node);

// Exactly one row, with the value of an independent scalar subquery as `column`.
const Node *scalar_row(Planner *planner, const Node *subquery, const Field *column);

// Whether a node's form shows that.
bool gives_at_most_one_row(const Node *node);
