// Results as HDF5 files.
#pragma once

#include "output/writer.h"

extern const OutputFormat hdf5_output_format;
