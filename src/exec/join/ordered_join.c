// One side is clustered by a key, and stays. The other side's rows go to the ranks whose ranges hold their keys. If
// they come from a table that is sorted likewise, nearly all are there already.
//
// Ranges do not spread keys as a hash does. So those rows are first held and counted by their ranks, and the join takes
// another route if one rank would be flooded, or if one key could make too many pairs. No row is ever copied, so this
// serves every kind of join.
#include "exec/join/ordered_join.h"

#include "data/decoder.h"
#include "data/key.h"
#include "exec/order/run_watch.h"
#include "exec/store.h"
#include "optimize/estimate/leaf.h"
#include "shuffle/comm.h"
#include "stages/routing.h"

#include <math.h>

// Proving an order takes about as long as broadcasting a byte for so many of the table's rows.
static const double ROWS_PROVEN_PER_BYTE = 8;

// A rank may get so many bytes if its slice has more rows, or so many times the mean, or what it has.
static const double HARMLESS_BYTES = 4 << 20;
static const double MOST_IMBALANCE = 2;

// A key may have so many rows on one of its sides, or make pairs for this part of a slice.
static const double SHORT_RUN = 4 * RUN_STRIDE;
static const double HEAVY_SHARE = 1.0 / 16;

static uint32_t clustered_key(const Producer *join, Side side) {
    const StageInput *input = &join->stage->inputs[side];
    const uint32_t key = clustering_find_key(&join->input_properties[side].clustering, input->keys, input->key_count);
    return key < input->key_count && ordered_column(join->stage->inputs[other_side(side)].keys[key]) ? key : UINT32_MAX;
}

// Holding a side costs a copy of it, which must be small beside what is spared.
static bool may_stay(const Producer *join, Side side) {
    const Side other = other_side(side);
    const double bytes = estimate_bytes(&join->input_properties[side].size);
    const double other_bytes = estimate_bytes(&join->input_properties[other].size);
    const bool are_both_sorted = clustered_key(join, other) != UINT32_MAX;
    return clustered_key(join, side) != UINT32_MAX &&
           (join->run->ctx->settings.order == USE_ALWAYS || join->inputs[other]->held ||
            other_bytes <= (are_both_sorted ? bytes : bytes / 2));
}

static bool is_cheaper_to_broadcast(const Producer *join, Side side, const Slicing *slicing) {
    const Context *ctx = join->run->ctx;
    const Estimate *size = &join->input_properties[side].size;
    return ctx->settings.order != USE_ALWAYS && slicing->proof == ORDER_LIKELY &&
           !join_tracks_matches(join->node->join.kind, side) &&
           size->most_rows * size->row_bytes * ctx->ranks * ROWS_PROVEN_PER_BYTE < (double)leaf_rows(slicing->scan);
}

// Gives the rank of each key.
static void find_ranks(const Context *ctx, const Slicing *slicing, const int64_t *keys, uint32_t count,
                       uint32_t *ranks) {
    const int64_t least = ctx->rank ? slicing->first_keys[ctx->rank] : INT64_MIN;
    const int64_t most = ctx->rank + 1 < ctx->ranks ? slicing->first_keys[ctx->rank + 1] - 1 : INT64_MAX;
    for (uint32_t i = 0; i < count; i++)
        ranks[i] = keys[i] >= least && keys[i] <= most ? ctx->rank : slicing_rank(slicing, ctx->ranks, keys[i]);
}

typedef struct {
    Sink sink;
    const Context *ctx;
    const Slicing *slicing;
    RunWatch watch;
    uint64_t *rows; // by rank, and last those that would leave this one
} Tally;

static bool tally_batch(Sink *sink, const Batch *batch) {
    Tally *tally = (Tally *)sink;
    int64_t room[BATCH_ROWS];
    uint32_t ranks[BATCH_ROWS];
    const uint8_t *nulls = batch->columns->nulls;
    find_ranks(tally->ctx, tally->slicing, keys_widen(batch->columns->values, tally->watch.kind, batch->rows, room),
               batch->rows, ranks);
    uint32_t leaving = 0;
    for (uint32_t i = 0; i < batch->rows; i++)
        if (ranks[i] != tally->ctx->rank && !(nulls && nulls[i])) {
            tally->rows[ranks[i]]++;
            leaving++;
        }
    tally->rows[tally->ctx->rank] += batch->rows - leaving;
    tally->rows[tally->ctx->ranks] += leaving;
    (void)tally->watch.sink.push(&tally->watch.sink, batch);
    return true;
}

// Collective. Sets `most_alike` to about the most rows that one key can have, or to 0 if a rank would be flooded.
static bool tally_side(Producer *join, Side side, OrderedJoin *ordered, double *most_alike) {
    Context *ctx = join->run->ctx;
    const Partition *held = join->inputs[side]->held;
    const Schema *columns = &held->layout->schema;
    const Field *key =
        &columns
             ->fields[schema_position(columns, ordered_column(join->stage->inputs[side].keys[ordered->key])->column)];
    Tally tally = {{tally_batch},
                   ctx,
                   ordered->slicing,
                   run_watch_for(key->type.kind),
                   ARENA_NEW(join->run->arena, uint64_t, (size_t)ctx->ranks + 1)};
    if (!tally.rows || !partition_decode(held, &(Schema){key, 1}, READ_KEEP, &tally.sink))
        return false;
    uint64_t longest_run = tally.watch.is_broken ? UINT64_MAX : run_watch_longest(&tally.watch);
    if (!comm_sum(ctx, tally.rows, (size_t)ctx->ranks + 1) || !comm_max(ctx, &longest_run, 1))
        return false;
    const Estimate *size = &join->input_properties[side].size;
    double fullest = 0;
    for (uint32_t rank = 0; rank < ctx->ranks; rank++)
        fullest = fmax(fullest, (double)tally.rows[rank]);
    ordered->fullest = (Estimate){fullest, fullest, size->row_bytes};
    const double mean = size->rows / ctx->ranks;
    const double slice = (double)leaf_rows(ordered->slicing->scan) / ctx->ranks;
    const bool is_harmless = estimate_bytes(&ordered->fullest) <= HARMLESS_BYTES && fullest <= slice / MOST_IMBALANCE;
    const bool is_even =
        is_harmless || fullest <= MOST_IMBALANCE * mean || (double)tally.rows[ctx->ranks] <= fullest / MOST_IMBALANCE;
    *most_alike = is_even ? fmax(1, fmin(fullest, (double)longest_run)) : 0;
    return true;
}

