// ORDER BY, as a sample sort. The input can run only once, so its rows are parked while they are sampled; the pages
// that the shuffle empties then take the rows that it brings.
//
// Rows that turn out to lie in order already, and evenly, stay where they are parked. Only a run of ties that crosses a
// border moves, to the rank on which it begins.
#include "reduce/sort/sort.h"

#include "data/decoder.h"
#include "exec/shuffle.h"
#include "reduce/sort/best_rows.h"
#include "reduce/sort/first_rows.h"
#include "shuffle/comm.h"

typedef struct {
    SortOrder order;
    Partition *parked;    // this rank's rows, until they are sent
    RankRanges ranges;    // which rank gets which keys
    RangeBuckets buckets; // the rows that have arrived, in finer ranges

    // For rows that were in order:
    GivenRanges given;
    uint64_t given_away; // the first of the parked rows, which an earlier rank has taken
    Partition *taken;    // from later ranks; these tie with the last parked row
    bool has_ties;
} SortState;

static bool park_best(Producer *input, const SortOrder *order, uint64_t wanted, RowSink *sink) {
    BestRows best;
    const bool parked = best_rows_init(input->run->ctx, &best, order, wanted, sink) &&
                        input->produce(input, &best.sink) && best_rows_finish(&best);
    best_rows_free(&best);
    return parked;
}

static bool park_first_of_groups(Producer *producer, const SortOrder *order, RowSink *sink) {
    Producer *input = producer->inputs[0];
    const GroupCut cut = producer->node->sort.cut;
    if (cut.group_count == 0 && cut.numbering == NUMBER_ROWS)
        return park_best(input, order, cut.last, sink);
    FirstRows first;
    const bool parked = first_rows_init(producer->run->arena, &first, order, cut, sink) &&
                        input->produce(input, &first.sink) && first_rows_finish(&first);
    first_rows_free(&first);
    return parked;
}

static bool park_input(Producer *producer, const SortOrder *order, RowSink *sink) {
    Context *ctx = producer->run->ctx;
    const Node *node = producer->node;
    if (!node->sort.wanted)
        return true;
    progress_begin(ctx, "sampling the rows to sort", producer->inputs[0]->work);
    const Phase phase = meter_enter(ctx, PHASE_PARTITION);
    const bool parked = node->sort.cut.last && producer->stage->inputs->combining == COMBINE_FIRST_ROWS
                            ? park_first_of_groups(producer, order, sink)
                            : park_best(producer->inputs[0], order, node->sort.wanted, sink);
    meter_enter(ctx, phase);
    return parked;
}

static bool share_sample(KeySample *sample, Buffer *list, SortedKeys *sorted) {
    return ranges_share_sample(sample->ctx, sample) &&
           keys_sort(sample->ctx, buffer_bytes(&sample->keys), list, sorted);
}

static bool choose_ranges(Run *run, SortState *sort, KeySample *sample) {
    Context *ctx = run->ctx;
    uint64_t bytes = sort->parked->bytes;
    Buffer list = {0};
    SortedKeys sorted;
    bool chosen = comm_sum(ctx, &bytes, 1) && share_sample(sample, &list, &sorted);
    if (chosen && ctx->ranks > 1 && keys_are_too_short(sorted, ranges_slack(ctx, sorted))) {
        key_sample_restart_whole(sample);
        chosen = partition_push_all(sort->parked, READ_KEEP, &sample->sink) && share_sample(sample, &list, &sorted);
    }
    chosen = chosen && ranges_init(run->arena, &sort->ranges, &sort->order, sorted) &&
             range_buckets_init(run->arena, &sort->buckets, &sort->order, ranges_own_sample(ctx, sorted),
                                bytes / ctx->ranks);
    buffer_free(&list);
    return chosen;
}

// Passes on all but the first `skipped` rows, and counts them as progress.
typedef struct {
    RowSink sink;
    Context *ctx;
    RowSink *next;
    uint64_t skipped;
} Sender;

static bool send_counted(RowSink *sink, const RowBatch *batch) {
    Sender *sender = (Sender *)sink;
    RowBatch rest;
    if (sender->skipped) {
        rows_slice(batch, (uint32_t)min_u64(sender->skipped, batch->count), batch->count, &rest);
        sender->skipped -= batch->count - rest.count;
        batch = &rest;
    }
    return batch->count == 0 ||
           (sender->next->push(sender->next, batch) && progress_advance(sender->ctx, batch->count));
}

