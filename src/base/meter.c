#include "base/meter.h"

#include "base/context.h"

#include <time.h>

static const double FIRST_REPORT_SECONDS = 2;
static const double LISTENING_SECONDS = 0.1;
static const double LONGEST_SILENCE_SECONDS = 60;

double clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

const char *phase_name(Phase phase) {
    static const char *const names[PHASE_COUNT] = {"read", "map", "partition", "exchange", "reduce", "write"};
    return names[phase];
}

Phase meter_enter(Context *ctx, Phase phase) {
    Meter *meter = &ctx->meter;
    const Phase previous = meter->phase;
    const double now = clock_seconds();
    meter->seconds[previous] += now - meter->phase_start;
    meter->phase = phase;
    meter->phase_start = now;
    return previous;
}

void progress_begin(Context *ctx, const char *activity, uint64_t rows) {
    Meter *meter = &ctx->meter;
    meter->activity = activity;
    meter->activity_start = clock_seconds();
    meter->rows_done = 0;
    meter->counts_bytes = false;
    meter->milestone = NULL;
    meter->rows_expected = rows;
}

static void report(Context *ctx, double now) {
    const Meter *meter = &ctx->meter;
    const double share = (double)meter->rows_done / (double)max_u64(1, max_u64(meter->rows_done, meter->rows_expected));
    const double rate = (double)meter->rows_done / (now - meter->activity_start);
    progress_line(ctx, "%s%s: %.0f%%, %.3gM %s/s on rank 0", meter->iteration, meter->activity, 100 * share,
                  rate * 1e-6, meter->counts_bytes ? "bytes" : "rows");
}

bool progress_advance(Context *ctx, uint64_t rows) {
    Meter *meter = &ctx->meter;
    meter->rows_done += rows;
    Milestone *milestone = meter->milestone;
    if (milestone && rows && meter->rows_done >= milestone->rows) {
        meter->milestone = NULL;
        if (!milestone->reach(milestone))
            return false;
        meter->milestone = meter->rows_done < milestone->rows ? milestone : NULL;
    }
    if (ctx->stop_flag && *ctx->stop_flag)
        record_failure(ctx, STATUS_STOPPED, "stopped on request; finished outputs are kept, and --resume skips them");
    const double now = clock_seconds();
    if (ctx->hear_alarm && now - meter->last_listened >= LISTENING_SECONDS) {
        meter->last_listened = now;
        if (!failed(ctx) && ctx->hear_alarm(ctx)) {
            record_failure(ctx, STATUS_FAILED, "another rank has failed");
            ctx->failure_heard = true;
        }
    }
    if (ctx->rank != 0 || !ctx->notice || !meter->activity)
        return !failed(ctx);
    // Reports thin out as an activity goes on, so that a long job's log stays short.
    const double silence = now - meter->last_report;
    if (silence >= FIRST_REPORT_SECONDS &&
        (silence >= (now - meter->activity_start) / 5 || silence >= LONGEST_SILENCE_SECONDS)) {
        meter->last_report = now;
        report(ctx, now);
    }
    return !failed(ctx);
}
