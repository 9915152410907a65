// A set operation: each input is shuffled by the hash of its whole row, into a partition of its own.
#include "reduce/set/set.h"

#include "exec/stage.h"
#include "optimize/strategy.h"
#include "reduce/table/combiner.h"
#include "stages/explain.h"

#include <math.h>

typedef struct {
    StageStats *stage;
    Partition **partitions;
} SetState;

typedef struct {
    Producer *input;
    const RowLayout *layout;
    bool drops_duplicates;
} SetInput;

static bool feed_input(void *state, RowSink *router) {
    const SetInput *feed = state;
    Context *ctx = feed->input->run->ctx;
    Deduplicator deduplicator;
    const bool fed = deduplicator_init(ctx, &deduplicator, feed->layout, router) &&
                     produce_rows(feed->input, feed->layout, feed->drops_duplicates ? &deduplicator.sink : router);
    combiner_free(&deduplicator.combiner);
    return fed;
}

static bool reduce_inputs(Producer *producer, Sink *sink) {
    const SetState *set = producer->state;
    const uint32_t count = producer->node->input_count;
    Partition *inputs = ARENA_NEW(producer->run->arena, Partition, count);
    for (uint32_t i = 0; inputs && i < count; i++)
        inputs[i] = *set->partitions[i];
    return inputs && reduce_sets(producer->node->set, inputs, count, sink);
}

static bool produce_set(Producer *producer, Sink *sink) {
    return stage_reduce(producer, ((const SetState *)producer->state)->stage, reduce_inputs, sink);
}

bool open_set(Producer *producer) {
    Run *run = producer->run;
    const Node *node = producer->node;
    const uint32_t columns = node->inputs[0]->schema.count;
    const RowLayout *layout = row_layout(run->arena, &(Schema){node->schema.fields, columns}, columns);
    const SetState set = {stage_begin(run, reducer_name(node)), ARENA_NEW(run->arena, Partition *, node->input_count)};
    producer->state = arena_copy(run->arena, &set, sizeof set);
    if (!layout || !set.stage || !set.partitions || !producer->state)
        return false;
    const double rows = fmax(producer->flow.rows, producer->input_flows->rows);
    const uint32_t buckets = stage_buckets(run, rows * producer->flow.row_bytes, node->input_count);
    producer->produce = produce_set;
    producer->work = 0;
    for (uint32_t i = 0; i < node->input_count; i++) {
        SetInput input = {producer->inputs[i], layout, set_drops_duplicates(node)};
        set.partitions[i] = stage_partition(run, layout, buckets);
        if (!stage_shuffle(run, set.stage, &(Feeder){feed_input, &input, input.input->work},
                           set_route(node, producer->input_flows, i), set.partitions[i]))
            return false;
        producer->work += set.partitions[i]->rows;
    }
    return set_placement(run->arena, node, producer->input_flows, &producer->flow.placement);
}
