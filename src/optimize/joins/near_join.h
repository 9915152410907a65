// Which joins run by nearness.
#pragma once

#include "plan/node.h"
#include "reduce/near/nearness.h"

// For a NODE_JOIN of a pruned plan. Sets `nearness` to NULL if it is better off as a join by its keys, or of all pairs.
bool join_nearness(Arena *arena, const Node *join, const Nearness **nearness);

// One row is tested against all others faster than they are placed.
bool join_has_many_rows(Arena *arena, const Node *join);

// Whether `condition`, which may be NULL, keeps the partners of a row within a ball or between two edges.
bool condition_encloses(Arena *arena, const Node *left, const Node *right, const Expr *condition, bool has_keys);

// Collective. Where keys have many rows, even one inequality is worth a search. This marks such a join.
const Node *note_crowded_keys(Arena *arena, const Node *join);

// A box or a radius from a scalar subquery is a column of one side, and a side that has the box cannot stream. This is
// for the joins that no cascade orders.
const Node *give_box_to_smaller_side(Planner *planner, const Node *join);
