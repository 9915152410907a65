// Strings that lie end to end in one dataset, with their offsets in another.
#pragma once

#include "formats/hdf5/column/column_reader.h"

// Takes as many strings as fit the stream's share of memory, and at least one.
bool packed_texts_load(ColumnReader *reader, RowChoice *rows);

// NULL after a failure.
const Bytes *packed_texts_view(ColumnReader *reader, const RowChoice *rows);
