// WITH RECURSIVE, semi-naively: each iteration runs the step on only the rows that the one before found, until there
// are none. Under UNION, rows are hashed to the rank that knows whether it has seen them.
#include "exec/loop.h"
#include "exec/stage.h"
#include "reduce/set/seen.h"
#include "reduce/table/combiner.h"
#include "shuffle/comm.h"
#include "stages/explain.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    RowSink sink; // takes new rows under UNION ALL
    Producer *producer;
    StageStats *stage;
    const RowLayout *layout;
    Seen seen;
    Partition found; // by the iteration at hand
    Producer *source;
} Recursion;

static bool keep_all(RowSink *sink, const RowBatch *batch) {
    Recursion *recursion = (Recursion *)sink;
    return recursion->seen.rows.sink.push(&recursion->seen.rows.sink, batch) &&
           recursion->found.sink.push(&recursion->found.sink, batch);
}

static bool feed_candidates(void *state, RowSink *router) {
    const Recursion *recursion = state;
    Deduplicator deduplicator;
    const bool fed = deduplicator_init(recursion->source->run->ctx, &deduplicator, recursion->layout, router) &&
                     produce_rows(recursion->source, recursion->layout, &deduplicator.sink);
    combiner_free(&deduplicator.combiner);
    return fed;
}

// Puts the new rows of `source` into `found`.
static bool take_rows(Recursion *recursion, Run *run, Producer *source) {
    recursion->source = source;
    if (!source || !partition_init(run->ctx, &recursion->found, recursion->layout, 1, 0))
        return false;
    if (recursion->producer->node->keeps_duplicates)
        return produce_rows(source, recursion->layout, &recursion->sink);
    Partition *candidates = stage_partition(run, recursion->layout, 1);
    if (!stage_shuffle(run, recursion->stage, &(Feeder){feed_candidates, recursion, source->work}, ROUTE_HASH,
                       candidates))
        return false;
    const Phase phase = meter_enter(run->ctx, PHASE_REDUCE);
    const bool admitted = seen_admit(&recursion->seen, candidates, &recursion->found.sink);
    meter_enter(run->ctx, phase);
    stage_charge(run, recursion->stage);
    return admitted;
}

static bool iterate(Recursion *recursion, Loop *loop, Arena *arena) {
    Context *ctx = arena->ctx;
    Partition previous = recursion->found;
    Run run = {.ctx = ctx,
               .arena = arena,
               .stats = loop->outer->stats,
               .loop = loop,
               .streaming_bytes = loop->outer->streaming_bytes};
    recursion->found = (Partition){0};
    loop->new_rows = &previous;
    progress_begin(ctx, "recursion", previous.rows);
    const bool done = take_rows(recursion, &run, producer_open(&run, recursion->producer->node->inputs[1]));
    progress_begin(ctx, "recursion", 0);
    loop->new_rows = NULL;
    run_free(&run);
    partition_free(&previous);
    arena_reset(arena);
    return done;
}

static bool run_to_fixpoint(Recursion *recursion, Loop *loop, Arena *arena) {
    Context *ctx = arena->ctx;
    Flow *flow = &recursion->producer->flow;
    flow->rows = 0;
    for (uint64_t iteration = 1;; iteration++) {
        loop->new_row_count = recursion->found.rows;
        if (!comm_sum(ctx, &loop->new_row_count, 1))
            return false;
        flow->most_rows = flow->rows += (double)loop->new_row_count;
        if (loop->new_row_count == 0)
            return true;
        if (iteration > ctx->settings.max_iterations)
            return fail(ctx, STATUS_FAILED,
                        "the recursion still finds new rows after %" PRIu64 " iterations; if the data has a cycle, "
                        "use UNION or bound the depth with WHERE, or else raise --set max_iterations",
                        ctx->settings.max_iterations);
        (void)snprintf(ctx->meter.iteration, sizeof ctx->meter.iteration,
                       "iteration %" PRIu64 " on %" PRIu64 " new rows, ", iteration, loop->new_row_count);
        if (!iterate(recursion, loop, arena))
            return false;
    }
}

bool open_recursion(Producer *producer) {
    Run *run = producer->run;
    const Node *node = producer->node;
    Recursion recursion = {.sink = {keep_all},
                           .producer = producer,
                           .stage = stage_begin(run, reducer_name(node)),
                           .layout =
                               row_layout(run->arena, &node->schema, node->keeps_duplicates ? 0 : node->schema.count)};
    Partition *result = stage_partition(run, recursion.layout, 1);
    if (!recursion.stage || !result)
        return false;
    Loop loop = {.outer = run};
    Arena arena = {.ctx = run->ctx};
    char outer_iteration[sizeof run->ctx->meter.iteration];
    memcpy(outer_iteration, run->ctx->meter.iteration, sizeof outer_iteration);
    const bool done = seen_init(run->ctx, &recursion.seen, recursion.layout) &&
                      take_rows(&recursion, run, producer->inputs[0]) && run_to_fixpoint(&recursion, &loop, &arena);
    memcpy(run->ctx->meter.iteration, outer_iteration, sizeof outer_iteration);
    loop_free(&loop);
    arena_free(&arena);
    partition_free(&recursion.found);
    seen_finish(&recursion.seen);
    partition_free(result);
    *result = recursion.seen.rows;
    recursion.stage->rows_produced += result->rows;
    produce_from(producer, result, READ_CONSUME);
    return done && (node->keeps_duplicates || placement_by(run->arena, &node->schema, &producer->flow.placement));
}
