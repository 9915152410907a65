// The calls of grid() that `relmr ls` suggests.
#pragma once

#include "table/format.h"

// One line for each shape among the arrays at `path` that look more like a grid than like a column.
bool print_grid_calls(Context *ctx, Buffer *text, const TableFile *file, const char *path);
