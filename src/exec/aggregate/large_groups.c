// Each rank has tallied the groups that were common among its own rows. The tallies are summed on the ranks that their
// keys hash to, and only the large groups are told to all. So no rank handles a list that grows with the square of the
// ranks. A tally may fall short, which costs some balance and never a result.
#include "exec/aggregate/large_groups.h"

#include "exec/shuffle.h"
#include "reduce/group/aggregate.h"
#include "shuffle/comm.h"

// A group is large with one in this many of a rank's mean load, unless it has so few values that nothing matters.
enum { LARGE_PER_RANK = 32, FEWEST_VALUES = 1024 };

void large_groups_free(LargeGroups *large) {
    key_table_free(&large->keys);
    funnel_free(&large->funnel);
}

// Takes batches of keys with their sums, and keeps the rows of the keys that have enough.
typedef struct {
    Sink sink;
    RowSink keeper; // takes the rows of `encoder`
    Encoder encoder;
    uint64_t enough;
    const int128 *sums; // of the rows that are still to come from the encoder
    Buffer keys;
} Chooser;

static bool keep_large(RowSink *sink, const RowBatch *batch) {
    Chooser *chooser = (Chooser *)((char *)sink - offsetof(Chooser, keeper));
    const Encoder *encoder = &chooser->encoder;
    for (uint32_t i = 0; i < batch->count; i++)
        if (*chooser->sums++ >= chooser->enough &&
            !buffer_append(encoder->ctx, &chooser->keys, batch->rows[i], row_size(encoder->layout, batch->rows[i])))
            return false;
    return true;
}

static bool take_sums(Sink *sink, const Batch *batch) {
    Chooser *chooser = (Chooser *)sink;
    chooser->sums = batch->columns[chooser->encoder.layout->key_count].values;
    return chooser->encoder.sink.push(&chooser->encoder.sink, batch);
}

static bool sum_tallies(const LargeGroups *large, Partition *tallies, Sink *sink) {
    Run *run = large->run;
    const RowLayout *layout = tallies->layout;
    const Aggregate sum = {AGGREGATE_SUM, 1, &layout->key_count, NULL};
    Aggregation *summing = ARENA_NEW(run->arena, Aggregation, 1);
    if (!summing || !aggregation_init(run->arena, summing, &layout->schema, layout->key_count, &sum, 1))
        return false;
    Partition *received = run_partition(run, summing->raw, 1);
    const Partition *no_states = run_partition(run, summing->partial, 1);
    return no_states &&
           stage_shuffle(run, large->stats, &(Feeder){feed_partition, tallies, tallies->rows}, ROUTE_HASH, received) &&
           reduce_groups(summing, received, no_states, sink);
}

typedef struct {
    RowSink sink;
    KeyTable *table;
} Adder;

static bool add_keys(RowSink *sink, const RowBatch *batch) {
    return key_table_add(((Adder *)sink)->table, batch);
}

static bool share_keys(LargeGroups *large, Partition *tallies, uint64_t rows) {
    Context *ctx = large->run->ctx;
    const RowLayout *layout = large->selection->keys;
    const uint64_t most = min_u64((uint64_t)LARGE_PER_RANK * ctx->ranks, funnel_most_groups(ctx, large->selection));
    Chooser chooser = {.sink = {take_sums},
                       .keeper = {keep_large},
                       .encoder = encoder_for(ctx, layout, &chooser.keeper),
                       .enough =
                           max_u64((rows + most - 1) / most, ctx->settings.skew == SKEW_ALWAYS ? 1 : FEWEST_VALUES)};
    Adder adder = {{add_keys}, &large->keys};
    Buffer all = {0};
    const bool shared = chooser.enough > rows || (sum_tallies(large, tallies, &chooser.sink) &&
                                                  comm_gather_all(ctx, buffer_bytes(&chooser.keys), &all) &&
                                                  rows_push_span(layout, buffer_bytes(&all), &adder.sink));
    encoder_free(&chooser.encoder);
    buffer_free(&chooser.keys);
    buffer_free(&all);
    return shared;
}

bool large_groups_choose(LargeGroups *large, Partition *tallies, uint64_t rows) {
    const Selection *selection = large->selection;
    return key_table_reset(&large->keys, selection->keys, ROW_BATCH) &&
           (!tallies || share_keys(large, tallies, rows)) &&
           funnel_init(large->run->ctx, &large->funnel, selection, selection->keys->key_count ? large->keys.count : 1);
}

