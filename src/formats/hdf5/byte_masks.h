// Decides which siblings NAME.mask of bytes are masks, by their values; see formats/hdf5/describe/masks.h.
#pragma once

#include "table/piece.h"

// Collective: the ranks share out the rows. Afterwards no column of the survey `may_be_mask`.
bool byte_masks_settle(Arena *arena, const ReadOptions *options, Survey *survey);
