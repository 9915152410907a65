// A faster way into the exact sums of few groups with many rows, whose speed does not depend on the values.
//
// Each sum has a bin for every 32 powers of two that the values reach. All floats of a bin are multiples of one unit,
// below 2^84 of it. Vector code cuts each into two integers of 42 bits, so that a row takes one addition of a pair of
// words, with no test. The bins are emptied into the sums before they can overflow, and before anyone reads those.
#pragma once

#include "reduce/group/exact/sum.h"

// For one SumColumn. Start it zeroed.
typedef struct {
    Buffer cells;        // by place and then by state; its size is 0 while there are none
    uint32_t first, end; // the places
    uint32_t states;     // for each place
    uint32_t pending;    // rows since the cells were laid out
    uint64_t rows;       // ever
} Bins;

// As sums_add(), which it calls where bins would not pay. There are at most BINNED_ROWS rows.
enum { BINNED_ROWS = 2048 };
bool bins_add(Bins *bins, const SumColumn *column, const uint32_t *ids, const double *values, size_t rows);

// Brings the sums up to date.
bool bins_empty(Bins *bins, const SumColumn *column);

// Drops what they hold, and leaves them zeroed.
void bins_free(Bins *bins);
