// The hulls of cuts; see cuts.h. While they are open, the larger of two words always stands for the wider hull.
#pragma once

#include "reduce/near/cells/cuts.h"

// Gives every node an empty one.
bool hulls_open(Cuts *cuts);

// Widens the hull of each row's leaf. The rows are points.
void hulls_add(Cuts *cuts, const Extents *extents, const uint32_t *leaves);

// Works out those of the inner nodes. Only then can they be used, and no more added.
void hulls_close(Cuts *cuts);

bool hulls_within_reach(const Cuts *cuts, uint32_t node, const Extents *extents, uint32_t row);

// Moves each row that lies outside the hull of its leaf to the leaf whose hull is nearest, of those that differ from it
// on the ball's axes alone.
void hulls_find_nearest(const Cuts *cuts, const Extents *extents, uint32_t *leaves);
