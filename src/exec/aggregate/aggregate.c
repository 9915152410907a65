// An aggregation: rows that bypass the combiner are shuffled as they come. Only one exchange can be open, so folded
// groups wait on their rank and are shuffled second. Without keys, each rank sends one state to rank 0. Rows that
// are sorted by the key, or come in periods of one, are folded as they stream past.
#include "reduce/group/aggregate.h"

#include "exec/aggregate/holistic.h"
#include "exec/aggregate/periods.h"
#include "exec/shuffle.h"
#include "plan/build.h"
#include "reduce/group/group_combiner.h"
#include "reduce/group/streamed/period_groups.h"
#include "reduce/group/streamed/sorted_groups.h"
#include "shuffle/comm.h"
#include "stages/routing.h"

#include <math.h>

typedef struct {
    Aggregation aggregation;
    Partition *raw;     // the rows that have arrived unfolded
    Partition *parked;  // this rank's folded groups, until they are sent
    Partition *partial; // the folded groups that have arrived
    uint32_t period_key;
} AggregateState;

static bool feed_input(void *state, RowSink *router) {
    const Producer *producer = state;
    const AggregateState *aggregate = producer->state;
    Producer *input = producer->inputs[0];
    GroupCombiner folder;
    const bool fed = group_combiner_init(producer->run->ctx, &folder, &aggregate->aggregation,
                                         comes_in_laps(input) ? KEYS_IN_LAPS : KEYS_IN_ANY_ORDER, router,
                                         &aggregate->parked->sink) &&
                     input->produce(input, &folder.sink) && group_combiner_finish(&folder);
    group_combiner_free(&folder);
    return fed;
}

static bool reduce_inputs(Producer *producer, Sink *sink) {
    const AggregateState *aggregate = producer->state;
    if (!producer->node->aggregate.key_count && producer->run->ctx->rank != 0)
        return true;
    return reduce_groups(&aggregate->aggregation, aggregate->raw, aggregate->partial, sink);
}

static bool produce_aggregate(Producer *producer, Sink *sink) {
    return stage_reduce(producer, reduce_inputs, sink);
}

static bool is_sorted_by_key(const Producer *producer) {
    const Clustering *clustering = &producer->input_properties->clustering;
    return producer->node->aggregate.key_count == 1 && clustering->ascends &&
           groups_are_clustered(producer->stage->inputs, clustering);
}

static bool reduce_sorted(Producer *producer, Sink *sink) {
    const AggregateState *aggregate = producer->state;
    SortedGroups *groups = sorted_groups_create(producer->run->ctx, &aggregate->aggregation, sink);
    const bool done = groups && producer->inputs[0]->produce(producer->inputs[0], sorted_groups_sink(groups)) &&
                      sorted_groups_finish(groups);
    sorted_groups_free(groups);
    return done;
}

static bool produce_sorted(Producer *producer, Sink *sink) {
    return stage_reduce(producer, reduce_sorted, sink);
}

static bool reduce_periods(Producer *producer, Sink *sink) {
    const AggregateState *aggregate = producer->state;
    PeriodGroups *groups =
        period_groups_create(producer->run->ctx, &aggregate->aggregation, aggregate->period_key, sink);
    const bool done = groups && producer->inputs[0]->produce(producer->inputs[0], period_groups_sink(groups)) &&
                      period_groups_finish(groups);
    period_groups_free(groups);
    return done;
}

static bool produce_periods(Producer *producer, Sink *sink) {
    return stage_reduce(producer, reduce_periods, sink);
}

static bool shuffle_raw(Producer *producer, Route route) {
    Run *run = producer->run;
    AggregateState *aggregate = producer->state;
    const bool keyed = producer->node->aggregate.key_count > 0;
    const uint32_t buckets = keyed ? run_buckets(run, estimate_bytes(&producer->input_properties->size), 2) : 1;
    aggregate->parked = run_partition(run, aggregate->aggregation.partial, 1);
    aggregate->raw = run_partition(run, aggregate->aggregation.raw, buckets);
    return aggregate->parked &&
           stage_shuffle(run, producer->stats, &(Feeder){feed_input, producer, producer->inputs[0]->work},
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
        producer->properties.size.most_rows = (double)totals[1];
        producer->properties.size.rows = fmin(producer->properties.size.rows, producer->properties.size.most_rows);
    }
    // Where every row was folded, the states alone say how many buckets are needed.
    if (keyed && !aggregate->raw->rows)
        aggregate->raw = run_partition(run, aggregate->aggregation.raw, run_buckets(run, (double)totals[0], 2));
    if (!aggregate->raw)
        return false;
    aggregate->partial = run_partition(run, aggregate->aggregation.partial, aggregate->raw->store->bucket_count);
    return stage_shuffle(run, producer->stats, &(Feeder){feed_partition, aggregate->parked, aggregate->parked->rows},
                         route, aggregate->partial);
}

bool open_aggregate(Producer *producer) {
    Run *run = producer->run;
    const Node *node = producer->node;
    const uint32_t keys = node->aggregate.key_count;
    if (node_is_holistic(node))
        return node->aggregate.aggregates->function == AGGREGATE_STRING_AGG ? open_string_agg(producer)
                                                                            : open_quantiles(producer);
    AggregateState *aggregate = ARENA_NEW(run->arena, AggregateState, 1);
    if (!aggregate || !aggregation_init(run->arena, &aggregate->aggregation, &node->inputs[0]->schema, keys,
                                        node->aggregate.aggregates, node->schema.count - keys))
        return false;
    producer->state = aggregate;
    if (is_sorted_by_key(producer)) {
        producer->produce = produce_sorted;
        producer->streamed = producer->inputs[0];
        producer->work = producer->streamed->work;
        producer->properties.clustering.ascends = true;
        return true;
    }
    if (!cut_slices_at_periods(producer, &aggregate->period_key))
        return false;
    if (aggregate->period_key < keys) {
        producer->produce = produce_periods;
        producer->streamed = producer->inputs[0];
        producer->properties = (Properties){.size = producer->properties.size};
        return true;
    }
    producer->produce = produce_aggregate;
    producer->is_in_hash_order = keys > 0;
    const Route route = producer->routing.routes[0];
    if (!shuffle_raw(producer, route) || !shuffle_partial(producer, route))
        return false;
    producer->work = aggregate->raw->rows + aggregate->partial->rows;
    return true;
}
