// grid('FILE[:PATH]', 'name', ...): one row for each cell of some arrays.
#pragma once

#include "table/format.h"

// A view. Its options are the StringList of the arrays' names, which may be patterns.
extern const InputFormat grid_input_format;
