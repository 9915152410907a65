// The shuffles of a join by nearness that is not streamed. All ranks cut space for the ranks alike, from one sample,
// and each cuts its own part further. The right rows are dealt first, then the left ones, and then the guests.
#include "exec/near/state.h"

#include "base/budget.h"
#include "data/encoder.h"
#include "reduce/near/cells/crowding.h"
#include "reduce/near/cells/hulls.h"
#include "shuffle/comm.h"

#include <math.h>

enum {
    FEW_QUERIES = 8,
    ROWS_PER_SAMPLE = 1024,
    FEWEST_PER_RANK = 768,
    SAMPLES_PER_CELL = 8,
    USUAL_MOST_SAMPLES = 16 << 10
};

// Past this share of copied rows, it costs less to let the left ones wander.
static const double MOST_COPIED = 0.3;

// Of the parked rows, over the ranks that share them.
typedef struct {
    uint64_t rows[2], bytes[2];
} Totals;

static uint32_t sharing_ranks(const NearJoin *join) {
    return join->is_local ? 1 : join->dealing.ctx->ranks;
}

static bool take_sample(NearJoin *join, const Totals *totals, const CellSize *size, Buffer *all) {
    Context *ctx = join->dealing.ctx;
    const uint64_t ranks = sharing_ranks(join);
    const double load =
        size->row_loads[LEFT] * (double)totals->rows[LEFT] + size->row_loads[RIGHT] * (double)totals->rows[RIGHT];
    const uint64_t cells = (uint64_t)fmin(load / size->load, (double)size->most * (double)ranks);
    const uint64_t wanted = min_u64(
        clamp_u64(max_u64(SAMPLES_PER_CELL * cells, (totals->rows[LEFT] + totals->rows[RIGHT]) / ROWS_PER_SAMPLE),
                  FEWEST_PER_RANK * ranks, USUAL_MOST_SAMPLES + FEWEST_PER_RANK * ranks),
        max_u64(budget_work_bytes(ctx), MIB) / sampled_size(&join->spec.dealt));
    Buffer mine = {0};
    bool going = true;
    for (Side side = LEFT; going && side <= RIGHT; side++) {
        // The rows of both sides load a rank, and those of either may be what loads a cell.
        const double share = (double)totals->rows[side] / (double)(totals->rows[LEFT] + totals->rows[RIGHT] + 1);
        const double weight = size->row_loads[side] * (double)totals->rows[side] / fmax(load, 1);
        const double stride = (double)totals->rows[side] / fmax((double)wanted * fmax(share, weight), 1);
        going = sample_reaches(&join->spec, side, join->parked[side], 0, (uint64_t)ceil(stride),
                               join->is_local ? all : &mine);
    }
    going = going && (join->is_local || comm_gather_all(ctx, buffer_bytes(&mine), all));
    buffer_free(&mine);
    const NearSpec *spec = &join->spec;
    return going && (ranks == 1 || spec_chooses(spec) || !join_makes_pairs(spec->join.kind) ||
                     sample_find_partners(ctx, &spec->dealt, all));
}

// Sets `copies_much` alike on all ranks.
static bool cut(NearJoin *join, const Totals *totals, uint64_t *copies_much) {
    Context *ctx = join->dealing.ctx;
    const NearSpec *spec = &join->spec;
    const CellSize size = cells_size(ctx, spec, totals->rows, totals->bytes);
    Buffer sample = {0};
    double copied = 0;
    cuts_free(&join->rank_cuts);
    cuts_free(&join->cells.cuts);
    const bool done =
        take_sample(join, totals, &size, &sample) && cuts_init(ctx, &join->rank_cuts, &spec->dealt, NULL, ctx->rank) &&
        (join->is_local || cut_for_ranks(&join->rank_cuts, spec, buffer_bytes(&sample), ctx->ranks, &copied)) &&
        cuts_copy(&join->cells.cuts, &join->rank_cuts) &&
        cut_into_cells(&join->cells.cuts, spec, buffer_bytes(&sample), ctx->rank, &size, &join->cells.count, &copied);
    buffer_free(&sample);
    *copies_much = copied > MOST_COPIED;
    return done && comm_max(ctx, copies_much, 1);
}

