// An aggregation: rows that bypass the combiner are shuffled as they come. Only one exchange can be open, so folded
// groups wait on their rank and are shuffled second. Without keys, each rank sends one state to rank 0.
#include "reduce/group/aggregate.h"

#include "exec/stage.h"
#include "optimize/strategy.h"
#include "reduce/group/group_combiner.h"
#include "shuffle/comm.h"
#include "stages/explain.h"

#include <math.h>

typedef struct {
    Aggregation aggregation;
    StageStats *stage;
    Partition *raw;
    Partition *parked;
    Partition *partial;
} AggregateState;

static bool feed_input(void *state, RowSink *router) {
    const Producer *producer = state;
    const AggregateState *aggregate = producer->state;
    Producer *input = producer->inputs[0];
    GroupCombiner folder;
    const bool fed =
        group_combiner_init(producer->run->ctx, &folder, &aggregate->aggregation, router, &aggregate->parked->sink) &&
        input->produce(input, &folder.sink) && group_combiner_finish(&folder);
    group_combiner_free(&folder);
    return fed;
}

static bool feed_parked(void *parked, RowSink *router) {
    return partition_push_all(parked, READ_CONSUME, router);
}

static bool reduce_inputs(Producer *producer, Sink *sink) {
    const AggregateState *aggregate = producer->state;
    if (!producer->node->aggregate.key_count && producer->run->ctx->rank != 0)
        return true;
    return reduce_groups(&aggregate->aggregation, aggregate->raw, aggregate->partial, sink);
}

static bool produce_aggregate(Producer *producer, Sink *sink) {
    return stage_reduce(producer, ((const AggregateState *)producer->state)->stage, reduce_inputs, sink);
}

static bool shuffle_raw(Producer *producer, Route route) {
    Run *run = producer->run;
    AggregateState *aggregate = producer->state;
    const bool keyed = producer->node->aggregate.key_count > 0;
    const uint32_t buckets = keyed ? stage_buckets(run, flow_bytes(producer->input_flows), 2) : 1;
    aggregate->parked = stage_partition(run, aggregate->aggregation.partial, 1);
    aggregate->raw = stage_partition(run, aggregate->aggregation.raw, buckets);
    return aggregate->parked &&
           stage_shuffle(run, aggregate->stage, &(Feeder){feed_input, producer, producer->inputs[0]->work},
                         keyed ? route : ROUTE_NONE, aggregate->raw);
}

static bool shuffle_partial(Producer *producer, Route route) {
    Run *run = producer->run;
    AggregateState *aggregate = producer->state;
    const bool keyed = producer->node->aggregate.key_count > 0;
    uint64_t totals[] = {aggregate->parked->bytes, aggregate->parked->rows + aggregate->raw->rows};
    if (!comm_sum(run->ctx, totals, COUNT_OF(totals)))
        return false;
    // There are no more groups than rows that the combiners let through.
    if (keyed) {
        producer->flow.most_rows = (double)totals[1];
        producer->flow.rows = fmin(producer->flow.rows, producer->flow.most_rows);
    }
    // Where every row was folded, the states alone say how many buckets are needed.
    if (keyed && !aggregate->raw->rows)
        aggregate->raw = stage_partition(run, aggregate->aggregation.raw, stage_buckets(run, (double)totals[0], 2));
    if (!aggregate->raw)
        return false;
    aggregate->partial = stage_partition(run, aggregate->aggregation.partial, aggregate->raw->store->bucket_count);
    return stage_shuffle(run, aggregate->stage, &(Feeder){feed_parked, aggregate->parked, aggregate->parked->rows},
                         route, aggregate->partial);
}

bool open_aggregate(Producer *producer) {
    Run *run = producer->run;
    const Node *node = producer->node;
    const uint32_t keys = node->aggregate.key_count;
    AggregateState *aggregate = ARENA_NEW(run->arena, AggregateState, 1);
    if (!aggregate || !aggregation_init(run->arena, &aggregate->aggregation, &node->inputs[0]->schema, keys,
                                        node->aggregate.aggregates, node->schema.count - keys))
        return false;
    producer->state = aggregate;
    producer->produce = produce_aggregate;
    aggregate->stage = stage_begin(run, reducer_name(node));
    const Route route = aggregate_route(node, producer->input_flows);
    if (!aggregate->stage || !shuffle_raw(producer, route) || !shuffle_partial(producer, route))
        return false;
    producer->work = aggregate->raw->rows + aggregate->partial->rows;
    return aggregate_placement(run->arena, node, producer->input_flows, &producer->flow.placement);
}
