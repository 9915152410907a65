// attributes('FILE[:PATH]'): one row for each object, with a column for each attribute.
#pragma once

#include "table/format.h"

// A view.
extern const InputFormat attributes_input_format;
