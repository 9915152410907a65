// The rows of a plan's leaves: ranges, and scans that have their selection.
#pragma once

#include "plan/node.h"

uint64_t leaf_rows(const Node *leaf);

// Pushes rows `first` to `end`, in order.
bool leaf_scan(Context *ctx, const Node *leaf, uint64_t first, uint64_t end, Sink *sink);