static bool feed_parked(void *state, RowSink *next) {
    const SortState *sort = state;
    Sender sender = {{send_counted}, sort->parked->store->ctx, next, sort->given_away};
    return partition_push_all(sort->parked, READ_CONSUME, &sender.sink);
}

// Sends the first `left` rows to one rank, and stops there.
typedef struct {
    RowSink sink;
    Exchange *exchange;
    uint32_t rank;
    uint64_t left;
} Giver;

static bool give_rows(RowSink *sink, const RowBatch *batch) {
    Giver *giver = (Giver *)sink;
    RowBatch given;
    uint32_t ranks[ROW_BATCH];
    rows_slice(batch, 0, (uint32_t)min_u64(giver->left, batch->count), &given);
    for (uint32_t i = 0; i < given.count; i++)
        ranks[i] = giver->rank;
    giver->left -= given.count;
    return exchange_send(giver->exchange, &given, ranks) && giver->left > 0;
}

static bool give_first_run(void *state, Exchange *exchange) {
    const SortState *sort = state;
    Giver giver = {{give_rows}, exchange, sort->given.owner, sort->given_away};
    if (giver.left)
        (void)partition_push_all(sort->parked, READ_KEEP, &giver.sink);
    return !failed(sort->parked->store->ctx);
}

static bool keep_given_order(Producer *producer, const OrderWatch *watch) {
    Run *run = producer->run;
    SortState *sort = producer->state;
    sort->given_away = sort->given.owner == run->ctx->rank ? 0 : watch->first_run.rows;
    sort->taken = run_partition(run, sort->order.layout, 1);
    if (!sort->taken || (sort->given.splits_ties && !stage_exchange(run, producer->stats, sort->order.layout,
                                                                    give_first_run, sort, &sort->taken->sink)))
        return false;
    sort->has_ties = watch->has_ties || sort->taken->rows > 0;
    producer->work = sort->parked->rows - sort->given_away;
    // As in any shuffle, a rank's own rows count as received.
    producer->stats->route = ROUTE_RANGE;
    producer->stats->rows_received += producer->work;
    producer->stats->bytes_received += sort->parked->bytes - (sort->given_away ? watch->first_run.bytes : 0);
    stage_charge(run, producer->stats);
    return true;
}

static bool shuffle_by_ranges(Producer *producer) {
    Run *run = producer->run;
    SortState *sort = producer->state;
    Partition *received = sort->buckets.partition = run_partition(run, sort->order.layout, sort->buckets.count);
    if (!stage_shuffle_ranges(run, producer->stats, &(Feeder){feed_parked, sort, sort->parked->rows}, &sort->ranges,
                              &sort->buckets))
        return false;
    producer->work = received->rows;
    return true;
}

static bool push_in_order(SortState *sort, RowSink *sink) {
    if (!sort->given.are_ranges)
        return reduce_sort(&sort->buckets, sink);
    if (!sort->has_ties)
        return feed_parked(sort, sink);
    TieSorter ties = tie_sorter_for(sort->parked->store->ctx, &sort->order, sink);
    const bool pushed = feed_parked(sort, &ties.sink) && partition_push_all(sort->taken, READ_CONSUME, &ties.sink) &&
                        tie_sorter_finish(&ties);
    tie_sorter_free(&ties);
    return pushed;
}

static bool decode_in_order(Producer *producer, Sink *sink) {
    SortState *sort = producer->state;
    Decoder decoder;
    const bool done =
        decoder_init(producer->run->ctx, &decoder, &producer->node->schema, sort->order.layout, NULL, sink) &&
        push_in_order(sort, &decoder.sink);
    decoder_free(&decoder);
    return done;
}

static bool produce_sorted(Producer *producer, Sink *sink) {
    return stage_reduce(producer, decode_in_order, sink);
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
    producer->state = sort;
    producer->produce = produce_sorted;
    KeySample sample = key_sample_for(run->ctx, &sort->order, ranges_sample_size(run->ctx), &sort->parked->sink);
    OrderWatch watch = order_watch_for(run->ctx, &sort->order, &sample.sink);
    const bool placed =
        park_input(producer, &sort->order, &watch.sink) && order_watch_finish(&watch) &&
        ranges_find_given(run->ctx, &watch, &sort->given) &&
        (sort->given.are_ranges ? keep_given_order(producer, &watch) : choose_ranges(run, sort, &sample));
    order_watch_free(&watch);
    key_sample_free(&sample);
    return placed && (sort->given.are_ranges || shuffle_by_ranges(producer));
}
