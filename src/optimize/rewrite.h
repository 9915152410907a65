// The passes that move work towards the scans. Each takes a whole plan, and rewrites its shared parts too.
#pragma once

#include "plan/build.h"

// Moves each condition as close to the scans as it can go.
const Node *push_filters(Planner *planner, const Node *root);

// The same for a plan that still has subqueries, so that they are worked out for fewer outer rows.
const Node *push_filters_to_subqueries(Planner *planner, const Node *root);

// For one tree. Tells each window below a filter on its row numbers or ranks which rows that filter can keep.
const Node *cut_windows(Planner *planner, const Node *root);

// Leaves each node only the columns that are used above it, and makes each scan's projection.
const Node *prune_columns(Planner *planner, const Node *root);
