// Takes a subquery's correlation out of it, where that lies in its topmost filters and projections.
//
//     SELECT b.v + a.w FROM b WHERE b.k = a.k AND b.v > 0
//
// has the core `b WHERE b.v > 0`, the condition b.k = a.k, and the value b.v + a.w. The dependent join is then an
// ordinary join with the core, whatever the condition.
#pragma once

#include "optimize/unnest/references.h"
#include "plan/conjuncts.h"

typedef struct {
    const Node *core;
    const Expr *const *values; // for each column of the subquery; these and the conditions read the core's columns
    Conjuncts conditions;
    bool is_independent; // the core reads none of the join's outer references, and can be joined as it is
} PulledUp;

bool pull_up(Planner *planner, References *references, const Node *subquery, const OuterBindings *bindings,
             PulledUp *pulled);

// The part of a subquery that decides whether it has any row.
const Node *without_values(References *references, const Node *subquery, const OuterBindings *bindings);
