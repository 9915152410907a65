// Where a rank's time goes, and how far it has come.
#pragma once

#include "base/bytes.h"

typedef struct Context Context;

typedef enum { PHASE_READ, PHASE_MAP, PHASE_PARTITION, PHASE_EXCHANGE, PHASE_REDUCE, PHASE_WRITE, PHASE_COUNT } Phase;

// Is called once an activity has come so far. The call may move it further on; otherwise it is forgotten.
typedef struct Milestone Milestone;
struct Milestone {
    uint64_t rows;
    bool (*reach)(Milestone *milestone);
};

typedef struct {
    Phase phase;
    double phase_start;
    double seconds[PHASE_COUNT];
    const char *activity; // what progress lines name
    char iteration[64];   // goes before it during a recursion
    double activity_start;
    double last_report;
    double last_listened;
    uint64_t rows_done;
    uint64_t rows_expected;
    bool counts_bytes;    // in place of rows
    Milestone *milestone; // may be NULL; a new activity forgets it
} Meter;

double clock_seconds(void);
const char *phase_name(Phase phase);

// Charges the time from now on to `phase`, and returns the phase to go back to.
Phase meter_enter(Context *ctx, Phase phase);

// Starts an activity in which this rank will pass about `rows` rows. `activity` must outlive it.
void progress_begin(Context *ctx, const char *activity, uint64_t rows);

// Counts rows, and now and then reports them. False when the work should stop, as when another rank has
// failed or the caller asks. Every long loop calls it, if only with 0 rows.
bool progress_advance(Context *ctx, uint64_t rows);
