// The value of a variable without dimensions, under the same conventions as a column of a table.
#pragma once

#include "formats/conventions/numbers.h"
#include "table/attribute_table/values.h"

// `stored` is its one number or text. Outside netCDF only its _FillValue and its times count, and `fill` does not.
NamedValue scalar_variable_value(Arena *arena, const char *name, Attribute stored, const AttributeSource *variable,
                                 bool is_netcdf, FillRule fill);
