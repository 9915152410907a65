// Moving the rows of heavy keys: step 4 of exec/join/skew.h.
#include "exec/join/skew.h"

// Rows lie evenly if no rank has more than this multiple of the mean.
static const double EVEN_ENOUGH = 1.1;

typedef struct Spreader Spreader;

typedef struct {
    RowSink sink;
    Spreader *spreader;
} Port;

struct Spreader {
    Run *run;
    StageStats *stats;
    const Suspects *suspects;
    KeyPlan *plans;        // by id
    uint32_t *first_ranks; // of each key's grid
    uint32_t *turns;       // the share that each key's next row takes
    uint32_t *fates_here;  // of each key whose rows stay on this rank; FATE_HASHED for the others
    Side side;
    Partition *held;
    Partition *targets[FATE_DROPPED]; // by fate
    Partition *light;                 // of the bucket being sifted
    Exchange *exchange;
};

static void find_fates(const Spreader *spreader, const RowBatch *batch, uint32_t *ids, uint32_t *fates) {
    key_table_find(&spreader->suspects->keys, spreader->held->layout, batch, ids);
    for (uint32_t i = 0; i < batch->count; i++)
        fates[i] = spreader->plans[ids[i]].fates[spreader->side];
}

static bool sift(RowSink *sink, const RowBatch *batch) {
    Spreader *spreader = ((Port *)sink)->spreader;
    uint32_t ids[ROW_BATCH];
    uint32_t fates[ROW_BATCH];
    RowBatch light;
    RowBatch heavy;
    find_fates(spreader, batch, ids, fates);
    rows_split(batch, fates, &light, &heavy);
    return spreader->light->sink.push(&spreader->light->sink, &light) &&
           spreader->held->sink.push(&spreader->held->sink, &heavy);
}

// Moves the rows of heavy keys from their buckets to the held ones.
static bool recall(Spreader *spreader) {
    Partition *hashed = spreader->targets[FATE_HASHED];
    Port sifter = {{sift}, spreader};
    bool marks[MOST_BUCKETS] = {false};
    suspects_mark_buckets(spreader->suspects, spreader->plans, hashed, marks);
    spreader->light = run_partition(spreader->run, hashed->layout, 1);
    const uint64_t rows = hashed->rows + spreader->held->rows;
    const uint64_t bytes = hashed->bytes + spreader->held->bytes;
    for (uint32_t bucket = 0; spreader->light && bucket < hashed->store->bucket_count; bucket++)
        if (marks[bucket] && !(partition_push_bucket(hashed, bucket, READ_CONSUME, &sifter.sink) &&
                               partition_push_all(spreader->light, READ_CONSUME, &hashed->sink)))
            return false;
    // A partition counts what it is given, and some of that it had before.
    hashed->rows = rows - spreader->held->rows;
    hashed->bytes = bytes - spreader->held->bytes;
    return spreader->light != NULL;
}

// Stores the rows whose fates are from `first` on.
static bool deliver(const Spreader *spreader, const RowBatch *batch, const uint32_t *fates, RowFate first) {
    for (RowFate fate = first; fate < FATE_DROPPED; fate++) {
        uint32_t marks[ROW_BATCH];
        RowBatch these;
        for (uint32_t i = 0; i < batch->count; i++)
            marks[i] = fates[i] == fate;
        rows_pick(batch, marks, MARK_NONZERO, &these);
        if (these.count && !spreader->targets[fate]->sink.push(&spreader->targets[fate]->sink, &these))
            return false;
    }
    return true;
}

static bool keep_staying(const Spreader *spreader, const RowBatch *batch, const uint32_t *ids) {
    uint32_t fates[ROW_BATCH];
    RowBatch staying;
    for (uint32_t i = 0; i < batch->count; i++)
        fates[i] = spreader->fates_here[ids[i]];
    rows_pick(batch, fates, MARK_NONZERO, &staying);
    // They are this rank's load as much as any that it sends to itself.
    spreader->stats->rows_received += staying.count;
    spreader->stats->bytes_received += rows_bytes(spreader->held->layout, &staying);
    return deliver(spreader, batch, fates, FATE_PAIRED);
}

