// What really happened in a run, stage by stage.
#pragma once

#include "base/memory.h"
#include "stages/explain.h"

// One rank's part in one stage.
typedef struct {
    size_t number;       // in its statement, from 1
    const char *reducer; // a constant text; another rank's means nothing
    Route route;         // the last that moved any of its inputs
    size_t shares_at;    // for ROUTE_SHARES: where its JSON object is in Stats.shares
    uint64_t rounds;
    uint64_t rows_received;
    uint64_t bytes_received;
    uint64_t rows_produced;
    bool is_near;         // a join by nearness, which has the next two
    uint64_t rows_copied; // to further cells
    uint64_t pairs_tried; // against its condition
    double seconds[PHASE_COUNT];
} StageStats;

// Start one as `Stats stats = {.start = clock_seconds()}`. It adds up over statements.
typedef struct {
    double start;
    uint64_t rows_out;      // over all ranks
    uint64_t spilled_bytes; // by this rank
    uint64_t outputs_written;
    uint64_t outputs_skipped;
    bool stopped;
    Buffer stages; // of StageStats
    Buffer shares; // texts, each ended by a NUL
} Stats;

// Makes `stage` one of route `shares`.
bool stats_note_shares(Context *ctx, Stats *stats, StageStats *stage, const char *const *names, const uint32_t *shares,
                       uint32_t count);

// Collective. What each of the last `count` stages did on all ranks.
const StageOutcome *stats_outcomes(Arena *arena, const Stats *stats, uint32_t count);

// Collective. Appends the statistics to `json` on rank 0.
bool stats_json(Context *ctx, const Stats *stats, Buffer *json);
void stats_free(Stats *stats);
