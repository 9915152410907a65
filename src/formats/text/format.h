// Delimited text, as a format. Its options are TextOptions.
#pragma once

#include "table/format.h"

extern const InputFormat text_input_format;

// The table "-", whose piece is of that format.
extern const InputFormat standard_input_format;