static bool divert(RowSink *sink, const RowBatch *batch) {
    Diverter *diverter = (Diverter *)sink;
    LargeGroups *large = diverter->large;
    if (!large->keys.count)
        return diverter->next->push(diverter->next, batch);
    diverter->rows += batch->count;
    diverter->bytes += rows_bytes(diverter->layout, batch);
    uint32_t ids[ROW_BATCH];
    key_table_find(&large->keys, diverter->layout, batch, ids);
    const bool are_runs = diverter->layout == large->selection->runs;
    for (uint32_t i = 0; i < batch->count; i++)
        if (ids[i] && !funnel_add(&large->funnel, ids[i] - 1, row_ordinals(diverter->layout, batch->rows[i], are_runs)))
            return false;
    RowBatch others;
    rows_pick(batch, ids, MARK_ZERO, &others);
    return diverter->next->push(diverter->next, &others);
}

Diverter diverter_for(LargeGroups *large, const RowLayout *layout, RowSink *next) {
    return (Diverter){{divert}, large, layout, .next = next};
}

bool large_groups_reclaim(LargeGroups *large, Partition *rows) {
    bool holds_some[MOST_BUCKETS] = {false};
    KeyTableCursor cursor = {0};
    RowBatch keys;
    while (rows->rows && key_table_next(&large->keys, &cursor, &keys)) {
        uint32_t buckets[ROW_BATCH];
        uint32_t hashes[ROW_BATCH];
        partition_find_buckets(rows, large->keys.layout, &keys, buckets);
        keys_hash(large->keys.ctx, large->keys.layout, &keys, SEED_RANK, hashes);
        for (uint32_t i = 0; i < keys.count; i++)
            holds_some[buckets[i]] |= hash_choose(hashes[i], large->keys.ctx->ranks) == large->keys.ctx->rank;
    }
    Partition others;
    Diverter diverter = diverter_for(large, rows->layout, &others.sink);
    bool going = partition_init(large->run->ctx, &others, rows->layout, 1, 0);
    for (uint32_t bucket = 0; going && bucket < rows->store->bucket_count; bucket++)
        going = !holds_some[bucket] || (partition_push_bucket(rows, bucket, READ_CONSUME, &diverter.sink) &&
                                        partition_push_all(&others, READ_CONSUME, &rows->sink));
    rows->rows -= diverter.rows;
    rows->bytes -= diverter.bytes;
    partition_free(&others);
    return going;
}

static bool split_by_home(RowSink *sink, const RowBatch *batch) {
    const HomeSplitter *splitter = (HomeSplitter *)sink;
    const Context *ctx = splitter->own->store->ctx;
    uint32_t foreign[ROW_BATCH];
    keys_hash(ctx, splitter->own->layout, batch, SEED_RANK, foreign);
    for (uint32_t i = 0; i < batch->count; i++)
        foreign[i] = hash_choose(foreign[i], ctx->ranks) != ctx->rank;
    RowBatch own;
    RowBatch others;
    rows_split(batch, foreign, &own, &others);
    return splitter->own->sink.push(&splitter->own->sink, &own) &&
           (!splitter->others || splitter->others->push(splitter->others, &others));
}

HomeSplitter home_splitter_for(Partition *own, RowSink *others) {
    return (HomeSplitter){{split_by_home}, own, others};
}

bool large_groups_finish(LargeGroups *large, Partition *results) {
    Context *ctx = large->run->ctx;
    if (!large->funnel.group_count)
        return true;
    const char *activity =
        arena_printf(large->run->arena, "stage %zu, selecting in large groups", large->stats->number);
    if (!activity)
        return false;
    progress_begin(ctx, activity, 0);
    const Phase phase = meter_enter(ctx, PHASE_REDUCE);
    HomeSplitter own = home_splitter_for(results, NULL);
    Encoder encoder = encoder_for(ctx, results->layout, &own.sink);
    const bool done = funnel_run(&large->funnel, &(Peers){comm_sum, comm_max}) &&
                      selection_emit(large->selection, &large->keys, &large->funnel.finder, &encoder.sink);
    encoder_free(&encoder);
    meter_enter(ctx, phase);
    stage_charge(large->run, large->stats);
    return done;
}
