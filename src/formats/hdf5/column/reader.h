// The rows of HDF5 pieces, as vectors of the table's types.
#pragma once

#include "table/reader.h"

// NULL after a failure.
PieceReader *hdf5_reader_open(Context *ctx, const ReadRequest *request);
