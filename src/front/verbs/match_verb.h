// The match verb: what its options say of the distance between two rows, and the join that they ask for.
#pragma once

#include "front/verbs/amount.h"
#include "front/verbs/column_list.h"
#include "relmr/relmr.h"

typedef struct {
    const relmr_match *given;
    ColumnList positions[2]; // by side
    Amount within;           // where it is given
    const Expr *box;         // or NULL
    uint64_t nearest;        // 0 where all rows within the bound are partners
} Match;

// Checks all that needs no table. `given` may be NULL, which is an error.
bool match_parse(Arena *arena, const relmr_match *given, Match *match);

// Joins two stored tables. `keys` is a further condition, or NULL. Gives the value of the column `distance` too.
const Node *plan_match(Planner *planner, const Match *match, JoinKind kind, const Relation *sides, const Expr *keys,
                       const Expr **distance);
