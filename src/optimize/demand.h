// What the readers of a shared part ask of it. The part must keep every row that any of them wants.
#pragma once

#include "plan/conjuncts.h"
#include "plan/node.h"

// Past this, a condition on a shared part would cost more to find or to test than it is likely to save.
enum { MOST_READERS = 16 };

// The conditions that have reached the readers of one shared part.
typedef struct {
    Conjuncts readers[MOST_READERS];
    uint32_t count; // of all readers, also those past MOST_READERS
} Demand;

void demand_add(Demand *demand, const Conjuncts *conditions);

// Adds conditions on `columns` that every row which some reader wants must meet.
bool demand_implies(Arena *arena, const Demand *demand, const Schema *columns, Conjuncts *implied);

// For a part of which its readers imply nothing. Whether each should run a copy of its own, with its own conditions:
// all of them filter it, it has a join that could be far larger than what they want, and every run gives the same rows.
bool demand_wants_copies(const Demand *demand, const Node *root);
