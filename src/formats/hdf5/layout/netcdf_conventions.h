// The conventions of conventions/numbers.h, for datasets.
#pragma once

#include "formats/conventions/numbers.h"
#include "formats/hdf5/describe/columns.h"

// Whether the object's file says so, as those from netCDF 4.4.1 on do.
bool file_is_netcdf(hid_t object);

// Of a variable without a _FillValue.
FillRule netcdf_fill_rule(hid_t variable);

// For a column of numbers.
void apply_netcdf_conventions(Arena *arena, hid_t variable, Hdf5Column *column);

// For a time outside a netCDF group: all of them for a netCDF variable, and else those of take_time_numbers().
void apply_time_conventions(Arena *arena, hid_t dataset, Hdf5Column *column);
