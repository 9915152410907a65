// The times of the CF conventions, which plain HDF5 files follow as well as netCDF's.
#pragma once

#include "formats/hdf5/describe/description.h"

typedef enum { NUMBERS_AS_STORED, NUMBERS_UNPACKED } NumberState;

// Makes times of the columns of numbers whose `units` count from an origin, of their `bounds`, and of xarray's
// timedeltas. Those of another calendar get a scale. `state` tells whether netCDF's conventions have been applied.
bool take_cf_times(Description *description, NumberState state);
