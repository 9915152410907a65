// Joins that choose among the partners of each left row, as plans.
#pragma once

#include "plan/node.h"

// A join of any kind in which only the chosen pairs count. `nearest->ties` are the columns that `right` shows; pruning
// adds the others that are read above the join. Keeps the columns that plan_join() would, with their ids.
const Node *plan_nearest_join(Planner *planner, JoinKind kind, const Node *left, const Node *right,
                              const Expr *condition, const Nearest *nearest);

// A copy of an inner or left join that chooses as `nearest` says, or the join itself for NULL. Accepts a NULL join.
const Node *as_nearest_join(Arena *arena, const Node *join, const Nearest *nearest);

// A number or an interval as a Nearest takes it: in at most 64 bits, and with `reversed` in the opposite order.
const Expr *nearest_distance(Arena *arena, const Expr *value, bool reversed);

static inline bool is_nearest_join(const Node *node) {
    return node->kind == NODE_JOIN && node->join.nearest;
}
