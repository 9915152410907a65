// Expressions that read only one dimension's column, worked out once for each coordinate and not for each cell.
#pragma once

#include "table/grid/grid.h"
#include "table/scan.h"

// The position among the scan's columns of the only one that `expr` reads, or else NO_POSITION.
bool find_only_column(Context *ctx, const ScanSpec *spec, const Expr *expr, uint32_t *position);

// The axis whose coordinates that column holds, or the grid's rank.
uint32_t axis_of_column(const ScanSpec *spec, uint32_t piece, uint32_t position);

// Pushes a row for each coordinate, in batches with the scan's columns, of which only that one is there. False if
// the sink stops it, or after a failure. One of the data is forgiven, since the scan may never come to that row.
bool scan_axis(Context *ctx, const ScanSpec *spec, uint32_t piece, uint32_t position, Sink *sink);
