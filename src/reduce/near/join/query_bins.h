// Rows that stream past an index too large for the cache wait in *bins* of space, and then search it a bin at a time.
// Any row may go in any bin, so this changes only the order of the result.
#pragma once

#include "reduce/near/cells/cuts.h"
#include "reduce/near/join/queries.h"
#include "reduce/near/spec.h"

typedef struct {
    RowSink sink;
    Queries *queries;
    Cuts cuts;
    Extents *extents;
    Partition rows;
    uint64_t most_rows, most_bytes; // that wait
} QueryBins;

// Whether they pay for an index of `items`.
bool query_bins_pay(const NearSpec *spec, const Partition *items);

// Takes zeroed bins, and passes the items on to the `index` bin by bin, so that neighbours lie together there. Free the
// bins even when this fails.
bool query_bins_init(QueryBins *bins, const NearSpec *spec, const Partition *items, RowSink *index, Queries *queries);
void query_bins_free(QueryBins *bins);

// Searches for the rows that wait.
bool query_bins_flush(QueryBins *bins);
