// Cuts cells of equal load from a sample. cutter.c has the method.
#pragma once

#include "reduce/near/cells/sample.h"

// Both add to `copied` the share of the sampled rows that their cuts copy, or that keep a cell from being cut.

// Cuts a lone leaf into leaves whose targets are ranks. All ranks get the same cuts from the same sample.
bool cut_for_ranks(Cuts *cuts, const NearSpec *spec, Bytes sample, uint32_t ranks, double *copied);

typedef struct {
    double row_loads[2]; // by side
    double load;         // to aim for in a cell
    uint32_t most;       // cells; a few more may be cut
} CellSize;

// Cuts the leaves that have the target `own` into cells, which it numbers. The others lose their targets.
bool cut_into_cells(Cuts *cuts, const NearSpec *spec, Bytes sample, uint32_t own, const CellSize *size, uint32_t *count,
                    double *copied);
