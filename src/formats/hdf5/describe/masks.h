// Siblings NAME.mask. One of bools is a mask. One of bytes is a mask only if it holds nothing but 0 and 1 in all pieces
// of the table; otherwise it holds flags, and is a column of its own.
#pragma once

#include "formats/hdf5/describe/description.h"

// Turns each NAME.mask of bools into the mask of the column NAME that it fits, and marks those of bytes.
bool attach_masks(Description *description);

// Marks a sibling that fits its column, if its type could hold more than 0 and 1.
bool mask_mark_bytes(Hdf5Column *mask);
