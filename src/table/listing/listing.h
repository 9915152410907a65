// What a file holds, for `relmr ls`.
#pragma once

#include "table/table.h"

// Collective. Appends to `text`, on rank 0, the tables under FILE[:PATH] with their rows, columns and types, and what
// cannot be read and why.
bool list_tables(Context *ctx, const char *reference, const ReadOptions *options, Buffer *text);
