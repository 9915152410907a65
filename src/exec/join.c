// A join of two inputs. The side that looks smaller goes first. If it is, or turns out to be, small enough, every rank
// gets all of it and the other side streams past it unshuffled. Otherwise both are hashed into buckets.
#include "reduce/join.h"

#include "exec/join_input.h"
#include "exec/stage.h"
#include "plan/conjuncts.h"
#include "plan/explain.h"
#include "shuffle/comm.h"

typedef struct {
    Producer *producer;
    StageStats *stage;
    JoinStrategy strategy;
    JoinSpec spec;
    JoinInput inputs[2];
    Partition *partitions[2]; // NULL for a side that streams
    Partition *keyless[2];    // rows with a NULL key that the join keeps; they are never sent
} Join;

typedef struct {
    RowSink sink;
    Context *ctx;
    RowSink *prober;
} TimedProber;

static bool probe_timed(RowSink *sink, const RowBatch *batch) {
    TimedProber *timed = (TimedProber *)sink;
    const Phase phase = meter_enter(timed->ctx, PHASE_REDUCE);
    const bool going = timed->prober->push(timed->prober, batch);
    meter_enter(timed->ctx, phase);
    return going;
}

static bool stream_larger(Join *join, Joiner *joiner) {
    const Side small = join->strategy.smaller;
    const Side large = other_side(small);
    TimedProber timed = {{probe_timed}, join->producer->run->ctx, join_stream(joiner, small, join->partitions[small])};
    if (join_keeps_unmatched(join->spec.kind, large))
        join->inputs[large].keyless = join_unmatched(joiner, large);
    return timed.prober && join_input_feed(&join->inputs[large], &timed.sink);
}

static bool reduce_join(Producer *producer, Sink *sink) {
    Join *join = producer->state;
    Joiner *joiner = joiner_create(producer->run->ctx, &join->spec, sink);
    if (!joiner)
        return false;
    bool going = join->partitions[LEFT] && join->partitions[RIGHT]
                     ? join_partitions(joiner, (Partition[]){*join->partitions[LEFT], *join->partitions[RIGHT]})
                     : stream_larger(join, joiner);
    for (Side side = LEFT; going && side <= RIGHT; side++)
        going =
            !join->keyless[side] || partition_push_all(join->keyless[side], READ_CONSUME, join_unmatched(joiner, side));
    joiner_free(joiner);
    return going;
}

static bool produce_join(Producer *producer, Sink *sink) {
    return stage_reduce(producer, ((const Join *)producer->state)->stage, reduce_join, sink);
}

static bool specify(Join *join) {
    Run *run = join->producer->run;
    const Node *node = join->producer->node;
    const Node *pairs =
        plan_join(&(Planner){.arena = run->arena}, JOIN_INNER, node->inputs[LEFT], node->inputs[RIGHT], NULL);
    const Expr *residual = join->strategy.residual;
    join->spec = (JoinSpec){.kind = node->join.kind, .residual = residual, .output = node->schema};
    if (!pairs || !columns_read(run->arena, &residual, residual != NULL, &pairs->schema, &join->spec.residual_columns))
        return false;
    for (Side side = LEFT; side <= RIGHT; side++) {
        if (!join_input_init(&join->inputs[side], join->producer, &join->strategy, &join->spec.residual_columns, side))
            return false;
        join->spec.layouts[side] = join->inputs[side].layout;
    }
    return true;
}

static bool send_side(Join *join, Side side, uint32_t buckets) {
    Run *run = join->producer->run;
    JoinInput *input = &join->inputs[side];
    if (join_keeps_unmatched(join->spec.kind, side)) {
        join->keyless[side] = stage_partition(run, input->layout, 1);
        if (!join->keyless[side])
            return false;
        input->keyless = &join->keyless[side]->sink;
    }
    join->partitions[side] = stage_partition(run, input->layout, buckets);
    return stage_shuffle(run, join->stage, &(Feeder){join_input_feed, input, input->producer->work},
                         join->strategy.routes[side], join->partitions[side]);
}

static bool feed_partition(void *partition, RowSink *sink) {
    return partition_push_all(partition, READ_CONSUME, sink);
}

// Counts the side that was hashed first, and broadcasts it after all if that now beats hashing the other.
static bool reconsider(Join *join) {
    Run *run = join->producer->run;
    const Side small = join->strategy.smaller;
    const Side large = other_side(small);
    Partition *hashed = join->partitions[small];
    uint64_t size[2] = {hashed->rows, hashed->bytes};
    if (!comm_sum(run->ctx, size, 2))
        return false;
    Flow flows[2] = {join->producer->input_flows[LEFT], join->producer->input_flows[RIGHT]};
    flows[small].rows = flows[small].most_rows = (double)size[0];
    flows[small].row_bytes = (double)size[1] / (double)max_u64(1, size[0]);
    if (join->strategy.routes[large] == ROUTE_NONE ||
        !join_should_broadcast(&run->ctx->settings, join->producer->node, flows, small, run->ctx->ranks))
        return true;
    join->strategy.routes[small] = ROUTE_BROADCAST;
    join->strategy.routes[large] = ROUTE_NONE;
    join->partitions[small] = stage_partition(run, hashed->layout, 1);
    return stage_shuffle(run, join->stage, &(Feeder){feed_partition, hashed, 0}, ROUTE_BROADCAST,
                         join->partitions[small]);
}

static bool send_inputs(Join *join) {
    Producer *producer = join->producer;
    const Route *routes = join->strategy.routes;
    const Side small = join->strategy.smaller;
    const Side large = other_side(small);
    const uint32_t buckets = stage_buckets(producer->run, flow_bytes(&producer->input_flows[small]), 2);
    if (routes[small] == ROUTE_BROADCAST ? !send_side(join, small, 1)
                                         : !send_side(join, small, buckets) || !reconsider(join))
        return false;
    producer->work = producer->inputs[large]->work;
    if (routes[small] == ROUTE_BROADCAST)
        return true;
    if (!send_side(join, large, buckets))
        return false;
    producer->work = join->partitions[LEFT]->rows + join->partitions[RIGHT]->rows;
    return true;
}

bool open_join(Producer *producer) {
    Run *run = producer->run;
    Join *join = ARENA_NEW(run->arena, Join, 1);
    if (!join)
        return false;
    *join = (Join){.producer = producer, .stage = stage_begin(run, reducer_name(producer->node))};
    producer->state = join;
    producer->produce = produce_join;
    return join->stage &&
           join_strategy(run->arena, producer->node, producer->input_flows, run->ctx->ranks, &join->strategy) &&
           specify(join) && send_inputs(join) &&
           join_placement(run->arena, producer->node, producer->input_flows, &join->strategy,
                          &producer->flow.placement);
}
