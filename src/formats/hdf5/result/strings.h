// Writes a rank's part of a column of strings, or of a mask, which are not stored as they wait.
#pragma once

#include "formats/hdf5/result/columns.h"
#include "formats/hdf5/result/image.h"

bool write_padded_strings(ResultColumns *columns, uint32_t column, uint64_t width, StretchPair place);

// `first_row` and `first_byte` count the rows and the text of the lower ranks.
bool write_ragged_strings(ResultColumns *columns, uint32_t column, const ColumnLayout *layout, SharedFile *file,
                          uint64_t first_row, uint64_t first_byte);

bool write_mask(ResultColumns *columns, uint32_t column, StretchPair place);
