#include "exec/stats.h"

#include "data/row.h"
#include "exec/hosts.h"
#include "shuffle/comm.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// One stage on all ranks.
typedef struct {
    const StageStats *first;
    size_t stride;
    uint32_t ranks;
} StageRanks;

static const StageStats *on_rank(const StageRanks *stage, uint32_t rank) {
    return stage->first + rank * stage->stride;
}

// For the count that lies at `offset` in a StageStats.
static bool print_by_rank(Context *ctx, const StageRanks *stage, const char *name, size_t offset, Buffer *json) {
    bool going = buffer_printf(ctx, json, ", \"%s\": [", name);
    for (uint32_t rank = 0; going && rank < stage->ranks; rank++)
        going = buffer_printf(ctx, json, "%s%" PRIu64, rank ? ", " : "",
                              load_word((const char *)on_rank(stage, rank) + offset));
    return going && buffer_printf(ctx, json, "]");
}

#define PRINT_BY_RANK(ctx, stage, member, json) print_by_rank(ctx, stage, #member, offsetof(StageStats, member), json)

static bool print_string(Context *ctx, const char *text, Buffer *json) {
    bool going = buffer_printf(ctx, json, "\"");
    for (; going && *text; text++)
        going = buffer_printf(ctx, json, (unsigned char)*text < ' ' || *text == '"' || *text == '\\' ? "\\u%04x" : "%c",
                              *text);
    return going && buffer_printf(ctx, json, "\"");
}

bool stats_note_shares(Context *ctx, Stats *stats, StageStats *stage, const char *const *names, const uint32_t *shares,
                       uint32_t count) {
    if (stage->route == ROUTE_SHARES)
        return true; // in an earlier iteration
    stage->route = ROUTE_SHARES;
    stage->shares_at = stats->shares.size;
    bool going = true;
    for (uint32_t i = 0; going && i < count; i++)
        going = print_string(ctx, names[i], &stats->shares) &&
                buffer_printf(ctx, &stats->shares, ": %u%s", shares[i], i + 1 < count ? ", " : "");
    return going && buffer_append(ctx, &stats->shares, "", 1);
}

// A phase lasts as long as its slowest rank.
static bool print_stage(Context *ctx, const Stats *stats, const StageRanks *stage, Buffer *json) {
    bool going =
        buffer_printf(ctx, json, "{\"reducer\": \"%s\", \"route\": \"%s\", \"rounds\": %" PRIu64 ", \"seconds\": {",
                      stage->first->reducer, route_name(stage->first->route), stage->first->rounds);
    for (Phase phase = 0; going && phase < PHASE_COUNT; phase++) {
        double seconds = 0;
        for (uint32_t rank = 0; rank < stage->ranks; rank++)
            seconds = fmax(seconds, on_rank(stage, rank)->seconds[phase]);
        going = buffer_printf(ctx, json, "%s\"%s\": %.6f", phase ? ", " : "", phase_name(phase), seconds);
    }
    return going && buffer_printf(ctx, json, "}") &&
           (stage->first->route != ROUTE_SHARES ||
            buffer_printf(ctx, json, ", \"shares\": {%s}", stats->shares.data + stage->first->shares_at)) &&
           PRINT_BY_RANK(ctx, stage, rows_received, json) && PRINT_BY_RANK(ctx, stage, rows_produced, json) &&
           (!stage->first->is_near ||
            (PRINT_BY_RANK(ctx, stage, rows_copied, json) && PRINT_BY_RANK(ctx, stage, pairs_tried, json))) &&
           buffer_printf(ctx, json, "}");
}

static bool print_hosts(Context *ctx, const Buffer *hosts, Buffer *json) {
    const Host *host = (const Host *)hosts->data;
    bool going = buffer_printf(ctx, json, "  \"hosts\": [");
    for (size_t i = 0; going && i < hosts->size / sizeof *host; i++)
        going = buffer_printf(ctx, json, "%s{\"name\": ", i ? ", " : "") && print_string(ctx, host[i].name, json) &&
                buffer_printf(ctx, json, ", \"ranks\": %u, \"cpus\": %d}", host[i].ranks, CPU_COUNT(&host[i].cpus));
    return going && buffer_printf(ctx, json, "],\n");
}

static bool print_count(Context *ctx, const char *name, uint64_t count, Buffer *json) {
    return buffer_printf(ctx, json, "  \"%s\": %" PRIu64 ",\n", name, count);
}

// What rank 0 has learnt from all.
typedef struct {
    double seconds;
    uint64_t spilled_bytes;
    uint64_t peak_bytes;
    Buffer stages;
    Buffer hosts;
} Totals;

