// The multiway join of one rank, within the budget.
#pragma once

#include "reduce/join/generic_join.h"

enum { MULTIWAY_PIECES = 4 }; // of one cut

// The most that the tries of one piece may take.
uint64_t multiway_piece_bytes(const Context *ctx);

// Each input is a partition of one bucket, and is emptied. Batches have the columns of each input in turn.
bool join_multiway(const MultiwaySpec *spec, Partition *const *inputs, Sink *sink);
