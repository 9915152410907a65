// Plans a graph's relations as one multiway join.
#pragma once

#include "optimize/joins/join_graph.h"

// The shares for the planner's ranks, and their cost. Leaves the cascade's cost and the choice to the caller.
JoinChoice *weigh_one_round(Planner *planner, const JoinGraph *graph);

bool one_round_pays(const JoinGraph *graph, const JoinChoice *choice);

// Has all the columns of all relations. `rows` is the estimate of its result.
const Node *plan_multiway(Planner *planner, const JoinGraph *graph, const JoinChoice *choice, double rows);
