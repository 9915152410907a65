// Aggregates rows that come in the order of their one key, an integer without NULLs.
#pragma once

#include "reduce/group/groups.h"

typedef struct SortedGroups SortedGroups;

// `sink` gets the key and then the results, in order.
SortedGroups *sorted_groups_create(Context *ctx, const Aggregation *aggregation, Sink *sink);
void sorted_groups_free(SortedGroups *sorted);

// Takes raw rows.
Sink *sorted_groups_sink(SortedGroups *sorted);

// Comes after the last.
bool sorted_groups_finish(SortedGroups *sorted);
