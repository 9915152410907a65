// The first look at a text, wherever it is stored: in a plain file, in a gzip file, or on standard input.
#pragma once

#include "formats/text/header/header.h"

#define STANDARD_INPUT_NAME "standard input"

// `file_count` is that of the table's files, among which the ranks' work is shared.
bool text_file_describe(Arena *arena, const char *name, uint64_t file_count, const TextOptions *options,
                        TextHeader *header);

// For rank 0. Reads all of standard input into the context's spool, unless it is there already.
bool standard_input_describe(Arena *arena, const TextOptions *options, TextHeader *header);
