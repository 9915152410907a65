// Delimited text, as a format. Its options are TextOptions.
#pragma once

#include "table/format.h"

extern const InputFormat text_input_format;
