#include "exec/execute.h"

#include "exec/result/forecast.h"
#include "exec/shuffle.h"
#include "shuffle/comm.h"

typedef struct {
    Sink sink;
    Context *ctx;
    Sink *output; // NULL drops the rows
    uint64_t rows;
} ResultSink;

static bool keep_result(Sink *sink, const Batch *batch) {
    ResultSink *result = (ResultSink *)sink;
    const Phase phase = meter_enter(result->ctx, PHASE_WRITE);
    const bool kept = !result->output || result->output->push(result->output, batch);
    meter_enter(result->ctx, phase);
    result->rows += batch->rows;
    return kept;
}

static bool run_into(Run *run, const Stage *last, Output *output, uint64_t *rows) {
    Context *ctx = run->ctx;
    StageStats *stats = &run_stage_state(run, last)->stats;
    Producer *producer = producer_open(run, last->inputs->map);
    const char *activity = arena_printf(run->arena, "stage %u, making the result", last->number);
    if (!producer || !activity)
        return false;
    ResultSink result = {{keep_result}, ctx, output ? output_sink(output) : NULL, 0};
    progress_begin(ctx, activity, producer->work);
    Forecaster forecaster = {0};
    forecaster_start(&forecaster, producer, output, &result.rows);
    const bool produced = producer->produce(producer, &result.sink);
    if (!forecaster_finish(&forecaster) || !produced)
        return false;
    *rows = stats->rows_produced = result.rows;
    progress_begin(ctx, "writing the result", result.rows);
    const Phase phase = meter_enter(ctx, PHASE_WRITE);
    // The room for the statistics comes first, so that no allocation can fail once the result has its name.
    Buffer *recorded = &run->stats->stages;
    const bool committed = buffer_reserve(ctx, recorded, recorded->size + last->number * sizeof(StageStats)) &&
                           comm_sum(ctx, rows, 1) && (!output || output_commit(output));
    meter_enter(ctx, phase);
    stage_charge(run, stats);
    return committed;
}

bool execute(Arena *arena, const StagePlan *plan, const OutputOptions *output, Stats *stats) {
    Context *ctx = arena->ctx;
    const Stage *last = plan->stages[plan->count - 1];
    Run run = {.ctx = ctx, .arena = arena, .stats = stats, .stages = ARENA_NEW(arena, StageState, plan->count)};
    run.statement = &run;
    for (uint32_t i = 0; run.stages && i < plan->count; i++)
        run.stages[i].stats = (StageStats){.number = i + 1, .reducer = plan->stages[i]->name};
    Output *result = run.stages && output ? output_open(ctx, output, &last->node->schema) : NULL;
    uint64_t rows = 0;
    (void)(run.stages && (result || !output) && run_into(&run, last, result, &rows));
    const bool agreed = comm_agree(ctx);
    if (agreed) {
        stats->rows_out += rows;
        stats->outputs_written += output && output->target && strcmp(output->target, "-") != 0;
    }
    // The ranks may have come to different stages of a statement that did not finish, so those are left out.
    for (uint32_t i = 0; agreed && run.stages && i < plan->count; i++)
        buffer_append(ctx, &stats->stages, &run.stages[i].stats, sizeof(StageStats));
    stats->spilled_bytes += ctx->spilled_bytes;
    ctx->spilled_bytes = 0;
    run_free(&run);
    progress_begin(ctx, NULL, 0);
    output_close(result);
    return agreed;
}
