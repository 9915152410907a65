// Joins on a disjunction, such as a.i = b.i OR a.j = b.j, as unions of hash joins.
//
// Each branch gets a key on either side: a hash of the branch's equalities, or NULL for a row that fails the branch's
// terms about its own side. Equal keys are necessary for the branch to hold, and the branch itself is then tested.
//
// An inner join copies each row once for each branch, and joins on the branch's number and key. A pair comes out only
// for the first branch that it meets, and so once. An anti join is one anti join for each branch, in a chain.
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
    uint32_t count; // 0 where the condition has no disjunction that can be hashed
    Conjuncts rest; // of the condition
} Disjunction;

bool disjunction_find(Arena *arena, const Node *join, Disjunction *disjunction);

// The pairs of the join's inputs that meet its condition, with their columns and ids, and some more columns.
const Node *disjunction_pairs(Planner *planner, const Node *join, const Disjunction *disjunction);

// A semi or anti join of `rows` with `other` on one branch. They have the columns of the join's inputs, in any order.
const Node *disjunction_filter(Planner *planner, const Disjunction *disjunction, uint32_t branch, JoinKind kind,
                               const Node *rows, const Node *other);
