// The formats that this build reads and writes. The layers below know them only through their options.
#pragma once

#include "formats/text/record/options.h"
#include "output/writer.h"

// Fills in the formats of `options`, each with what the user has said about it.
bool formats_offer(Arena *arena, const TextWords *words, ReadOptions *options);

extern const OutputFormatList OUTPUT_FORMATS;
