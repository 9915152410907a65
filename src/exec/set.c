// A set operation: each input is shuffled by the hash of its whole row, into a partition of its own.
#include "reduce/set/set.h"

#include "exec/shuffle.h"
#include "reduce/table/combiner.h"

#include <math.h>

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
    return reduce_sets(producer->node->set, producer->state, producer->node->input_count, sink);
}

static bool produce_set(Producer *producer, Sink *sink) {
    return stage_reduce(producer, reduce_inputs, sink);
}

bool open_set(Producer *producer) {
    Run *run = producer->run;
    const Stage *stage = producer->stage;
    const uint32_t columns = stage->inputs->key_count;
    const RowLayout *layout = row_layout(run->arena, &(Schema){stage->node->schema.fields, columns}, columns);
    Partition *partitions = producer->state = ARENA_NEW(run->arena, Partition, stage->input_count);
    if (!layout || !partitions)
        return false;
    const Estimate *size = &producer->properties.size;
    const double rows = fmax(size->rows, producer->input_properties->size.rows);
    const uint32_t buckets = run_buckets(run, rows * size->row_bytes, stage->input_count);
    producer->produce = produce_set;
    producer->work = 0;
    producer->is_in_hash_order = true;
    for (uint32_t i = 0; i < stage->input_count; i++) {
        SetInput input = {producer->inputs[i], layout, stage->inputs[i].combining == COMBINE_DUPLICATES};
        if (!run_keep_partition(run, &partitions[i], layout, buckets) ||
            !stage_shuffle(run, producer->stats, &(Feeder){feed_input, &input, input.input->work},
                           producer->routing.routes[i], &partitions[i]))
            return false;
        producer->work += partitions[i].rows;
    }
    return true;
}
