// A join of two inputs. The side that looks smaller goes first. If it is, or turns out to be, small enough, every rank
// gets all of it and the other side streams past it unshuffled. A side that is sorted by a key can stay too, and
// get its partners from the other. Otherwise both are hashed into buckets, and the rows of heavy keys are joined apart
// from them.
#include "reduce/join/join.h"

#include "exec/join/join_input.h"
#include "exec/join/ordered_join.h"
#include "exec/join/skew.h"
#include "reduce/join/lookup.h"

// A table of more is slower to probe than buckets are to fill.
static const double MOST_STREAMED_PAST_BYTES = 8 << 20;

typedef struct {
    Producer *producer;
    JoinSpec spec;
    JoinInput inputs[2];
    Partition *partitions[2]; // NULL for a side that streams
    Partition *keyless[2];    // rows with a NULL key that the join keeps; they are never sent
    SkewWatch watch;          // for heavy keys, while the sides are sent
    HeavyRows heavy;
    OrderedJoin ordered;
    Side sending; // the side whose shuffle is open
} Join;

static bool stream_larger(Join *join, Joiner *joiner, Sink *sink) {
    const Side small = join->producer->routing.first;
    const Side large = other_side(small);
    JoinInput *input = &join->inputs[large];
    RowSink *prober = join_stream(joiner, small, join->partitions[small]);
    if (prober && lookup_applies(&join->spec, join_table(joiner))) {
        Lookup *lookup = lookup_create(&join->spec, small, join_table(joiner), sink);
        const bool done =
            lookup && produce_exprs(input->producer, input->exprs, input->layout->schema.count, lookup_sink(lookup));
        lookup_free(lookup);
        return done;
    }
    if (join_keeps_unmatched(join->spec.kind, large))
        input->keyless = join_unmatched(joiner, large);
    return join_input_stream(input, prober);
}

// The side whose rows count as progress. The result follows it most closely: row for row, if it holds a foreign key.
static Side pacing_side(const Join *join) {
    return join_makes_pairs(join->spec.kind) ? other_side(join->producer->routing.first) : LEFT;
}

static uint64_t rows_in(const Partition *partition) {
    return partition ? partition->rows : 0;
}

static uint64_t work_in_buckets(const Join *join) {
    uint64_t rows = rows_in(join->partitions[pacing_side(join)]) + rows_in(join->heavy.paired[pacing_side(join)]);
    for (Side side = LEFT; side <= RIGHT; side++)
        rows += rows_in(join->keyless[side]) + rows_in(join->heavy.alone[side]);
    return rows;
}

static bool join_both(const Join *join, Joiner *joiner, Partition *const sides[2]) {
    return join_partitions(joiner, (Partition[]){*sides[LEFT], *sides[RIGHT]}, pacing_side(join));
}

static bool emit_unpaired(Joiner *joiner, Partition *const sides[2]) {
    for (Side side = LEFT; side <= RIGHT; side++)
        if (sides[side] && !partition_push_all(sides[side], READ_CONSUME, join_unmatched(joiner, side)))
            return false;
    return true;
}

static bool join_heavy_keys(const Join *join, Sink *sink) {
    JoinSpec spec = join->spec;
    spec.kind = join->heavy.paired_kind;
    Joiner *joiner = joiner_create(join->producer->run->ctx, &spec, sink);
    const bool done = joiner && join_both(join, joiner, join->heavy.paired) && emit_unpaired(joiner, join->heavy.alone);
    joiner_free(joiner);
    return done;
}

static bool reduce_join(Producer *producer, Sink *sink) {
    Join *join = producer->state;
    Joiner *joiner = joiner_create(producer->run->ctx, &join->spec, sink);
    const bool streams = !join->partitions[LEFT] || !join->partitions[RIGHT];
    const bool done = joiner &&
                      (streams ? stream_larger(join, joiner, sink) : join_both(join, joiner, join->partitions)) &&
                      emit_unpaired(joiner, join->keyless);
    joiner_free(joiner);
    return done && (!join->heavy.paired[LEFT] || join_heavy_keys(join, sink));
}

static bool produce_join(Producer *producer, Sink *sink) {
    return stage_reduce(producer, reduce_join, sink);
}

static bool feed_side(void *state, RowSink *router) {
    Join *join = state;
    const Side side = join->sending;
    RowSink *sink =
        join->producer->stage->spreads_hot_keys && join->producer->routing.routes[side] == ROUTE_HASH
            ? skew_watch_side(&join->watch, side, join->producer->input_properties[side].size.most_rows, router)
            : router;
    return sink && join_input_feed(&join->inputs[side], sink);
}

