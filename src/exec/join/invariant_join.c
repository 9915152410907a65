// A join in a recursion's step of which one side is loop-invariant. That side is shuffled once and, if the budget
// allows, built into a table once; each iteration then sends only the other side's rows to it. The invariant side's
// matches are never tracked, so an iteration leaves its table as it found it.
#include "exec/join/join_input.h"
#include "exec/shuffle.h"
#include "exec/store.h"
#include "reduce/table/key_table.h"

// Lives as long as the outermost recursion.
typedef struct {
    Context *ctx;
    Side invariant;
    Properties properties; // of the invariant side, before its shuffle
    JoinSpec spec;
    JoinInput inputs[2];
    Partition *partitions[2]; // the varying side's belongs to the iteration at hand
    Partition *keyless;       // that side's rows with a NULL key, where the join keeps them
    Joiner *joiner;
    RowSink *prober;   // NULL when the invariant side is too large for a table
    uint64_t borrowed; // from the pages' budget, for that table
    Sink outlet;       // the joiner's, which passes rows on to `sink`
    Sink *sink;        // of the iteration at hand
} InvariantJoin;

static bool pass_on(Sink *sink, const Batch *batch) {
    const InvariantJoin *join = (InvariantJoin *)((char *)sink - offsetof(InvariantJoin, outlet));
    return join->sink->push(join->sink, batch);
}

static void release_table(void *kept) {
    InvariantJoin *join = kept;
    joiner_free(join->joiner);
    store_repay(join->ctx, &join->borrowed);
    if (join->partitions[join->invariant])
        partition_free(join->partitions[join->invariant]);
}

static bool send(Producer *producer, Run *run, Side side, uint32_t buckets) {
    InvariantJoin *join = producer->state;
    JoinInput *input = &join->inputs[side];
    input->producer = producer->inputs[side];
    join->partitions[side] = run_partition(run, input->layout, buckets);
    return stage_shuffle(run, producer->stats, &(Feeder){join_input_feed, input, input->producer->work},
                         producer->routing.routes[side], join->partitions[side]);
}

// Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static bool build_table(Producer *producer, InvariantJoin *join) {
    Run *run = producer->run->statement;
    const Side side = producer->stage->planned.first;
    *join = (InvariantJoin){run->ctx, side, producer->input_properties[side], .outlet = {pass_on}};
    if (!release_after_loop(producer->run, release_table, join) || !producer_route(producer) ||
        !join_specify(run->arena, producer->stage, NULL, &join->spec, join->inputs) ||
        !send(producer, run, side, run_buckets(run, estimate_bytes(&join->properties.size), 2)))
        return false;
    const Partition *rows = join->partitions[side];
    join->joiner = joiner_create(run->ctx, &join->spec, &join->outlet);
    if (join->joiner && store_borrow(run->ctx, &join->borrowed, rows->bytes + 3 * sizeof(KeyNode) * rows->rows))
        join->prober = join_stream(join->joiner, side, rows);
    return !failed(run->ctx);
}

static bool join_new_rows(Producer *producer, Sink *sink) {
    InvariantJoin *join = producer->state;
    const Side varying = other_side(join->invariant);
    join->sink = sink;
    return (join->prober ? partition_push_all(join->partitions[varying], READ_CONSUME, join->prober)
                         : join_keeping(join->joiner, join->invariant, join->partitions[join->invariant],
                                        join->partitions[varying])) &&
           (!join->keyless || partition_push_all(join->keyless, READ_CONSUME, join_unmatched(join->joiner, varying)));
}

static bool produce_joined(Producer *producer, Sink *sink) {
    return stage_reduce(producer, join_new_rows, sink);
}

bool open_invariant_join(Producer *producer) {
    Run *run = producer->run;
    StageState *state = run_stage_state(run, producer->stage);
    const Side invariant = producer->stage->planned.first;
    const Side varying = other_side(invariant);
    const bool is_first = !state->kept;
    if (is_first)
        state->kept = ARENA_NEW(run->statement->arena, InvariantJoin, 1);
    InvariantJoin *join = producer->state = state->kept;
    if (!join ||
        (is_first && !(producer_open_input(producer, run->statement, invariant) && build_table(producer, join))))
        return false;
    producer->input_properties[invariant] = join->properties;
    if (!producer_open_input(producer, run, varying) || !producer_route(producer))
        return false;
    if (join_keeps_unmatched(join->spec.kind, varying)) {
        join->keyless = run_partition(run, join->inputs[varying].layout, 1);
        if (!join->keyless)
            return false;
        join->inputs[varying].keyless = &join->keyless->sink;
    }
    producer->produce = produce_joined;
    producer->work = 0;
    return send(producer, run, varying, join->prober ? 1 : join->partitions[invariant]->store->bucket_count);
}
