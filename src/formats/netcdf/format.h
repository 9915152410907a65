// Classic netCDF: the formats CDF-1, CDF-2 and CDF-5. netCDF-4 is HDF5.
#pragma once

#include "table/format.h"

extern const InputFormat netcdf_input_format;

// Whether this build has PnetCDF.
extern const bool HAS_NETCDF;
