// The multiway join of one rank, within the budget.
//
// What does not fit is cut by the hash of one attribute, as the ranks' grid was: relations with that attribute are
// split, and the others are read once for each piece. Rows that no attribute parts are cut into plain blocks.
#pragma once

#include "reduce/join/generic_join.h"

enum { MULTIWAY_PIECES = 4 }; // of one cut

// The most that the tries of one piece may take.
uint64_t multiway_piece_bytes(const Context *ctx);

// Each input is a partition of one bucket, and is emptied. Batches have the columns of each input in turn.
bool join_multiway(const MultiwaySpec *spec, Partition *const *inputs, Sink *sink);
