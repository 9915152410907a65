// The passes of the optimiser.
#pragma once

#include "plan/build.h"

// Moves each condition as close to the scans as it can go.
const Node *push_filters(Planner *planner, const Node *root);

// Collective. Reorders each run of inner joins by the sizes that samples suggest.
const Node *order_joins(Planner *planner, const Node *root);

// A semi join of a fixed side with a recursion's new rows would read all of that side in each iteration. This makes it
// an inner join with their distinct keys, for which the fixed side can be kept as a table. Other joins stay as they
// are.
const Node *probe_with_new_rows(Planner *planner, const Node *join);

// Rewrites the joins that would otherwise try every pair, or meet on one rank.
const Node *reshape_joins(Planner *planner, const Node *root);

// Leaves each node only the columns that are used above it, and makes each scan's projection.
const Node *prune_columns(Planner *planner, const Node *root);
