#include "exec/shuffle.h"

void stage_charge(Run *run, StageStats *stats) {
    Meter *meter = &run->ctx->meter;
    meter_enter(run->ctx, meter->phase);
    for (Phase phase = 0; phase < PHASE_COUNT; phase++) {
        stats->seconds[phase] += meter->seconds[phase];
        meter->seconds[phase] = 0;
    }
}

void release_partition(void *partition) {
    partition_free(partition);
}

bool run_keep_partition(Run *run, Partition *partition, const RowLayout *layout, uint32_t buckets) {
    return layout && partition && run_release_at_end(run, release_partition, partition) &&
           partition_init(run->ctx, partition, layout, buckets, 0);
}

Partition *run_partition(Run *run, const RowLayout *layout, uint32_t buckets) {
    Partition *partition = ARENA_NEW(run->arena, Partition, 1);
    return run_keep_partition(run, partition, layout, buckets) ? partition : NULL;
}

uint32_t run_buckets(const Run *run, double bytes, uint32_t sharers) {
    return buckets_for(run->ctx, bytes / run->ctx->ranks, sharers);
}

bool feed_partition(void *partition, RowSink *router) {
    return partition_push_all(partition, READ_CONSUME, router);
}

// `receiver` fills `target`.
static bool shuffle(Run *run, StageStats *stats, const Feeder *feeder, Route route, RankRanges *ranges,
                    RowSink *receiver, const Partition *target) {
    Context *ctx = run->ctx;
    const char *activity = arena_printf(run->arena, "stage %zu, map and shuffle for %s", stats->number, stats->reducer);
    if (!activity)
        return false;
    progress_begin(ctx, activity, feeder->work);
    const Phase phase = meter_enter(ctx, PHASE_PARTITION);
    Router router;
    const bool ready = router_init(ctx, &router, route, target->layout, receiver);
    router.ranges = ranges;
    const bool sent = ready && feeder->feed(feeder->state, &router.sink) && router_finish(&router, &stats->rounds);
    router_free(&router);
    meter_enter(ctx, phase);
    if (route != ROUTE_NONE) {
        stats->route = route;
        stats->rows_received += target->rows;
        stats->bytes_received += target->bytes;
    }
    stage_charge(run, stats);
    return sent;
}

bool stage_shuffle(Run *run, StageStats *stats, const Feeder *feeder, Route route, Partition *target) {
    return target && shuffle(run, stats, feeder, route, NULL, &target->sink, target);
}

bool stage_shuffle_ranges(Run *run, StageStats *stats, const Feeder *feeder, RankRanges *ranges, RangeBuckets *target) {
    return target->partition && shuffle(run, stats, feeder, ROUTE_RANGE, ranges, &target->sink, target->partition);
}

typedef struct {
    RowSink sink;
    StageStats *stats;
    const RowLayout *layout;
    RowSink *next;
} Inlet;

static bool count_received(RowSink *sink, const RowBatch *batch) {
    Inlet *inlet = (Inlet *)sink;
    inlet->stats->rows_received += batch->count;
    inlet->stats->bytes_received += rows_bytes(inlet->layout, batch);
    return inlet->next->push(inlet->next, batch);
}

bool stage_exchange(Run *run, StageStats *stats, const RowLayout *layout, bool (*feed)(void *state, Exchange *exchange),
                    void *state, RowSink *receiver) {
    Inlet inlet = {{count_received}, stats, layout, receiver};
    Exchange *exchange = exchange_create(run->ctx, layout, &inlet.sink);
    const bool sent = exchange && feed(state, exchange) && exchange_finish(exchange, &stats->rounds);
    exchange_free(exchange);
    return sent;
}

typedef struct {
    Sink sink;
    Context *ctx;
    StageStats *stats;
    Sink *next;
} Outlet;

static bool count_produced(Sink *sink, const Batch *batch) {
    Outlet *outlet = (Outlet *)sink;
    outlet->stats->rows_produced += batch->rows;
    const Phase phase = meter_enter(outlet->ctx, PHASE_MAP);
    const bool going = outlet->next->push(outlet->next, batch);
    meter_enter(outlet->ctx, phase);
    return going;
}

bool stage_reduce(Producer *producer, bool (*reduce)(Producer *producer, Sink *sink), Sink *sink) {
    StageStats *stats = producer->stats;
    Context *ctx = producer->run->ctx;
    Outlet outlet = {{count_produced}, ctx, stats, sink};
    const Phase phase = meter_enter(ctx, PHASE_REDUCE);
    const bool done = reduce(producer, &outlet.sink);
    meter_enter(ctx, phase);
    // The other phases belong to the stage that the rows go to.
    stats->seconds[PHASE_REDUCE] += ctx->meter.seconds[PHASE_REDUCE];
    ctx->meter.seconds[PHASE_REDUCE] = 0;
    return done;
}