static bool send_held(RowSink *sink, const RowBatch *batch) {
    Spreader *spreader = ((Port *)sink)->spreader;
    const Context *ctx = spreader->run->ctx;
    const Side side = spreader->side;
    uint32_t ids[ROW_BATCH];
    uint32_t fates[ROW_BATCH];
    uint32_t homes[ROW_BATCH];
    find_fates(spreader, batch, ids, fates);
    if (!keep_staying(spreader, batch, ids))
        return false;
    keys_hash(ctx, spreader->held->layout, batch, SEED_RANK, homes);
    Outbox outbox;
    outbox_init(&outbox, spreader->exchange);
    for (uint32_t i = 0; i < batch->count; i++) {
        if (fates[i] == FATE_HASHED && !outbox_add(&outbox, batch->rows[i], hash_choose(homes[i], ctx->ranks)))
            return false;
        if (fates[i] == FATE_HASHED || fates[i] == FATE_DROPPED || spreader->fates_here[ids[i]] != FATE_HASHED)
            continue;
        const uint32_t *shares = spreader->plans[ids[i]].shares;
        uint32_t *turn = &spreader->turns[ids[i]];
        *turn = *turn + 1 < shares[side] ? *turn + 1 : 0;
        for (uint32_t copy = 0; copy < shares[other_side(side)]; copy++) {
            const uint32_t cell = side == LEFT ? *turn * shares[RIGHT] + copy : copy * shares[RIGHT] + *turn;
            const uint32_t rank = spreader->first_ranks[ids[i]] + cell;
            if (!outbox_add(&outbox, batch->rows[i], rank < ctx->ranks ? rank : rank - ctx->ranks))
                return false;
        }
    }
    return outbox_flush(&outbox);
}

static bool feed_held(void *state, Exchange *exchange) {
    Spreader *spreader = state;
    Port sender = {{send_held}, spreader};
    spreader->exchange = exchange;
    return partition_push_all(spreader->held, READ_CONSUME, &sender.sink);
}

static bool receive(RowSink *sink, const RowBatch *batch) {
    const Spreader *spreader = ((Port *)sink)->spreader;
    uint32_t ids[ROW_BATCH];
    uint32_t fates[ROW_BATCH];
    find_fates(spreader, batch, ids, fates);
    return deliver(spreader, batch, fates, FATE_HASHED);
}

static const uint64_t *rows_of(const Buffer *counts, size_t id) {
    return (const uint64_t *)counts->data + 2 * id;
}

static bool may_stay(const Suspects *suspects, size_t id, Side side) {
    const uint64_t *rows = rows_of(&suspects->rows, id);
    const double most = (double)rows_of(&suspects->most_rows, id)[side];
    return most * suspects->load.ranks <= EVEN_ENOUGH * (double)rows[side] || key_is_light(&suspects->load, rows);
}

static RowFate fate_here(const Spreader *spreader, size_t id) {
    const KeyPlan *plan = &spreader->plans[id];
    const Side side = spreader->side;
    const bool stays = plan->shares[side] == spreader->suspects->load.ranks && may_stay(spreader->suspects, id, side);
    return stays ? plan->fates[side] : FATE_HASHED;
}

// Only where some key is heavy: otherwise every row can lie where its key hashes to, which later stages may use.
static void leave_in_place(Spreader *spreader) {
    const Suspects *suspects = spreader->suspects;
    for (size_t id = 1; id <= suspects->keys.count; id++)
        for (Side side = LEFT; side <= RIGHT; side++)
            if (may_stay(suspects, id, side))
                (void)plan_key_in_place(&suspects->load, rows_of(&suspects->rows, id), side, &spreader->plans[id]);
}

