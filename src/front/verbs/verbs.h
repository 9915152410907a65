// The plans of the verbs.
#pragma once

#include "plan/node.h"
#include "relmr/relmr.h"

// Collective. Opens the query's tables, which it leaves in `tables`, and returns its plan, not yet optimised.
const Node *plan_verb(Planner *planner, const relmr_query *query, const relmr_options *options,
                      const Table *const **tables);
