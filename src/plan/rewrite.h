// What the constructors and rewrites of this folder share.
#pragma once

#include "plan/node.h"

// Copies `inputs`. NULL when an input, or the schema's fields, are NULL.
Node *node_create(Arena *arena, NodeKind kind, const Schema *schema, const Node *const *inputs, uint32_t count);
Node *node_with_inputs(Arena *arena, const Node *original, const Node *const *inputs);

// Picks or reorders columns of `input`, which keep their ids.
const Node *node_with_columns(Arena *arena, const Node *input, const Schema *columns);

// One expression for each column.
const Expr **column_exprs(Arena *arena, const Schema *schema);

// Moves each condition as close to the scans as it can go.
const Node *push_filters(Planner *planner, const Node *root);

// Collective. Reorders each run of inner joins by the sizes that samples suggest.
const Node *order_joins(Planner *planner, const Node *root);

// A semi join of a fixed side with a recursion's new rows would read all of that side in each iteration. This makes it
// an inner join with their distinct keys, for which the fixed side can be kept as a table. Other joins stay as they
// are.
const Node *probe_with_new_rows(Planner *planner, const Node *join);

// Leaves each node only the columns that are used above it, and makes each scan's selection.
const Node *prune_columns(Planner *planner, const Node *root);
