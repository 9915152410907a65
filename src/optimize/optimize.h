// From the plan that a query states to the one to run.
#pragma once

#include "plan/node.h"

// Collective. The plan to run: filters and column choice moved to the scans, joins in a good order, and each scan
// checked against its table.
const Node *plan_optimize(Planner *planner, const Node *root);
