#include "exec/stats.h"

#include "shuffle/comm.h"

#include <inttypes.h>
#include <math.h>
#include <sys/resource.h>

// One stage on all ranks.
typedef struct {
    const StageStats *first;
    size_t stride;
    uint32_t ranks;
} StageRanks;

static const StageStats *on_rank(const StageRanks *stage, uint32_t rank) {
    return stage->first + rank * stage->stride;
}

static bool print_by_rank(Context *ctx, const StageRanks *stage, bool produced, Buffer *json) {
    bool going = buffer_printf(ctx, json, ", \"%s\": [", produced ? "rows_produced" : "rows_received");
    for (uint32_t rank = 0; going && rank < stage->ranks; rank++)
        going = buffer_printf(ctx, json, "%s%" PRIu64, rank ? ", " : "",
                              produced ? on_rank(stage, rank)->rows_produced : on_rank(stage, rank)->rows_received);
    return going && buffer_printf(ctx, json, "]");
}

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
           print_by_rank(ctx, stage, false, json) && print_by_rank(ctx, stage, true, json) &&
           buffer_printf(ctx, json, "}");
}

static bool print_run(Context *ctx, const Stats *stats, const Buffer *all, uint64_t spilled_bytes, uint64_t peak_bytes,
                      Buffer *json) {
    const StageStats *stages = (const StageStats *)all->data;
    const size_t count = stats->stages.size / sizeof *stages;
    uint64_t rows = 0;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count * ctx->ranks; i++) {
        rows += stages[i].rows_received;
        bytes += stages[i].bytes_received;
    }
    bool going =
        buffer_printf(ctx, json,
                      "{\n  \"version\": \"%s\",\n  \"ranks\": %u,\n  \"seconds\": %.6f,\n  \"rows_out\": %" PRIu64
                      ",\n  \"rows_shuffled\": %" PRIu64 ",\n  \"bytes_shuffled\": %" PRIu64
                      ",\n  \"spilled_bytes\": %" PRIu64 ",\n  \"peak_memory_bytes\": %" PRIu64 ",\n  \"stages\": [",
                      RELMR_VERSION, ctx->ranks, clock_seconds() - stats->start, stats->rows_out, rows, bytes,
                      spilled_bytes, peak_bytes);
    for (size_t i = 0; going && i < count; i++)
        going = buffer_printf(ctx, json, "%s\n    ", i ? "," : "") &&
                print_stage(ctx, stats, &(StageRanks){stages + i, count, ctx->ranks}, json);
    return going && buffer_printf(ctx, json, "\n  ]\n}\n");
}

bool stats_json(Context *ctx, const Stats *stats, Buffer *json) {
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    uint64_t peak_bytes = (uint64_t)usage.ru_maxrss * KIB;
    uint64_t spilled_bytes = stats->spilled_bytes;
    Buffer all = {0};
    const bool printed = comm_max(ctx, &peak_bytes, 1) && comm_sum(ctx, &spilled_bytes, 1) &&
                         comm_gather_all(ctx, buffer_bytes(&stats->stages), &all, NULL) &&
                         print_run(ctx, stats, &all, spilled_bytes, peak_bytes, json);
    buffer_free(&all);
    return printed;
}

void stats_free(Stats *stats) {
    buffer_free(&stats->stages);
    buffer_free(&stats->shares);
}
