// HDF5, with the layouts of its producers, as a format.
#pragma once

#include "table/format.h"

extern const InputFormat hdf5_input_format;