static bool send_side(Join *join, Side side, uint32_t buckets) {
    Run *run = join->producer->run;
    JoinInput *input = &join->inputs[side];
    if (!join_input_keep_keyless(input, join->spec.kind, side, &join->keyless[side]))
        return false;
    join->partitions[side] = run_partition(run, input->layout, buckets);
    join->sending = side;
    const Feeder feeder = {feed_side, join, input->producer->work};
    const Route route = join->producer->routing.routes[side];
    return route == ROUTE_ORDER ? ordered_join_send(join->producer, &join->ordered, &feeder, join->partitions[side])
                                : stage_shuffle(run, join->producer->stats, &feeder, route, join->partitions[side]);
}

// The rows of the smaller side, wherever its first shuffle left them.
static bool feed_again(void *state, RowSink *router) {
    Partition *const *parts = state;
    return partition_push_all(parts[0], READ_CONSUME, router) && partition_push_all(parts[1], READ_CONSUME, router);
}

// Counts the side that was hashed first, and broadcasts it after all if that now beats hashing the other.
static bool reconsider(Join *join) {
    Producer *producer = join->producer;
    Run *run = producer->run;
    const Side small = producer->routing.first;
    Partition *parts[] = {join->partitions[small], join->watch.held[small]};
    bool changed = false;
    if (!join_reconsider(producer, parts[0]->rows + parts[1]->rows, parts[0]->bytes + parts[1]->bytes, &changed))
        return false;
    if (!changed)
        return true;
    join->partitions[small] = run_partition(run, parts[0]->layout, 1);
    return stage_shuffle(run, producer->stats, &(Feeder){feed_again, parts, 0}, ROUTE_BROADCAST,
                         join->partitions[small]);
}

static bool takes_stream(Run *run, uint64_t rows, uint64_t bytes) {
    return run_takes_stream(run, rows, bytes + 2 * sizeof(KeyNode) * rows);
}

static void stream_input(Producer *producer, Side side) {
    producer->streamed = producer->inputs[side];
    producer->work = producer->streamed->work;
}

static bool send_by_order(Join *join) {
    Producer *producer = join->producer;
    Run *run = producer->run;
    const Side moving = producer->routing.first;
    const Side staying = other_side(moving);
    const double bytes = estimate_bytes(&join->ordered.fullest);
    if (!join_tracks_matches(join->spec.kind, moving) && bytes <= MOST_STREAMED_PAST_BYTES &&
        takes_stream(run, (uint64_t)join->ordered.fullest.rows, (uint64_t)bytes)) {
        stream_input(producer, staying);
        return send_side(join, moving, 1);
    }
    const uint32_t buckets = buckets_for(run->ctx, bytes, 2);
    if (!send_side(join, moving, buckets) || !send_side(join, staying, buckets))
        return false;
    producer->work = work_in_buckets(join);
    producer->is_in_hash_order = true;
    return true;
}

static bool send_inputs(Join *join) {
    Producer *producer = join->producer;
    const Route *routes = producer->routing.routes;
    const Side small = producer->routing.first;
    const Side large = other_side(small);
    const uint32_t buckets = run_buckets(producer->run, estimate_bytes(&producer->input_properties[small].size), 2);
    if (routes[small] == ROUTE_BROADCAST ? !send_side(join, small, 1)
                                         : !send_side(join, small, buckets) || !reconsider(join))
        return false;
    const bool broadcast = routes[small] == ROUTE_BROADCAST;
    const Partition *sent = join->partitions[small];
    // A broadcast side that the budget has no room for is joined in buckets, like a hashed one.
    if (broadcast && takes_stream(producer->run, sent->rows, sent->bytes)) {
        stream_input(producer, large);
        return true;
    }
    if (!send_side(join, large, broadcast ? 1 : buckets))
        return false;
    const bool settled = broadcast || !producer->stage->spreads_hot_keys ||
                         skew_settle(&join->watch, producer->stats, join->partitions, &join->heavy);
    producer->work = work_in_buckets(join);
    producer->is_in_hash_order = !broadcast && !join->heavy.paired[LEFT];
    return settled;
}

// Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static bool start_join(Producer *producer) {
    Run *run = producer->run;
    Join *join = ARENA_NEW(run->arena, Join, 1);
    if (!join || !join_choose_routes(producer, &join->ordered))
        return false;
    join->producer = producer;
    producer->state = join;
    producer->produce = produce_join;
    if (!join_specify(run->arena, producer->stage, NULL, &join->spec, join->inputs))
        return false;
    for (Side side = LEFT; side <= RIGHT; side++)
        join->inputs[side].producer = producer->inputs[side];
    const bool sent =
        skew_watch_init(run, &join->watch, &join->spec) && (join->ordered.slicing ? send_by_order : send_inputs)(join);
    skew_watch_free(&join->watch);
    // The rows of heavy keys are not where their keys hash to.
    if (join->heavy.paired[LEFT])
        producer->properties.distribution = (Distribution){0};
    return sent;
}

bool open_join(Producer *producer) {
    return join_open_inputs(producer) && start_join(producer);
}
