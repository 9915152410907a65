// Which joins run by nearness.
#pragma once

#include "plan/node.h"
#include "reduce/near/nearness.h"

// For a NODE_JOIN of a pruned plan. Sets `nearness` to NULL if it is better off as a join by its keys, or of all pairs.
bool join_nearness(Arena *arena, const Node *join, const Nearness **nearness);
