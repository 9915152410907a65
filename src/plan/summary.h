// Tables with a row for each column of another, in its order. They have the columns that DuckDB gives them.
#pragma once

#include "plan/node.h"

// Reads nothing. `problems` says of each column why it cannot be read, or has NULL.
const Node *plan_description(Planner *planner, const Schema *columns, const char *const *problems);

// Exact statistics. Those of an array are of all its items.
const Node *plan_summary(Planner *planner, const Node *input);
