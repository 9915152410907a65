// Results as HDF5 files.
#pragma once

#include "output/writer.h"

extern const FileFormat hdf5_file_format;
