// What really happened in a run, stage by stage.
#pragma once

#include "base/memory.h"
#include "shuffle/route.h"

// One rank's part in one stage.
typedef struct {
    size_t number; // in its statement, from 1
    char reducer[32];
    Route route;
    size_t shares_at; // for ROUTE_SHARES: where its JSON object is in Stats.shares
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
    uint64_t outputs_written;
    uint64_t outputs_skipped;
    bool stopped;
    Buffer stages; // of StageStats
    Buffer shares; // texts, each ended by a NUL
} Stats;

// Makes `stage` one of route `shares`.
bool stats_note_shares(Context *ctx, Stats *stats, StageStats *stage, const char *const *names, const uint32_t *shares,
                       uint32_t count);

// Collective. Appends the statistics to `json` on rank 0.
bool stats_json(Context *ctx, const Stats *stats, Buffer *json);
void stats_free(Stats *stats);
