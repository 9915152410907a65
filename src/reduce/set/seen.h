// The rows that a recursion has made on this rank, and which of an iteration's rows are new.
#pragma once

#include "data/store/partition.h"
#include "reduce/table/key_filter.h"
#include "reduce/table/key_table.h"

typedef struct {
    Context *ctx;
    Partition rows;    // in one bucket while `indexed`
    KeyTable table;    // all rows while `indexed`; then a block of candidates
    KeyFilter filter;  // of all rows, once not `indexed`
    uint64_t borrowed; // from the pages' budget, for the table and then for the filter
    bool indexed;      // the table still fits
} Seen;

// The layout's key is the whole row. Free it even when this fails.
bool seen_init(Context *ctx, Seen *seen, const RowLayout *layout);

// Frees all but the rows.
void seen_finish(Seen *seen);

// Empties `candidates`, and adds those that are new to the rows and to `fresh`.
bool seen_admit(Seen *seen, const Partition *candidates, RowSink *fresh);
