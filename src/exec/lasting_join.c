// A join in a recursion's step of which one side does not vary. That side is shuffled once and, if the budget allows,
// built into a table once; each iteration then sends only the other side's rows to it.
#include "exec/join_input.h"
#include "exec/loop.h"
#include "exec/stage.h"
#include "reduce/table/key_table.h"
#include "stages/explain.h"

typedef struct LastingJoin {
    Context *ctx;
    Side fixed;
    StageStats *stage;
    JoinStrategy strategy;
    JoinSpec spec;
    JoinInput inputs[2];
    Flow flows[2];
    Partition *partitions[2];
    Partition *keyless; // of the side that varies
    Joiner *joiner;
    RowSink *prober; // NULL when the fixed side is too large for a table
    uint64_t borrowed;
    Sink outlet;
    Sink *sink; // of the iteration at hand
} LastingJoin;

static bool pass_on(Sink *sink, const Batch *batch) {
    const LastingJoin *join = (LastingJoin *)((char *)sink - offsetof(LastingJoin, outlet));
    return join->sink->push(join->sink, batch);
}

void lasting_join_free(LastingJoin *join) {
    if (!join)
        return;
    joiner_free(join->joiner);
    store_repay(join->ctx, &join->borrowed);
}

static bool send(Run *run, LastingJoin *join, Side side, uint32_t buckets) {
    JoinInput *input = &join->inputs[side];
    join->partitions[side] = stage_partition(run, input->layout, buckets);
    return stage_shuffle(run, join->stage, &(Feeder){join_input_feed, input, input->producer->work},
                         join->strategy.routes[side], join->partitions[side]);
}

static bool prepare(Run *run, const Node *node, LastingJoin *join) {
    Run *outer = run->loop->outer;
    const Side fixed = join->fixed;
    Producer *producer = producer_open(outer, node->inputs[fixed]);
    outer->opening = node;
    join->stage = producer ? stage_begin(outer, reducer_name(node)) : NULL;
    if (!join->stage)
        return false;
    join->flows[fixed] = producer->flow;
    if (!join_strategy(outer->arena, node, join->flows, run->ctx->ranks, &join->strategy) ||
        !join_specify(outer->arena, node, &join->strategy, &join->spec, join->inputs))
        return false;
    join->inputs[fixed].producer = producer;
    if (!send(outer, join, fixed, stage_buckets(outer, flow_bytes(&producer->flow), 2)))
        return false;
    const Partition *rows = join->partitions[fixed];
    join->joiner = joiner_create(run->ctx, &join->spec, &join->outlet);
    if (join->joiner && store_borrow(run->ctx, &join->borrowed, rows->bytes + 3 * sizeof(KeyNode) * rows->rows))
        join->prober = join_stream(join->joiner, fixed, rows);
    return !failed(run->ctx);
}

static bool join_new_rows(Producer *producer, Sink *sink) {
    LastingJoin *join = producer->state;
    const Side varying = other_side(join->fixed);
    join->sink = sink;
    return (join->prober
                ? partition_push_all(join->partitions[varying], READ_CONSUME, join->prober)
                : join_keeping(join->joiner, join->fixed, join->partitions[join->fixed], join->partitions[varying])) &&
           (!join->keyless || partition_push_all(join->keyless, READ_CONSUME, join_unmatched(join->joiner, varying)));
}

static bool produce_lasting(Producer *producer, Sink *sink) {
    return stage_reduce(producer, ((const LastingJoin *)producer->state)->stage, join_new_rows, sink);
}

Producer *open_lasting_join(Run *run, const Node *node, Side fixed) {
    LoopEntry *entry = loop_entry(run->loop, node);
    if (entry && !entry->join) {
        const LastingJoin fresh = {.ctx = run->ctx, .fixed = fixed, .outlet = {pass_on}};
        entry->join = arena_copy(run->loop->outer->arena, &fresh, sizeof fresh);
        if (!entry->join || !prepare(run, node, entry->join))
            return NULL;
    }
    const Side side = other_side(fixed);
    Producer *varying = entry ? producer_open(run, node->inputs[side]) : NULL;
    Producer *producer = ARENA_NEW(run->arena, Producer, 1);
    if (!varying || !producer)
        return NULL;
    LastingJoin *join = entry->join;
    JoinInput *input = &join->inputs[side];
    join->flows[side] = varying->flow;
    input->producer = varying;
    if (join_keeps_unmatched(node->join.kind, side)) {
        join->keyless = stage_partition(run, input->layout, 1);
        if (!join->keyless)
            return NULL;
        input->keyless = &join->keyless->sink;
    }
    if (!send(run, join, side, join->prober ? 1 : join->partitions[fixed]->store->bucket_count))
        return NULL;
    *producer = (Producer){.produce = produce_lasting, .run = run, .node = node, .state = join};
    // The fixed side says little about how many rows match, so the estimate follows the new rows.
    const bool estimated = flow_through(run->arena, node, join->flows, &producer->flow);
    producer->flow.rows = varying->flow.rows;
    return estimated ? producer : NULL;
}