static bool print_run(Context *ctx, const Stats *stats, const Totals *totals, Buffer *json) {
    const StageStats *stages = (const StageStats *)totals->stages.data;
    const size_t count = stats->stages.size / sizeof *stages;
    uint64_t rows = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count * ctx->ranks; i++) {
        rows += stages[i].rows_received;
        bytes += stages[i].bytes_received;
    }
    bool going = buffer_printf(ctx, json, "{\n  \"version\": \"%s\",\n", RELMR_VERSION) &&
                 print_count(ctx, "ranks", ctx->ranks, json) &&
                 buffer_printf(ctx, json, "  \"seconds\": %.6f,\n  \"stopped\": %s,\n", totals->seconds,
                               stats->stopped ? "true" : "false") &&
                 print_count(ctx, "outputs_written", stats->outputs_written, json) &&
                 print_count(ctx, "outputs_skipped", stats->outputs_skipped, json) &&
                 print_count(ctx, "rows_out", stats->rows_out, json) && print_count(ctx, "rows_shuffled", rows, json) &&
                 print_count(ctx, "bytes_shuffled", bytes, json) &&
                 print_count(ctx, "spilled_bytes", totals->spilled_bytes, json) &&
                 print_count(ctx, "peak_memory_bytes", totals->peak_bytes, json) &&
                 print_count(ctx, "memory_budget_bytes", ctx->budget, json) && print_hosts(ctx, &totals->hosts, json) &&
                 buffer_printf(ctx, json, "  \"stages\": [");
    for (size_t i = 0; going && i < count; i++)
        going = buffer_printf(ctx, json, "%s\n    ", i ? "," : "") &&
                print_stage(ctx, stats, &(StageRanks){stages + i, count, ctx->ranks}, json);
    return going && buffer_printf(ctx, json, "\n  ]\n}\n");
}

const StageOutcome *stats_outcomes(Arena *arena, const Stats *stats, uint32_t count) {
    const StageStats *stages = (const StageStats *)(stats->stages.data + stats->stages.size) - count;
    StageOutcome *outcomes = ARENA_NEW(arena, StageOutcome, count);
    uint64_t(*sums)[5] = arena_allocate(arena, count, sizeof *sums);
    uint64_t *microseconds = ARENA_NEW(arena, uint64_t, count);
    if (!outcomes || !sums || !microseconds)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        sums[i][0] = stages[i].rows_produced;
        sums[i][1] = stages[i].rows_received;
        sums[i][2] = stages[i].bytes_received;
        sums[i][3] = stages[i].rows_copied;
        sums[i][4] = stages[i].pairs_tried;
        for (Phase phase = 0; phase < PHASE_COUNT; phase++)
            microseconds[i] += (uint64_t)(stages[i].seconds[phase] * 1e6);
    }
    if (!comm_sum(arena->ctx, (uint64_t *)sums, count * COUNT_OF(*sums)) || !comm_max(arena->ctx, microseconds, count))
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        outcomes[i] = (StageOutcome){
            stages[i].route, sums[i][0], sums[i][1], sums[i][2], sums[i][3], sums[i][4], (double)microseconds[i] / 1e6};
    return outcomes;
}

// getrusage() would also count the program that started this one, such as a large Python.
static uint64_t peak_memory_bytes(void) {
    static const char label[] = "VmHWM:";
    FILE *status = fopen("/proc/self/status", "re");
    uint64_t kib = 0;
    for (char line[256]; status && fgets(line, sizeof line, status);)
        if (strncmp(line, label, strlen(label)) == 0)
            kib = strtoull(line + strlen(label), NULL, 10);
    if (status)
        (void)fclose(status);
    return kib * KIB;
}

bool stats_json(Context *ctx, const Stats *stats, Buffer *json) {
    Totals totals = {.seconds = clock_seconds() - stats->start,
                     .spilled_bytes = stats->spilled_bytes,
                     .peak_bytes = peak_memory_bytes()};
    const bool printed = comm_max(ctx, &totals.peak_bytes, 1) && comm_sum(ctx, &totals.spilled_bytes, 1) &&
                         comm_gather_to_first(ctx, buffer_bytes(&stats->stages), &totals.stages) &&
                         hosts_gather(ctx, &totals.hosts) && (ctx->rank != 0 || print_run(ctx, stats, &totals, json));
    buffer_free(&totals.stages);
    buffer_free(&totals.hosts);
    return printed;
}

void stats_free(Stats *stats) {
    buffer_free(&stats->stages);
    buffer_free(&stats->shares);
}
