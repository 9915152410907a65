// Arrays that are stored by columns, as MATLAB's are: their extents are listed in reverse, and their rows run along the
// last.
#pragma once

#include "base/bytes.h"

#include <hdf5.h>

// Of extents or a corner, between the order of the file and that of the rows. `target` may be `source`.
void reverse_axes(int rank, const hsize_t *source, hsize_t *target);

// Whether a block of these extents has the same bytes either way.
bool block_is_vector(int rank, const hsize_t *extents);

// Puts a block that is stored by columns into C order. Its `extents` start with the rows, and a record has `size`
// bytes.
void transpose_block(int rank, const hsize_t *extents, size_t size, const char *source, char *target);
