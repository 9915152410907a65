// Runs a plan.
#pragma once

#include "exec/stats.h"
#include "output/output.h"
#include "plan/node.h"

// Collective. Runs an optimised plan into its output, and ends in agreement.
bool execute(Planner *planner, const Node *root, const OutputOptions *output, Stats *stats);