// The smaller side is the one to copy, unless it is tracked. A line has it too, but a tree has the larger one: queries
// must be put in order as well, so that costs the same and spares searches.
static bool plan_cells(NearJoin *join) {
    const NearSpec *spec = &join->spec;
    const Nearness *nearness = spec->nearness;
    Totals totals = {{join->parked[LEFT]->rows, join->parked[RIGHT]->rows},
                     {join->parked[LEFT]->bytes, join->parked[RIGHT]->bytes}};
    if (!join->is_local && !comm_sum(join->dealing.ctx, (uint64_t *)&totals, sizeof totals / WORD))
        return false;
    const Side smaller = totals.rows[LEFT] < totals.rows[RIGHT] ? LEFT : RIGHT;
    const bool is_line = nearness->ball.metric == METRIC_NONE && nearness->band_count == 1;
    const Side indexed = spec_chooses(spec) || !join_makes_pairs(spec->join.kind) ? RIGHT
                         : is_line                                                ? smaller
                                                                                  : other_side(smaller);
    join->spec.has_few_queries =
        !spec_chooses(spec) && totals.rows[other_side(indexed)] < totals.rows[indexed] / FEW_QUERIES;
    const Side carrier =
        spec_tracks(spec, smaller) && !spec_tracks(spec, other_side(smaller)) ? other_side(smaller) : smaller;
    near_arrange(join, indexed, carrier, false);
    const bool can_wander =
        spec->searched.sides[RIGHT].is_points && (nearness->choosing == CHOOSE_LATEST || spec_ball_orders(spec));
    uint64_t copies_much = can_wander && (geometry_is_line(&spec->searched) || isinf(nearness->ball.radius));
    if (!copies_much && !cut(join, &totals, &copies_much))
        return false;
    if (!can_wander || !copies_much)
        return true;
    near_arrange(join, indexed, LEFT, true);
    return cut(join, &totals, &copies_much);
}

typedef struct {
    Dealer dealer;
    Partition *rows;
} Deal;

static bool send_to_ranks(void *exchange, const RowBatch *rows, const uint32_t *ranks) {
    return exchange_send(exchange, rows, ranks);
}

static bool feed_ranks(void *state, Exchange *exchange) {
    Deal *deal = state;
    deal->dealer.state = exchange;
    return partition_push_all(deal->rows, READ_CONSUME, &deal->dealer.sink);
}

// With `guests` the rows have no tags, and those that need one wait there.
static bool deal_rows(NearJoin *join, Side side, Partition *rows, Partition *guests) {
    Producer *producer = join->producer;
    Context *ctx = join->dealing.ctx;
    Deal deal = {{.deliver = send_to_ranks,
                  .guests = guests ? &guests->sink : NULL,
                  .dealing = &join->dealing,
                  .cuts = &join->rank_cuts,
                  .side = side},
                 rows};
    CellFiller filler;
    const Phase phase = meter_enter(ctx, PHASE_PARTITION);
    bool going = cell_filler_init(&filler, &join->cells, side, guests ? RESIDENT : FOREIGN);
    if (sharing_ranks(join) > 1) {
        going = going && dealer_init(&deal.dealer, ctx->ranks) &&
                stage_exchange(producer->run, producer->stats, rows->layout, feed_ranks, &deal, &filler.dealer.sink);
    } else {
        producer->stats->rows_received += join->is_local ? 0 : rows->rows;
        producer->stats->bytes_received += join->is_local ? 0 : rows->bytes;
        going = going && partition_push_all(rows, READ_CONSUME, &filler.dealer.sink);
    }
    if (going)
        cell_filler_finish(&filler);
    dealer_free(&deal.dealer);
    cell_filler_free(&filler);
    meter_enter(ctx, phase);
    return going;
}

static bool deal_residents(NearJoin *join, Partition *const guests[2]) {
    Cuts *cuts = &join->rank_cuts;
    const bool has_hulls = spec_uses_hulls(&join->spec) && sharing_ranks(join) > 1;
    if ((has_hulls && !hulls_open(cuts)) || !deal_rows(join, RIGHT, join->parked[RIGHT], guests[RIGHT]) ||
        (has_hulls && !comm_max(cuts->ctx, (uint64_t *)cuts->hulls.data, cuts->hulls.size / WORD)))
        return false;
    if (has_hulls)
        hulls_close(cuts);
    return deal_rows(join, LEFT, join->parked[LEFT], guests[LEFT]);
}

