// Joins on a disjunction, such as a.i = b.i OR a.j = b.j, as unions of hash joins.
//
// Each branch gets a key on either side: a hash of the branch's equalities, or NULL for a row that fails the branch's
// terms about its own side. Equal keys are necessary for the branch to hold, and the branch itself is then tested.
//
// An inner join copies each row once for each branch, and joins on the branch's number and key. A pair comes out only
// for the first branch that it meets, and so once. An anti join is one anti join for each branch, in a chain.
//
// Where branches bound a distance or a difference, an inner join is a union of one join for each branch, which leaves
// out the pairs of those before it. Each of them can then go by nearness.
#pragma once

#include "plan/conjuncts.h"
#include "plan/node.h"

typedef struct {
    const Expr *condition;
    const Expr *keys[2];
    bool is_guarded; // it has terms about one side
} Branch;

typedef struct {
    Branch *branches;
    uint32_t count; // 0 where the condition has no disjunction that can be hashed or searched
    Conjuncts rest; // of the condition
    bool has_equality;
    bool is_near;        // some of its branches are searched
    bool needs_nearness; // one of them has no equality to fall back on
} Disjunction;

// Whether a join on `terms`, which are no keys, would try only pairs that lie near each other.
bool terms_enclose(Arena *arena, const Node *left, const Node *right, const Conjuncts *terms, bool has_keys);

// Collective.
bool disjunction_find(Arena *arena, const Node *join, Disjunction *disjunction);

// The pairs of the join's inputs that meet its condition, with the join's columns and ids, and maybe more.
const Node *disjunction_pairs(Planner *planner, const Node *join, const Disjunction *disjunction);

// A semi or anti join of `rows` with `other` on one branch. They have the columns of the join's inputs, in any order.
const Node *disjunction_filter(Planner *planner, const Disjunction *disjunction, uint32_t branch, JoinKind kind,
                               const Node *rows, const Node *other);
