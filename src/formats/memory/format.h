// Tables in memory, as a format.
#pragma once

#include "table/format.h"

extern const InputFormat memory_input_format;
