// Orders a graph's relations into two-way joins.
#pragma once

#include "optimize/joins/join_graph.h"

// Greedy: it always joins the two parts with the smallest result, and crosses two parts only when none are related.
// `cost` is the rows that it sends, plus those by which an intermediate result that is not sent outgrows its inputs.
// Sets `needs_nearness` if one of its joins owes its speed to a search by nearness, which one round cannot make.
const Node *plan_cascade(Planner *planner, const JoinGraph *graph, double *cost, bool *needs_nearness);
