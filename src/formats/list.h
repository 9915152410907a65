// The formats that this build reads and writes. The layers below know them only through their options.
#pragma once

#include "formats/text/record/options.h"
#include "output/writer.h"
#include "table/files/string_list.h"

// Fills in the formats of `options`, each with what the user has said about it.
bool formats_offer(Arena *arena, const TextWords *words, ReadOptions *options);

// The same for a table that is said to be text, so that a name is never that of a table in memory, and HDF5 is refused.
bool formats_offer_text(Arena *arena, const TextWords *words, ReadOptions *options);

// The same for grid() with the names of its arrays, and for attributes().
bool formats_offer_grid(Arena *arena, StringList names, ReadOptions *options);
bool formats_offer_attributes(Arena *arena, ReadOptions *options);

// The words that the formats were offered with.
TextWords formats_text_words(const ReadOptions *options);

extern const OutputFormatList OUTPUT_FORMATS;
