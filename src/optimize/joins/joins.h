// The passes that give joins the form in which they run best. Each takes one tree of a plan.
#pragma once

#include "plan/build.h"

// Gives the tables below a join the filters that its disjunctions imply. For a plan whose filters have been pushed.
const Node *add_implied_filters(Planner *planner, const Node *root);

// Collective. Where a table has many rows for each of its joins' keys, folds them before the joins of an aggregation.
const Node *aggregate_before_joins(Planner *planner, const Node *root);

// Collective. Reorders each run of inner joins by the sizes that samples suggest.
const Node *order_joins(Planner *planner, const Node *root);

// A semi join of a fixed side with a recursion's new rows would read all of that side in each iteration. This makes it
// an inner join with their distinct keys, for which the fixed side can be kept as a table. Other joins stay as they
// are.
const Node *probe_with_new_rows(Planner *planner, const Node *join);

// Whether a join in a recursion has a side that does not vary, and that can be kept as a table.
bool join_invariant_side(const Node *join, Side *invariant);

// Collective. Rewrites the joins that would otherwise try every pair, or meet on one rank. Nodes of the result may have
// several readers.
const Node *reshape_joins(Planner *planner, const Node *root);
