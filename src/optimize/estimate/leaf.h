// The rows of a plan's leaves: ranges, and scans that have their selection.
#pragma once

#include "plan/node.h"
#include "table/scan.h"

uint64_t leaf_rows(const Node *leaf);

// Pushes the rows of each range, in order.
bool leaf_scan(Context *ctx, const Node *leaf, const RowRange *ranges, size_t count, Sink *sink);
