// ORDER BY and LIMIT within each group: rows are shuffled by the hash of their group, and each bucket is sorted.
#include "data/decoder.h"
#include "exec/shuffle.h"
#include "reduce/sort/first_rows.h"

typedef struct {
    SortOrder order;
    Partition *received;
} GroupLimit;

static bool feed_input(void *state, RowSink *router) {
    const Producer *producer = state;
    const GroupLimit *limit = producer->state;
    const Node *node = producer->node;
    Producer *input = producer->inputs[0];
    if (producer->stage->inputs->combining != COMBINE_FIRST_ROWS)
        return produce_rows(input, limit->order.layout, router);
    const GroupCut cut = {max_u64(node->group_limit.end, 1), node->group_limit.group_count, NUMBER_ROWS};
    FirstRows first;
    const bool fed = first_rows_init(producer->run->arena, &first, &limit->order, cut, router) &&
                     input->produce(input, &first.sink) && first_rows_finish(&first);
    first_rows_free(&first);
    return fed;
}

static bool cut_groups(Producer *producer, Sink *sink) {
    const GroupLimit *limit = producer->state;
    const Node *node = producer->node;
    Decoder decoder;
    const bool done = decoder_init(producer->run->ctx, &decoder, &node->schema, limit->order.layout, NULL, sink) &&
                      reduce_group_limit(limit->received, &limit->order, node->group_limit.offset,
                                         node->group_limit.end, &decoder.sink);
    decoder_free(&decoder);
    return done;
}

static bool produce_first_rows(Producer *producer, Sink *sink) {
    return stage_reduce(producer, cut_groups, sink);
}

bool open_group_limit(Producer *producer) {
    Run *run = producer->run;
    const Node *node = producer->node;
    const RowLayout *layout = row_layout(run->arena, &node->schema, node->group_limit.group_count);
    const uint32_t buckets = run_buckets(run, estimate_bytes(&producer->input_properties->size), 1);
    GroupLimit limit = {sort_order(layout, node->group_limit.keys, node->group_limit.key_count),
                        run_partition(run, layout, buckets)};
    if (!limit.received || !sort_settle_ties(run->arena, &limit.order))
        return false;
    producer->state = arena_copy(run->arena, &limit, sizeof limit);
    producer->produce = produce_first_rows;
    if (!producer->state || !stage_shuffle(run, producer->stats, &(Feeder){feed_input, producer, producer->work},
                                           producer->routing.routes[0], limit.received))
        return false;
    producer->work = limit.received->rows;
    return true;
}
