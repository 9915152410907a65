// The rows that a recursion has made on this rank, and which of an iteration's rows are new.
//
// While it can, it keeps them in a key table too, so that an iteration costs in proportion to its own rows. Past that
// they lie only in buckets, which may spill, and the table's memory goes to a filter. An iteration then reads only
// the buckets in which the filter may have seen one of its rows.
#pragma once

#include "data/partition.h"
#include "reduce/table/key_filter.h"
#include "reduce/table/key_table.h"

typedef struct {
    Context *ctx;
    Partition rows;
    KeyTable table;
    KeyFilter filter;
    uint64_t borrowed; // from the pages' budget, for the table and then for the filter
    bool indexed;
} Seen;

// The layout's key is the whole row. Free it even when this fails.
bool seen_init(Context *ctx, Seen *seen, const RowLayout *layout);

// Frees all but the rows.
void seen_finish(Seen *seen);

// Empties `candidates`, and adds those that are new to the rows and to `fresh`.
bool seen_admit(Seen *seen, const Partition *candidates, RowSink *fresh);
