// What a netCDF variable's attributes say about its numbers, followed as the netCDF4 package for Python does.
#pragma once

#include "formats/hdf5/describe/columns.h"

// Applies _Unsigned, _FillValue or the type's default, missing_value, the valid range, scale_factor and add_offset to
// a column of numbers, and takes those attributes from it.
void apply_netcdf_conventions(Arena *arena, hid_t variable, Hdf5Column *column);
