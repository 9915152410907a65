// Removes subqueries from a plan.
#pragma once

#include "plan/node.h"

// The same rows and columns, with no NODE_DEPENDENT_JOIN. A node with several readers stays one node.
const Node *unnest_subqueries(Planner *planner, const Node *root);
