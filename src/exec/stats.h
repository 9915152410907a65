// What really happened in a run, stage by stage.
#pragma once

#include "base/memory.h"
#include "shuffle/route.h"

// One rank's part in one stage.
typedef struct {
    char reducer[32];
    Route route;
    uint64_t rounds;
    uint64_t rows_received;
    uint64_t bytes_received;
    uint64_t rows_produced;
    double seconds[PHASE_COUNT];
} StageStats;

// Start one as `Stats stats = {.start = clock_seconds()}`. It adds up over statements.
typedef struct {
    double start;
    uint64_t rows_out;      // over all ranks
    uint64_t spilled_bytes; // by this rank
    Buffer stages;          // of StageStats
} Stats;

// Collective. Appends the statistics to `json` on every rank.
bool stats_json(Context *ctx, const Stats *stats, Buffer *json);
void stats_free(Stats *stats);
