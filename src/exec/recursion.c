// WITH RECURSIVE, semi-naively: each iteration runs the step on only the rows that the one before found, until there
// are none. Under UNION, rows are hashed to the rank that knows whether it has seen them.
//
// Each iteration opens the step anew, in a run of its own. What does not vary is kept by its stage.
#include "exec/shuffle.h"
#include "exec/store.h"
#include "reduce/set/seen.h"
#include "reduce/table/combiner.h"
#include "shuffle/comm.h"
#include "stages/routing.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    RowSink sink; // takes new rows under UNION ALL
    Producer *producer;
    const RowLayout *layout;
    Seen seen;        // all rows so far
    Partition found;  // by the iteration at hand
    Producer *source; // the base, or that iteration's step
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

// Runs the base or the step, and puts its new rows into `found`.
static bool take_rows(Recursion *recursion, Run *run, const StageInput *input) {
    Producer *source = recursion->source = producer_open(run, input->map);
    if (!source || !partition_init(run->ctx, &recursion->found, recursion->layout, 1, 0))
        return false;
    if (recursion->producer->node->keeps_duplicates)
        return produce_rows(source, recursion->layout, &recursion->sink);
    Partition *candidates = run_partition(run, recursion->layout, 1);
    const Route route = route_input(input, &source->properties.distribution);
    if (!stage_shuffle(run, recursion->producer->stats, &(Feeder){feed_candidates, recursion, source->work}, route,
                       candidates))
        return false;
    const Phase phase = meter_enter(run->ctx, PHASE_REDUCE);
    const bool admitted = seen_admit(&recursion->seen, candidates, &recursion->found.sink);
    meter_enter(run->ctx, phase);
    stage_charge(run, recursion->producer->stats);
    return admitted;
}

static bool iterate(Recursion *recursion, Loop *loop, Arena *arena) {
    Context *ctx = arena->ctx;
    Partition previous = recursion->found;
    const Run *outer = recursion->producer->run;
    Run run = {
        ctx, arena, outer->stats, outer->stages, outer->statement, loop, .streaming_bytes = outer->streaming_bytes};
    recursion->found = (Partition){0};
    loop->new_rows = &previous;
    progress_begin(ctx, "recursion", previous.rows);
    const bool done = take_rows(recursion, &run, &recursion->producer->stage->inputs[1]);
    progress_begin(ctx, "recursion", 0);
    loop->new_rows = NULL;
    run_free(&run);
    partition_free(&previous);
    arena_reset(arena);
    return done;
}

static bool run_to_fixpoint(Recursion *recursion, Loop *loop, Arena *arena) {
    Context *ctx = arena->ctx;
    Estimate *size = &recursion->producer->properties.size;
    size->rows = 0;
    for (uint64_t iteration = 1;; iteration++) {
        loop->new_row_count = recursion->found.rows;
        if (!comm_sum(ctx, &loop->new_row_count, 1))
            return false;
        size->most_rows = size->rows += (double)loop->new_row_count;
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

static void release_all(Buffer *releases) {
    const Release *release = (const Release *)releases->data;
    for (size_t i = 0; i < releases->size / sizeof *release; i++)
        release[i].release(release[i].kept);
    buffer_free(releases);
}

bool open_recursion(Producer *producer) {
    Run *run = producer->run;
    const Stage *stage = producer->stage;
    Recursion *recursion = ARENA_NEW(run->arena, Recursion, 1);
    const RowLayout *layout = row_layout(run->arena, &stage->node->schema, stage->inputs->key_count);
    Partition *result = run_partition(run, layout, 1);
    if (!recursion || !result)
        return false;
    *recursion = (Recursion){.sink = {keep_all}, .producer = producer, .layout = layout};
    producer->properties = stage->planned.gives; // no choice of route changes where its rows end up
    Buffer releases = {0};
    Loop loop = {.releases = run->loop ? run->loop->releases : &releases};
    Arena arena = {.ctx = run->ctx};
    char outer_iteration[sizeof run->ctx->meter.iteration];
    memcpy(outer_iteration, run->ctx->meter.iteration, sizeof outer_iteration);
    const bool done = seen_init(run->ctx, &recursion->seen, layout) && take_rows(recursion, run, stage->inputs) &&
                      run_to_fixpoint(recursion, &loop, &arena);
    memcpy(run->ctx->meter.iteration, outer_iteration, sizeof outer_iteration);
    release_all(&releases);
    arena_free(&arena);
    partition_free(&recursion->found);
    seen_finish(&recursion->seen);
    partition_free(result);
    *result = recursion->seen.rows;
    producer->stats->rows_produced += result->rows;
    produce_from(producer, result, READ_CONSUME);
    return done;
}
