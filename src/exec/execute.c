#include "exec/execute.h"

#include "exec/loop.h"
#include "exec/pipeline.h"
#include "exec/stage.h"
#include "optimize/strategy.h"
#include "shuffle/comm.h"

Producer *producer_open(Run *run, const Node *node) {
    static bool (*const open[])(Producer *) = {
        [NODE_SCAN] = open_leaf,           [NODE_FILTER] = open_filter,     [NODE_PROJECT] = open_project,
        [NODE_CONCAT] = open_concat,       [NODE_SET] = open_set,           [NODE_JOIN] = open_join,
        [NODE_RANGE] = open_leaf,          [NODE_LIMIT] = open_limit,       [NODE_SORT] = open_sort,
        [NODE_AGGREGATE] = open_aggregate, [NODE_MULTIWAY] = open_multiway, [NODE_RECURSION] = open_recursion,
        [NODE_NEW_ROWS] = open_new_rows,   [NODE_USER_JOB] = open_user_job, [NODE_EXPAND] = open_expand,
    };
    Side fixed = LEFT;
    if (run->loop && !node->varies)
        return open_fixed_part(run, node);
    if (run->loop && node->kind == NODE_JOIN && join_fixed_side(node, &fixed))
        return open_lasting_join(run, node, fixed);
    Producer *producer = ARENA_NEW(run->arena, Producer, 1);
    Producer **inputs = ARENA_NEW(run->arena, Producer *, node->input_count);
    Flow *flows = ARENA_NEW(run->arena, Flow, node->input_count);
    if (!producer || !inputs || !flows)
        return NULL;
    *producer = (Producer){.run = run, .node = node, .inputs = inputs, .input_flows = flows};
    // A recursion opens its step itself, once for each iteration.
    for (uint32_t i = 0; i < (node->kind == NODE_RECURSION ? 1 : node->input_count); i++) {
        inputs[i] = producer_open(run, node->inputs[i]);
        if (!inputs[i])
            return NULL;
        flows[i] = inputs[i]->flow;
        producer->work += inputs[i]->work;
    }
    run->opening = node;
    return flow_through(run->arena, node, flows, &producer->flow) && open[node->kind](producer) &&
                   pipeline_fit_stack(producer)
               ? producer
               : NULL;
}

typedef struct {
    Sink sink;
    Context *ctx;
    Sink *output;
    uint64_t rows;
} ResultSink;

static bool keep_result(Sink *sink, const Batch *batch) {
    ResultSink *result = (ResultSink *)sink;
    const Phase phase = meter_enter(result->ctx, PHASE_WRITE);
    const bool kept = result->output->push(result->output, batch);
    meter_enter(result->ctx, phase);
    result->rows += batch->rows;
    return kept;
}

static bool run_into(Run *run, const Node *root, Output *output, Stats *stats, uint64_t *rows) {
    Context *ctx = run->ctx;
    Producer *producer = producer_open(run, root);
    StageStats *stage = producer ? stage_begin(run, "output") : NULL;
    const char *activity =
        arena_printf(run->arena, "stage %zu, making the result", run->stages.size / sizeof(StageStats *));
    if (!stage || !activity)
        return false;
    ResultSink result = {{keep_result}, ctx, output_sink(output), 0};
    progress_begin(ctx, activity, producer->work);
    if (!producer->produce(producer, &result.sink))
        return false;
    *rows = stage->rows_produced = result.rows;
    progress_begin(ctx, "writing the result", result.rows);
    const Phase phase = meter_enter(ctx, PHASE_WRITE);
    // The room for the statistics comes first, so that no allocation can fail once the result has its name.
    const size_t stats_bytes = stats->stages.size + run->stages.size / sizeof(StageStats *) * sizeof(StageStats);
    const bool committed =
        buffer_reserve(ctx, &stats->stages, stats_bytes) && comm_sum(ctx, rows, 1) && output_commit(output);
    meter_enter(ctx, phase);
    stage_charge(run, stage);
    return committed;
}

void run_free(Run *run) {
    Partition *const *partitions = (Partition *const *)run->partitions.data;
    for (size_t i = 0; i < run->partitions.size / sizeof(Partition *); i++)
        partition_free(partitions[i]);
    buffer_free(&run->stages);
    buffer_free(&run->partitions);
}

// The ranks may have come to different stages of a statement that did not finish, so those are left out.
static void end_run(Run *run, Stats *stats) {
    StageStats *const *stages = (StageStats *const *)run->stages.data;
    for (size_t i = 0; !failed(run->ctx) && i < run->stages.size / sizeof(StageStats *); i++)
        buffer_append(run->ctx, &stats->stages, stages[i], sizeof(StageStats));
    stats->spilled_bytes += run->ctx->spilled_bytes;
    run->ctx->spilled_bytes = 0;
    run_free(run);
}

bool execute(Planner *planner, const Node *root, const OutputOptions *output, Stats *stats) {
    Run run = {.ctx = planner->arena->ctx, .arena = planner->arena, .stats = stats};
    Output *result = output_open(run.ctx, output, &root->schema);
    uint64_t rows = 0;
    (void)(result && run_into(&run, root, result, stats, &rows));
    const bool agreed = comm_agree(run.ctx);
    if (agreed) {
        stats->rows_out += rows;
        stats->outputs_written += output->target && strcmp(output->target, "-") != 0;
    }
    end_run(&run, stats);
    progress_begin(run.ctx, NULL, 0);
    output_close(result);
    return agreed;
}
