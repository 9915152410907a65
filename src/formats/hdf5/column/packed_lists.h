// Lists whose items lie end to end in one dataset, with another that says where each starts or ends.
#pragma once

#include "formats/hdf5/column/column_reader.h"

// As column_reader_load().
bool packed_lists_load(ColumnReader *reader, RowChoice *rows);
// NULL after a failure.
const Bytes *packed_lists_view(ColumnReader *reader, const RowChoice *rows);
