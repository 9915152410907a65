// The rows of a plan's leaves: ranges, and scans that have their selection.
#pragma once

#include "plan/node.h"
#include "table/scan.h"

uint64_t leaf_rows(const Node *leaf);

// Pushes the rows of each range, in order.
bool leaf_scan(Context *ctx, const Node *leaf, const RowRange *ranges, size_t count, Sink *sink);

// Whether any rank can cheaply read any rows of a column of a scan.
bool scan_can_peek(const Node *scan, ColumnId column);

// Reads that column alone, until the sink has enough. It may read rows that the query does not, so false is no failure
// unless the context says so.
bool scan_peek(Arena *arena, const Node *scan, ColumnId column, const RowRange *ranges, size_t count, Sink *sink);
