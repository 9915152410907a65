// What really happened in a run, stage by stage.
#pragma once

#include "base/memory.h"

// Start one as `Stats stats = {.start = clock_seconds()}`. It adds up over statements.
typedef struct {
    double start;
    uint64_t rows_out; // over all ranks
    Buffer stages;     // of StageStats
} Stats;

// Collective. Appends the statistics to `json` on every rank.
bool stats_json(Context *ctx, const Stats *stats, Buffer *json);
void stats_free(Stats *stats);
