// What a netCDF variable's attributes say about its numbers, followed as the netCDF4 package for Python does.
#pragma once

#include "formats/hdf5/describe/columns.h"

// Whether the object's file says so, as those from netCDF 4.4.1 on do.
bool file_is_netcdf(hid_t object);

// Applies _Unsigned, _FillValue or the type's default, missing_value, the valid range, scale_factor and add_offset to
// a column of numbers, and takes those attributes from it.
void apply_netcdf_conventions(Arena *arena, hid_t variable, Hdf5Column *column);

// For a time outside a netCDF group, whose numbers would else be decoded to wrong instants. It applies all of the above
// to a netCDF variable, and to any other dataset missing_value, scale_factor and add_offset.
void apply_time_conventions(Arena *arena, hid_t dataset, Hdf5Column *column);