static bool has_light_keys(const Context *ctx, const Slicing *slicing, double most_alike) {
    const double longest_run = (double)slicing->longest_run;
    return ctx->settings.order == USE_ALWAYS || fmin(longest_run, most_alike) <= SHORT_RUN ||
           longest_run * most_alike <= HEAVY_SHARE * (double)leaf_rows(slicing->scan) / ctx->ranks;
}

// Collective. Leaves `ordered` zeroed if `side` should not stay after all.
static bool try_staying(Producer *join, Side side, OrderedJoin *ordered) {
    Slicing *slicing = join->input_properties[side].clustering.slicing;
    const Side other = other_side(side);
    OrderedJoin trial = {.slicing = slicing, .key = clustered_key(join, side)};
    double most_alike = 0;
    if (is_cheaper_to_broadcast(join, other, slicing))
        return true;
    if (!producer_hold_input(join, other))
        return false;
    if (is_cheaper_to_broadcast(join, other, slicing))
        return true;
    if (!tally_side(join, other, &trial, &most_alike) || (most_alike > 0 && !order_prove(join->run, slicing)))
        return false;
    if (most_alike > 0 && slicing->proof == ORDER_PROVEN && has_light_keys(join->run->ctx, slicing, most_alike))
        *ordered = trial;
    return true;
}

bool join_choose_routes(Producer *join, OrderedJoin *ordered) {
    const Context *ctx = join->run->ctx;
    const Properties *inputs = join->input_properties;
    const bool is_free = ctx->settings.join == JOIN_METHOD_AUTO && ctx->ranks > 1 && !join->node->varies;
    Side side = estimate_bytes(&inputs[LEFT].size) > estimate_bytes(&inputs[RIGHT].size) ? LEFT : RIGHT;
    if (join->inputs[side]->held && !join->inputs[other_side(side)]->held)
        side = other_side(side);
    if (!may_stay(join, side) && ctx->settings.order == USE_ALWAYS)
        side = other_side(side);
    if ((is_free && may_stay(join, side) && !try_staying(join, side, ordered)) || !producer_route(join))
        return false;
    if (ordered->slicing) {
        route_join_by_order(join->stage, inputs, side, &join->routing);
        join->properties = join->routing.gives;
    }
    return true;
}

typedef struct {
    RowSink sink;
    Context *ctx;
    const OrderedJoin *ordered;
    const Feeder *feeder;
    Partition *target;
    Decoder keys;
    Exchange *exchange;
} OrderRouter;

static bool route_rows(RowSink *sink, const RowBatch *batch) {
    OrderRouter *router = (OrderRouter *)sink;
    Context *ctx = router->ctx;
    const Phase phase = meter_enter(ctx, PHASE_PARTITION);
    int64_t room[ROW_BATCH];
    uint32_t ranks[ROW_BATCH];
    uint32_t leaves[ROW_BATCH];
    Batch keys;
    if (!decode_pairs(&router->keys, batch->rows, NULL, batch->count, &keys))
        return false;
    const TypeKind kind = router->keys.buffer.schema.fields->type.kind;
    find_ranks(ctx, router->ordered->slicing, keys_widen(keys.columns->values, kind, keys.rows, room), keys.rows,
               ranks);
    for (uint32_t i = 0; i < keys.rows; i++)
        leaves[i] = ranks[i] ^ ctx->rank;
    RowBatch staying;
    RowBatch leaving;
    rows_split(batch, leaves, &staying, &leaving);
    (void)pick_marked(leaves, MARK_NONZERO, ranks, batch->count, ranks);
    const bool sent = router->target->sink.push(&router->target->sink, &staying) &&
                      (leaving.count == 0 || exchange_send(router->exchange, &leaving, ranks));
    meter_enter(ctx, phase);
    return sent;
}

static bool feed_router(void *state, Exchange *exchange) {
    OrderRouter *router = state;
    router->exchange = exchange;
    return router->feeder->feed(router->feeder->state, &router->sink);
}

bool ordered_join_send(Producer *join, const OrderedJoin *ordered, const Feeder *feeder, Partition *target) {
    Run *run = join->run;
    if (!target)
        return false;
    // The key may have no id, so it is read as the only column of a layout.
    const RowLayout *layout = target->layout;
    const Schema key = {&layout->schema.fields[ordered->key], 1};
    RowLayout key_layout = *layout;
    key_layout.schema = key;
    key_layout.slots += ordered->key;
    OrderRouter router = {
        .sink = {route_rows}, .ctx = run->ctx, .ordered = ordered, .feeder = feeder, .target = target};
    progress_begin(run->ctx, "sending rows to the ranges of a sorted table", feeder->work);
    const bool sent = decoder_init(run->ctx, &router.keys, &key, &key_layout, NULL, NULL) &&
                      stage_exchange(run, join->stats, layout, feed_router, &router, &target->sink);
    decoder_free(&router.keys);
    join->stats->route = ROUTE_ORDER;
    stage_charge(run, join->stats);
    return sent;
}
