// How netCDF-4 shows in HDF5's objects.
#pragma once

#include "formats/hdf5/file/file.h"

bool netcdf_is_variable(Arena *arena, hid_t dataset);
// Whether it is a dimension and no variable.
bool netcdf_lacks_values(Arena *arena, hid_t dataset);
bool netcdf_holds_characters(hid_t variable);
// The name of the variable at a link, or at a path of links. NULL after a failure.
const char *netcdf_variable_name(Arena *arena, const char *link);
