// ORDER BY, as a sample sort. The input can run only once, so its rows are parked while they are sampled; the pages
// that the shuffle empties then take the rows that it brings.
#include "reduce/sort/sort.h"

#include "data/decoder.h"
#include "exec/shuffle.h"
#include "reduce/sort/best_rows.h"
#include "shuffle/comm.h"

typedef struct {
    SortOrder order;
    Partition *parked;    // this rank's rows, until they are sent
    RankRanges ranges;    // which rank gets which keys
    RangeBuckets buckets; // the rows that have arrived, in finer ranges
} SortState;

static bool park_input(Producer *producer, const SortOrder *order, RowSink *sink) {
    Context *ctx = producer->run->ctx;
    Producer *input = producer->inputs[0];
    const uint64_t wanted = producer->node->sort.wanted;
    if (!wanted)
        return true;
    progress_begin(ctx, "sampling the rows to sort", input->work);
    const Phase phase = meter_enter(ctx, PHASE_PARTITION);
    BestRows best;
    const bool parked =
        best_rows_init(ctx, &best, order, wanted, sink) && input->produce(input, &best.sink) && best_rows_finish(&best);
    best_rows_free(&best);
    meter_enter(ctx, phase);
    return parked;
}

static bool choose_ranges(Run *run, SortState *sort, KeySample *sample) {
    Context *ctx = run->ctx;
    uint64_t bytes = sort->parked->bytes;
    Buffer list = {0};
    SortedKeys sorted;
    const bool chosen = comm_sum(ctx, &bytes, 1) && ranges_share_sample(ctx, sample) &&
                        keys_sort(ctx, buffer_bytes(&sample->keys), &list, &sorted) &&
                        ranges_init(run->arena, &sort->ranges, &sort->order, sorted) &&
                        range_buckets_init(run->arena, &sort->buckets, &sort->order, ranges_own_sample(ctx, sorted),
                                           bytes / ctx->ranks);
    buffer_free(&list);
    return chosen;
}

typedef struct {
    RowSink sink;
    Context *ctx;
    RowSink *router;
} Sender;

static bool send_counted(RowSink *sink, const RowBatch *batch) {
    const Sender *sender = (Sender *)sink;
    return sender->router->push(sender->router, batch) && progress_advance(sender->ctx, batch->count);
}

static bool feed_parked(void *state, RowSink *router) {
    const Partition *parked = state;
    Sender sender = {{send_counted}, parked->store->ctx, router};
    return partition_push_all(parked, READ_CONSUME, &sender.sink);
}

static bool sort_buckets(Producer *producer, Sink *sink) {
    const SortState *sort = producer->state;
    Decoder decoder;
    const bool done =
        decoder_init(producer->run->ctx, &decoder, &producer->node->schema, sort->order.layout, NULL, sink) &&
        reduce_sort(&sort->buckets, &decoder.sink);
    decoder_free(&decoder);
    return done;
}

static bool produce_sorted(Producer *producer, Sink *sink) {
    return stage_reduce(producer, sort_buckets, sink);
}

bool open_sort(Producer *producer) {
    Run *run = producer->run;
    const Node *node = producer->node;
    const RowLayout *layout = row_layout(run->arena, &node->inputs[0]->schema, 0);
    SortState *sort = ARENA_NEW(run->arena, SortState, 1);
    if (!sort)
        return false;
    *sort = (SortState){.order = sort_order(layout, node->sort.keys, node->sort.key_count),
                        .parked = run_partition(run, layout, 1)};
    if (!sort->parked || (node->sort.settles_ties && !sort_settle_ties(run->arena, &sort->order)))
        return false;
    KeySample sample = key_sample_for(run->ctx, &sort->order, ranges_sample_size(run->ctx), &sort->parked->sink);
    const bool sampled = park_input(producer, &sort->order, &sample.sink) && choose_ranges(run, sort, &sample);
    key_sample_free(&sample);
    if (!sampled)
        return false;
    Partition *received = sort->buckets.partition = run_partition(run, layout, sort->buckets.count);
    if (!stage_shuffle_ranges(run, producer->stats, &(Feeder){feed_parked, sort->parked, sort->parked->rows},
                              &sort->ranges, &sort->buckets))
        return false;
    producer->state = sort;
    producer->produce = produce_sorted;
    producer->work = received->rows;
    return true;
}
