// string_agg(): rows are shuffled by the hash of their group, since its text is one value on one rank.
#include "reduce/holistic/string_agg.h"

#include "exec/aggregate/holistic.h"
#include "exec/shuffle.h"

static bool feed_input(void *state, RowSink *router) {
    const Producer *producer = state;
    const Partition *received = producer->state;
    TextGauge gauge;
    const bool fed =
        text_gauge_init(producer->run->arena, &gauge, received->layout, producer->node->aggregate.aggregates, router) &&
        produce_rows(producer->inputs[0], received->layout, &gauge.sink);
    text_gauge_free(&gauge);
    return fed;
}

static bool join_texts(Producer *producer, Sink *sink) {
    const Node *node = producer->node;
    return (!node->aggregate.key_count && producer->run->ctx->rank != 0) ||
           reduce_string_agg(producer->state, node->aggregate.aggregates, &node->schema, sink);
}

static bool produce_texts(Producer *producer, Sink *sink) {
    return stage_reduce(producer, join_texts, sink);
}

bool open_string_agg(Producer *producer) {
    Run *run = producer->run;
    const uint32_t keys = producer->node->aggregate.key_count;
    const uint32_t buckets = keys ? run_buckets(run, estimate_bytes(&producer->input_properties->size), 1) : 1;
    Partition *received = run_partition(run, row_layout(run->arena, &producer->node->inputs[0]->schema, keys), buckets);
    producer->state = received;
    producer->produce = produce_texts;
    if (!stage_shuffle(run, producer->stats, &(Feeder){feed_input, producer, producer->work},
                       producer->routing.routes[0], received))
        return false;
    producer->work = received->rows;
    return true;
}
