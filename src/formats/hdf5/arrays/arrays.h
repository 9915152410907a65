// Datasets as the arrays of grids. Their dimensions are HDF5's dimension scales and labels, as netCDF-4's are too.
#pragma once

#include "table/grid/arrays.h"

extern const ArrayFormat hdf5_array_format;

// As open_cells().
CellReader *hdf5_cells_open(Context *ctx, const ReadRequest *request);
