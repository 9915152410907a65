// Several groupings of one input: ROLLUP, CUBE and GROUPING SETS.
#pragma once

#include "plan/node.h"

typedef struct {
    const Expr *const *keys; // of all the sets, each once
    uint32_t key_count;
    const bool *members; // by set, and then by key
    uint32_t count;
} GroupingSets;

// Makes new columns: the keys, which are NULL outside the row's set, the calls' results, and the number of the set. An
// empty set has a row even for no input. It puts the sets in another order, by which they are numbered.
const Node *plan_grouping_sets(Planner *planner, const Node *input, GroupingSets *sets, const AggregateCall *calls,
                               uint32_t call_count);

// Whether the set whose number is `set` lacks key number `key`.
const Expr *set_lacks_key(Arena *arena, const GroupingSets *sets, const Expr *set, uint32_t key);