// If all the held rows are to be paired on this rank, they need no further pass.
static void adopt_held(Spreader *spreader) {
    const Suspects *suspects = spreader->suspects;
    for (size_t id = 0; id <= suspects->keys.count; id++)
        if (rows_of(&suspects->held_rows, id)[spreader->side] && spreader->fates_here[id] != FATE_PAIRED)
            return;
    Partition *empty = spreader->targets[FATE_PAIRED];
    spreader->stats->rows_received += spreader->held->rows;
    spreader->stats->bytes_received += spreader->held->bytes;
    spreader->targets[FATE_PAIRED] = spreader->held;
    spreader->held = empty;
}

// Grids follow one another round the ranks. Returns whether any key is heavy.
static bool plan_keys(Spreader *spreader) {
    const Suspects *suspects = spreader->suspects;
    uint32_t next_rank = 0;
    bool any = false;
    for (size_t id = 1; id <= suspects->keys.count; id++) {
        const KeyPlan plan = spreader->plans[id] = plan_key(&suspects->load, rows_of(&suspects->rows, id));
        spreader->first_ranks[id] = next_rank;
        if (plan.fates[LEFT] == FATE_HASHED)
            continue;
        next_rank = (next_rank + plan.shares[LEFT] * plan.shares[RIGHT]) % suspects->load.ranks;
        any = true;
    }
    return any;
}

static bool spread(Spreader *spreader, const SkewWatch *watch, Partition *const hashed[2], HeavyRows *heavy) {
    Run *run = spreader->run;
    const size_t ids = (size_t)spreader->suspects->keys.count + 1;
    spreader->plans = ARENA_NEW(run->arena, KeyPlan, ids);
    spreader->first_ranks = ARENA_NEW(run->arena, uint32_t, ids);
    spreader->turns = ARENA_NEW(run->arena, uint32_t, ids);
    spreader->fates_here = ARENA_NEW(run->arena, uint32_t, ids);
    if (failed(run->ctx))
        return false;
    const bool any_heavy = plan_keys(spreader);
    if (any_heavy)
        leave_in_place(spreader);
    heavy->paired_kind = grid_join_kind(&spreader->suspects->load);
    for (Side side = LEFT; side <= RIGHT; side++) {
        const RowLayout *layout = hashed[side]->layout;
        spreader->side = side;
        spreader->held = watch->held[side];
        spreader->targets[FATE_HASHED] = hashed[side];
        spreader->targets[FATE_PAIRED] = any_heavy ? run_partition(run, layout, 1) : NULL;
        spreader->targets[FATE_ALONE] = heavy->alone[side] = any_heavy ? run_partition(run, layout, 1) : NULL;
        // Ranks start at different shares, so that a few rows from each are spread too.
        for (size_t id = 1; id < ids; id++) {
            spreader->turns[id] = run->ctx->rank % spreader->plans[id].shares[side];
            spreader->fates_here[id] = fate_here(spreader, id);
        }
        if (spreader->targets[FATE_PAIRED])
            adopt_held(spreader);
        heavy->paired[side] = spreader->targets[FATE_PAIRED];
        Port receiver = {{receive}, spreader};
        if (failed(run->ctx) || !recall(spreader) ||
            !stage_exchange(run, spreader->stats, layout, feed_held, spreader, &receiver.sink))
            return false;
    }
    return true;
}

bool skew_settle(SkewWatch *watch, StageStats *stats, Partition *const hashed[2], HeavyRows *heavy) {
    Suspects suspects;
    Spreader spreader = {.run = watch->run, .stats = stats, .suspects = &suspects};
    const Phase phase = meter_enter(watch->run->ctx, PHASE_PARTITION);
    const bool settled = suspects_gather(watch, hashed, &suspects) &&
                         (suspects.keys.count == 0 || spread(&spreader, watch, hashed, heavy));
    meter_enter(watch->run->ctx, phase);
    stage_charge(watch->run, stats);
    suspects_free(&suspects);
    return settled;
}
