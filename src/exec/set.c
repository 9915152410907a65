// A set operation: each input is shuffled by the hash of its whole row, into a partition of its own.
#include "reduce/set.h"

#include "data/encoder.h"
#include "exec/stage.h"
#include "plan/explain.h"
#include "plan/strategy.h"
#include "reduce/combiner.h"

#include <math.h>

typedef struct {
    StageStats *stage;
    Partition **partitions;
} SetState;

typedef struct {
    Source *input;
    const RowLayout *layout;
    bool drops_duplicates;
} SetInput;

static bool feed_input(void *state, RowSink *router) {
    const SetInput *feed = state;
    Context *ctx = feed->input->run->ctx;
    Deduplicator deduplicator;
    Encoder encoder = encoder_for(ctx, feed->layout, feed->drops_duplicates ? &deduplicator.sink : router);
    const bool fed =
        deduplicator_init(ctx, &deduplicator, feed->layout, router) && feed->input->produce(feed->input, &encoder.sink);
    combiner_free(&deduplicator.combiner);
    encoder_free(&encoder);
    return fed;
}

static bool reduce_inputs(Source *source, Sink *sink) {
    const SetState *set = source->state;
    const uint32_t count = source->node->input_count;
    Partition *inputs = ARENA_NEW(source->run->arena, Partition, count);
    for (uint32_t i = 0; inputs && i < count; i++)
        inputs[i] = *set->partitions[i];
    return inputs && reduce_sets(source->node->set, inputs, count, sink);
}

static bool produce_set(Source *source, Sink *sink) {
    return stage_reduce(source, ((const SetState *)source->state)->stage, reduce_inputs, sink);
}

bool open_set(Source *source) {
    Run *run = source->run;
    const Node *node = source->node;
    const uint32_t columns = node->inputs[0]->schema.count;
    const RowLayout *layout = row_layout(run->arena, &(Schema){node->schema.fields, columns}, columns);
    const SetState set = {stage_begin(run, reducer_name(node)), ARENA_NEW(run->arena, Partition *, node->input_count)};
    source->state = arena_copy(run->arena, &set, sizeof set);
    if (!layout || !set.stage || !set.partitions || !source->state)
        return false;
    const double rows = fmax(source->flow.rows, source->input_flows->rows);
    const uint32_t buckets = stage_buckets(run, rows * source->flow.row_bytes, node->input_count);
    source->produce = produce_set;
    source->work = 0;
    for (uint32_t i = 0; i < node->input_count; i++) {
        SetInput input = {source->inputs[i], layout, set_drops_duplicates(node)};
        set.partitions[i] = stage_partition(run, layout, buckets);
        if (!stage_shuffle(run, set.stage, &(Feeder){feed_input, &input, input.input->work},
                           set_route(node, source->input_flows, i), set.partitions[i]))
            return false;
        source->work += set.partitions[i]->rows;
    }
    return set_placement(run->arena, node, source->input_flows, &source->flow.placement);
}
