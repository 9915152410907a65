// The objects of a pickled block, as values of their column's type.
#pragma once

#include "formats/hdf5/column/column_reader.h"

// Of rows that are loaded. NULL after a failure.
const void *pickled_values_view(ColumnReader *reader, const RowChoice *rows, uint8_t **nulls);
