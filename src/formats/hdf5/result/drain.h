// Turns a rank's part of a column, as it waits, into the bytes of its datasets.
#pragma once

#include "formats/hdf5/result/column_layout.h"
#include "formats/hdf5/result/columns.h"
#include "output/outlet.h"

// `first_item` counts the items of the lower ranks. Each dataset that the layout has needs an outlet.
bool column_drain(ResultColumns *columns, uint32_t column, const ColumnLayout *layout, uint64_t first_item,
                  Outlet *const outlets[COLUMN_PARTS]);
