// The formats that this build reads and writes. The layers below know them only through their options.
#pragma once

#include "output/writer.h"

extern const OutputFormats OUTPUT_FORMATS;
