// Sizes the input of a join from a glance at its table, where a guess could be far off.
#pragma once

#include "plan/join_keys.h"

// Collective. Gives an estimate to a filtered table, or to a grouping of a table below
// filters and projections. Other nodes, and NULL, stay as they are.
const Node *size_join_input(Arena *arena, const Node *node);

// The same for a grouping alone.
const Node *size_groups(Arena *arena, const Node *node);

// Collective. Whether the join's keys alone seem to make many more pairs than its inputs have rows.
bool keys_are_crowded(Arena *arena, const Node *join, const JoinKeys *keys);