static bool run_pass(NearJoin *join, Pass pass, Sink *sink, RowSink *replies, RowSink *wanderers) {
    Context *ctx = join->dealing.ctx;
    const Phase phase = meter_enter(ctx, PHASE_REDUCE);
    NearJoiner *joiner = near_joiner_create(&join->dealing, sink, replies, wanderers);
    const bool done = joiner && near_join_cells(joiner, &join->cells, pass);
    join->producer->stats->pairs_tried += near_joiner_free(joiner);
    meter_enter(ctx, phase);
    return done;
}

static bool choose_at_home(NearJoin *join, Partition *wanderers) {
    Run *run = join->producer->run;
    join->chosen = run_partition(run, row_layout(run->arena, &join->spec.join.output, 0), 1);
    if (!join->chosen)
        return false;
    Encoder encoder = encoder_for(run->ctx, join->chosen->layout, &join->chosen->sink);
    progress_begin(run->ctx, "choosing partners",
                   join->cells.rows[LEFT][RESIDENT].rows + join->cells.rows[RIGHT][RESIDENT].rows);
    const bool done = run_pass(join, PASS_HOME, &encoder.sink, NULL, &wanderers->sink);
    encoder_free(&encoder);
    join->dealing.copied += wanderers->rows;
    return done;
}

typedef struct {
    RowSink sink;
    Exchange *exchange;
} ReplySender;

static bool send_replies(RowSink *sink, const RowBatch *batch) {
    uint32_t ranks[ROW_BATCH];
    for (uint32_t i = 0; i < batch->count; i++)
        ranks[i] = ticket_rank(load_word(batch->rows[i]));
    return exchange_send(((ReplySender *)sink)->exchange, batch, ranks);
}

static bool feed_replies(void *join, Exchange *exchange) {
    ReplySender sender = {{send_replies}, exchange};
    return run_pass(join, PASS_FOREIGN, NULL, &sender.sink, NULL);
}

static bool settle_foreign(NearJoin *join, Partition *const guests[2]) {
    Producer *producer = join->producer;
    const NearSpec *spec = &join->spec;
    uint64_t counts[] = {guests[LEFT]->rows, guests[RIGHT]->rows};
    if (!join->is_local && !comm_sum(join->dealing.ctx, counts, 2))
        return false;
    for (Side side = LEFT; side <= RIGHT; side++)
        if (counts[side] && !deal_rows(join, side, guests[side], NULL))
            return false;
    if (sharing_ranks(join) == 1)
        return !counts[LEFT] || run_pass(join, PASS_FOREIGN, NULL, &join->replies, NULL);
    return counts[LEFT] + counts[RIGHT] == 0 ||
           stage_exchange(producer->run, producer->stats, join->records ? spec->records.layout : spec->tickets,
                          feed_replies, join, &join->replies);
}

bool near_fill_cells(NearJoin *join) {
    Run *run = join->producer->run;
    const NearSpec *spec = &join->spec;
    Partition *guests[2];
    for (Side side = LEFT; side <= RIGHT; side++) {
        guests[side] = run_partition(run, spec->tagged[side], 1);
        if (join_tracks_matches(spec->join.kind, side))
            join->dealing.ledgers[side].rows = run_partition(run, spec->join.layouts[side], 1);
        join->dealing.absent[side] = join->alone[side] ? &join->alone[side]->sink : NULL;
    }
    // Few rows become guests, as a rule.
    if (spec_chooses(spec))
        join->records =
            run_partition(run, spec->records.layout, buckets_for(run->ctx, (double)join->parked[LEFT]->bytes / 16, 8));
    join->cells.dealing = &join->dealing;
    if (!join->is_local)
        join->producer->stats->route = ROUTE_CELLS;
    const Phase phase = meter_enter(run->ctx, PHASE_PARTITION);
    const bool filled = !failed(run->ctx) && plan_cells(join) && cells_open(&join->cells) &&
                        deal_residents(join, guests) && (!spec->wanders || choose_at_home(join, guests[LEFT])) &&
                        settle_foreign(join, guests);
    meter_enter(run->ctx, phase);
    stage_charge(run, join->producer->stats);
    return filled;
}
