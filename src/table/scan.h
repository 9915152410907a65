// Reads a table's rows through a filter.
#pragma once

#include "data/sieve/sieve.h"
#include "expr/expr.h"
#include "table/table.h"

typedef struct ScanSpec {
    const Projection *projection;
    const Schema *columns; // a field for each column of the projection
    const Expr *filter;    // over `columns`; NULL keeps every row
    const Schema *output;  // those of `columns` to push, by their ids
    SieveList sieves;      // of `columns`, which come before the filter
} ScanSpec;

// Pushes those of rows `first` to `end` that pass, in order. Opens only the files that hold them. Of a table in
// memory, they are this rank's slice. Counts the rows that it reads as progress, and its time as PHASE_READ, but
// for that of the filter and the sink, which is PHASE_MAP. What is wrong with a row that the filter drops may go
// unseen.
bool table_scan(Context *ctx, const ScanSpec *spec, uint64_t first, uint64_t end, Sink *sink);

typedef struct {
    uint64_t first;
    uint64_t end;
} RowRange;

// The same for several ranges in turn. A file stays open from one to the next.
bool table_scan_ranges(Context *ctx, const ScanSpec *spec, const RowRange *ranges, size_t count, Sink *sink);

// Rows that have one value of a key, as far as the next period.
typedef struct {
    uint64_t first_row;
    uint64_t key_hash;
} Period;
