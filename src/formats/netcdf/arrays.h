// Variables as the arrays of grids.
#pragma once

#include "table/grid/arrays.h"

extern const ArrayFormat netcdf_array_format;
