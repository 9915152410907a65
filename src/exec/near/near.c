// A join by nearness. The side that goes first is parked on its ranks and counted. If it is small, every rank indexes
// all of it, and the other side streams past unshuffled. Otherwise both are parked, and dealt to cells (fill.c).
//
// Producing joins the cells, and then gives what waited for them: the best records, and the rows of the ledgers.
#include "exec/near/state.h"

#include "reduce/near/join/records.h"

static bool stream_second(NearJoin *join, NearJoiner *joiner) {
    const Side first = join->producer->routing.first;
    JoinInput *second = &join->inputs[other_side(first)];
    if (join_keeps_unmatched(join->spec.join.kind, other_side(first)))
        second->keyless = near_join_alone(joiner, other_side(first));
    return join_input_stream(second, near_join_stream(joiner, join->parked[first])) && near_join_end_stream(joiner);
}

static bool join_cells(NearJoin *join, NearJoiner *joiner, Sink *sink) {
    const NearSpec *spec = &join->spec;
    Ledger *ledgers = join->dealing.ledgers;
    bool going = near_join_cells(joiner, &join->cells, PASS_LAST) &&
                 (!join->chosen || partition_decode(join->chosen, &spec->join.output, READ_CONSUME, sink)) &&
                 (!join->records || records_settle(spec, join->records, &ledgers[LEFT], sink));
    for (Side side = LEFT; going && side <= RIGHT; side++) {
        RowSink *alone = near_join_alone(joiner, side);
        going = ledger_settle(&ledgers[side], spec->join.kind == JOIN_SEMI ? MARK_NONZERO : MARK_ZERO, alone) &&
                (!join->alone[side] || partition_push_all(join->alone[side], READ_CONSUME, alone));
    }
    return going;
}

static bool reduce_near(Producer *producer, Sink *sink) {
    NearJoin *join = producer->state;
    NearJoiner *joiner = near_joiner_create(&join->dealing, sink, &join->replies, NULL);
    const bool done = joiner && (producer->streamed ? stream_second(join, joiner) : join_cells(join, joiner, sink));
    producer->stats->pairs_tried += near_joiner_free(joiner);
    producer->stats->rows_copied += join->dealing.copied;
    return done;
}

static bool produce_near(Producer *producer, Sink *sink) {
    return stage_reduce(producer, reduce_near, sink);
}

static bool park(NearJoin *join, Side side, Route route) {
    Run *run = join->producer->run;
    JoinInput *input = &join->inputs[side];
    if (!join_input_keep_keyless(input, join->spec.join.kind, side, &join->alone[side]))
        return false;
    join->parked[side] = run_partition(run, input->layout, 1);
    return stage_shuffle(run, join->producer->stats, &(Feeder){join_input_feed, input, input->producer->work}, route,
                         join->parked[side]);
}

static bool park_first(NearJoin *join) {
    Producer *producer = join->producer;
    Run *run = producer->run;
    const Side first = producer->routing.first;
    if (producer->routing.routes[first] == ROUTE_BROADCAST)
        return park(join, first, ROUTE_BROADCAST);
    if (!park(join, first, ROUTE_NONE))
        return false;
    Partition *rows = join->parked[first];
    bool changed = false;
    if (!join_reconsider(producer, rows->rows, rows->bytes, &changed))
        return false;
    if (!changed)
        return true;
    join->parked[first] = run_partition(run, rows->layout, 1);
    return stage_shuffle(run, producer->stats, &(Feeder){feed_partition, rows, 0}, ROUTE_BROADCAST,
                         join->parked[first]);
}

static bool can_stream(NearJoin *join) {
    const Side first = join->producer->routing.first;
    const Partition *rows = join->parked[first];
    if (!join->is_local || join->boxes[other_side(first)])
        return false;
    near_arrange(join, first, first, false);
    return run_takes_stream(join->producer->run, rows->rows,
                            rows->bytes + rows->rows * near_index_row_overhead(&join->spec.searched));
}

static void release_join(void *kept) {
    NearJoin *join = kept;
    cuts_free(&join->rank_cuts);
    cells_free(&join->cells);
    ledger_free(&join->dealing.ledgers[LEFT]);
    ledger_free(&join->dealing.ledgers[RIGHT]);
}

// Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static bool start_near(Producer *producer) {
    NearJoin *join = ARENA_NEW(producer->run->arena, NearJoin, 1);
    if (!join || !run_release_at_end(producer->run, release_join, join))
        return false;
    join->producer = producer;
    producer->state = join;
    producer->produce = produce_near;
    producer->stats->is_near = true;
    if (!near_specify(join) || !park_first(join))
        return false;
    const Side first = producer->routing.first;
    const Side second = other_side(first);
    join->is_local = producer->routing.routes[first] == ROUTE_BROADCAST;
    if (can_stream(join)) {
        producer->streamed = producer->inputs[second];
        producer->work = producer->streamed->work;
        join->spec.streams = true;
        const bool found = near_find_box(join);
        near_arrange(join, first, other_side(first), false);
        return found;
    }
    if (!park(join, second, ROUTE_NONE) || !near_find_box(join) || !near_fill_cells(join))
        return false;
    producer->work = join->cells.rows[LEFT][RESIDENT].rows + join->cells.rows[RIGHT][RESIDENT].rows;
    return true;
}

bool open_near(Producer *producer) {
    return join_open_inputs(producer) && producer_route(producer) && start_near(producer);
}
