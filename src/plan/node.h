// Plans: immutable trees of relational operators, the same on all ranks.
//
// Given a NULL input or expression, a constructor returns NULL, so a caller can nest them and check once.
#pragma once

#include "expr/expr.h"
#include "io/table.h"
#include "reduce/kinds.h"

typedef enum { NODE_SCAN, NODE_FILTER, NODE_PROJECT, NODE_CONCAT, NODE_SET, NODE_JOIN } NodeKind;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    Schema schema;
    uint32_t input_count;
    const Node *const *inputs;
    union {
        struct {
            const Table *table;
            const Selection *selection; // set by plan_optimize()
        } scan;
        const Expr *predicate;    // NODE_FILTER
        const Expr *const *exprs; // NODE_PROJECT, one for each column
        SetOperation set;
        struct {
            JoinKind kind;
            const Expr *condition; // NULL joins every pair
        } join;
    };
};

// Start one as `Planner planner = {.arena = arena}`.
typedef struct {
    Arena *arena;
    ColumnId next_id;
} Planner;

// Has all the table's columns, in its order, hidden and unreadable ones too; plan_optimize() keeps those in use.
const Node *plan_scan(Planner *planner, const Table *table);

// Keeps the columns of `input`, with their ids.
const Node *plan_filter(Planner *planner, const Node *input, const Expr *predicate);

// Makes new columns. A bare NULL becomes an int32.
const Node *plan_project(Planner *planner, const Node *input, const Expr *const *exprs, const char *const *names,
                         uint32_t count);

// Matches columns by position, and makes new ones under the first input's names. Unions widen the types; the others
// keep the first input's. SET_PROVENANCE adds a last column, `sources`.
const Node *plan_set(Planner *planner, SetOperation operation, const Node *const *inputs, uint32_t count);

// Keeps the columns of `input`, with their ids.
const Node *plan_distinct(Planner *planner, const Node *input);

// Keeps the columns of `left` and then, but for a semi or anti join, those of `right`, with their ids.
const Node *plan_join(Planner *planner, JoinKind kind, const Node *left, const Node *right, const Expr *condition);

// The plan to run: filters and column choice moved to the scans, and each scan checked against its table.
const Node *plan_optimize(Planner *planner, const Node *root);
