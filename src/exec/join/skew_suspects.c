// Finding and counting the keys that may be heavy: steps 1 to 3 of exec/join/skew.h.
#include "base/marks.h"
#include "exec/join/skew.h"
#include "shuffle/comm.h"

#include <math.h>

enum {
    WIDEST_SENDER_GAP = 32,
    SENDER_SAMPLE = 2048, // a small input is sampled more densely, or most of a key would pass before it was noticed
    FEWEST_VOTES = 6,
    RAREST_PER_RANK = 16, // so a key's own rank gets at most this part of a mean load before the key is held back
    BUCKETS_SEARCHED = 4,
    BUCKET_SAMPLE = 4096,
    RAREST_IN_BUCKET = 256,
    NOMINATED_FOR_OTHERS = 256, // bounds what is pooled, though any rank may suspect many keys
};

// Makes room for two counts for each id of `keys` and for id 0. New ones are zero.
static uint64_t *counts_for(const KeyTable *keys, Buffer *counts) {
    const size_t more = 2 * ((size_t)keys->count + 1) * sizeof(uint64_t) - counts->size;
    void *added = buffer_extend(keys->ctx, counts, more);
    return added && memset(added, 0, more) ? (uint64_t *)counts->data : NULL;
}

static void count_ids(const uint32_t *ids, uint32_t count, Side side, uint64_t *counts) {
    for (uint32_t i = 0; i < count; i++)
        counts[2 * (size_t)ids[i] + side]++;
}

static bool hold_back(RowSink *sink, const RowBatch *batch) {
    SkewWatch *watch = (SkewWatch *)sink;
    const RowLayout *layout = watch->spec->layouts[watch->side];
    if (!hot_keys_watch(&watch->hot, layout, batch))
        return false;
    if (watch->hot.suspects.count == 0)
        return watch->router->push(watch->router, batch);
    uint32_t ids[ROW_BATCH];
    RowBatch parts[2];
    key_table_find(&watch->hot.suspects, layout, batch, ids);
    rows_split(batch, ids, &parts[0], &parts[1]);
    uint32_t held_ids[ROW_BATCH];
    uint64_t *counts = counts_for(&watch->hot.suspects, &watch->held_rows);
    if (!counts)
        return false;
    count_ids(held_ids, pick_marked(ids, MARK_NONZERO, ids, batch->count, held_ids), watch->side, counts);
    RowSink *held = &watch->held[watch->side]->sink;
    return watch->router->push(watch->router, &parts[0]) && held->push(held, &parts[1]);
}

bool skew_watch_init(Run *run, SkewWatch *watch, const JoinSpec *spec) {
    const RowLayout *left = spec->layouts[LEFT];
    *watch = (SkewWatch){.sink = {hold_back},
                         .run = run,
                         .spec = spec,
                         .held = {run_partition(run, left, 1), run_partition(run, spec->layouts[RIGHT], 1)}};
    const RowLayout *keys = row_layout(run->arena, &(Schema){left->schema.fields, left->key_count}, left->key_count);
    return hot_keys_init(run->ctx, &watch->hot, keys) && !failed(run->ctx);
}

void skew_watch_free(SkewWatch *watch) {
    hot_keys_free(&watch->hot);
    buffer_free(&watch->held_rows);
}

RowSink *skew_watch_side(SkewWatch *watch, Side side, double most_rows, RowSink *router) {
    const Context *ctx = watch->run->ctx;
    const double gap = fmin(ceil(fmax(most_rows, 1) / ctx->ranks / SENDER_SAMPLE), WIDEST_SENDER_GAP);
    const Suspicion usual = {(uint64_t)gap, FEWEST_VOTES, (uint64_t)RAREST_PER_RANK * ctx->ranks};
    const Suspicion eager = {2, 1, UINT64_MAX};
    watch->side = side;
    watch->router = router;
    return hot_keys_restart(&watch->hot, ctx->settings.skew == SKEW_ALWAYS ? eager : usual) ? &watch->sink : NULL;
}

static double bucket_rows(const Partition *partition, uint32_t bucket) {
    const double bytes = (double)store_bucket_bytes(partition->store, bucket);
    return partition->rows ? bytes * (double)partition->rows / (double)partition->bytes : 0;
}

static bool watch_only(RowSink *sink, const RowBatch *batch) {
    SkewWatch *watch = (SkewWatch *)sink;
    return hot_keys_watch(&watch->hot, watch->spec->layouts[watch->side], batch);
}

static bool search_bucket(SkewWatch *watch, Partition *const hashed[2], uint32_t bucket) {
    // A key with fewer rows than this on both sides cannot make many pairs.
    const double fewest_rows = sqrt((double)(hashed[LEFT]->rows + hashed[RIGHT]->rows) / 32);
    watch->sink.push = watch_only;
    for (watch->side = LEFT; watch->side <= RIGHT; watch->side++) {
        const uint64_t gap = (uint64_t)bucket_rows(hashed[watch->side], bucket) / BUCKET_SAMPLE + 1;
        const Suspicion suspicion = {gap, max_u64(FEWEST_VOTES, (uint64_t)fewest_rows / gap), RAREST_IN_BUCKET};
        if (!hot_keys_restart(&watch->hot, suspicion) ||
            !partition_push_bucket(hashed[watch->side], bucket, READ_KEEP, &watch->sink))
            return false;
    }
    return true;
}

static bool search_fullest_buckets(SkewWatch *watch, Partition *const hashed[2]) {
    bool searched[MOST_BUCKETS] = {false};
    const uint32_t buckets = hashed[LEFT]->store->bucket_count;
    for (uint32_t round = 0; round < BUCKETS_SEARCHED && round < buckets; round++) {
        uint32_t fullest = 0;
        double most = -1;
        for (uint32_t bucket = 0; bucket < buckets; bucket++) {
            const double pairs = (bucket_rows(hashed[LEFT], bucket) + 1) * (bucket_rows(hashed[RIGHT], bucket) + 1);
            if (!searched[bucket] && pairs > most) {
                most = pairs;
                fullest = bucket;
            }
        }
        searched[fullest] = true;
        if (!search_bucket(watch, hashed, fullest))
            return false;
    }
    return true;
}

// A key swells the same bucket on both sides, so the covariance of the buckets' sizes estimates the pairs.
static uint64_t estimate_pairs(Partition *const hashed[2], uint32_t ranks) {
    const uint32_t buckets = hashed[LEFT]->store->bucket_count;
    double pairs = 0;
    for (uint32_t bucket = 0; buckets > BUCKETS_SEARCHED && bucket < buckets; bucket++)
        pairs += (bucket_rows(hashed[LEFT], bucket) - (double)hashed[LEFT]->rows / buckets) *
                 (bucket_rows(hashed[RIGHT], bucket) - (double)hashed[RIGHT]->rows / buckets);
    return (uint64_t)fmin(fmax(pairs, 0), 0x1p63 / ranks);
}

static void find_homes(const KeyTable *keys, const RowBatch *batch, uint32_t *ranks) {
    keys_hash(keys->ctx, keys->layout, batch, SEED_RANK, ranks);
    hashes_choose(ranks, batch->count, keys->ctx->ranks);
}

// A rank names all the suspects that hash to it, and of the others those that it found first.
static bool nominate(const KeyTable *suspects, Buffer *nominees) {
    KeyTableCursor cursor = {0};
    RowBatch batch;
    uint32_t homes[ROW_BATCH];
    while (key_table_next(suspects, &cursor, &batch)) {
        find_homes(suspects, &batch, homes);
        for (uint32_t i = 0; i < batch.count; i++)
            if ((homes[i] == suspects->ctx->rank || cursor.first_id + i <= NOMINATED_FOR_OTHERS) &&
                !buffer_append(suspects->ctx, nominees, batch.rows[i], row_size(suspects->layout, batch.rows[i])))
                return false;
    }
    return true;
}

typedef struct {
    RowSink sink;
    Suspects *suspects;
    const RowLayout *layout;
    Side side;
} SuspectSink;

static bool enlist(RowSink *sink, const RowBatch *batch) {
    uint32_t ids[ROW_BATCH];
    RowBatch added;
    return key_table_intern(&((SuspectSink *)sink)->suspects->keys, batch, ids, &added);
}

static bool pool_suspects(const KeyTable *own, Suspects *suspects) {
    Buffer nominees = {0};
    Buffer all = {0};
    SuspectSink enlister = {.sink = {enlist}, .suspects = suspects};
    const bool pooled = nominate(own, &nominees) && comm_gather_all(own->ctx, buffer_bytes(&nominees), &all) &&
                        key_table_reset(&suspects->keys, own->layout, ROW_BATCH) &&
                        rows_push_span(own->layout, buffer_bytes(&all), &enlister.sink);
    buffer_free(&nominees);
    buffer_free(&all);
    return pooled;
}

void suspects_mark_buckets(const Suspects *suspects, const KeyPlan *plans, const Partition *hashed, bool *marks) {
    const KeyTable *keys = &suspects->keys;
    KeyTableCursor cursor = {0};
    RowBatch batch;
    uint32_t homes[ROW_BATCH];
    uint32_t buckets[ROW_BATCH];
    while (key_table_next(keys, &cursor, &batch)) {
        find_homes(keys, &batch, homes);
        partition_find_buckets(hashed, keys->layout, &batch, buckets);
        for (uint32_t i = 0; i < batch.count; i++)
            marks[buckets[i]] |=
                homes[i] == keys->ctx->rank && (!plans || plans[cursor.first_id + i].fates[LEFT] != FATE_HASHED);
    }
}

static bool count_rows(RowSink *sink, const RowBatch *batch) {
    const SuspectSink *counter = (SuspectSink *)sink;
    uint32_t ids[ROW_BATCH];
    key_table_find(&counter->suspects->keys, counter->layout, batch, ids);
    count_ids(ids, batch->count, counter->side, (uint64_t *)counter->suspects->rows.data);
    return true;
}

// Brings the counts of the held rows from this rank's ids to the pooled ones.
static bool count_held(SkewWatch *watch, Suspects *suspects) {
    const KeyTable *own = &watch->hot.suspects;
    const uint64_t *own_rows = counts_for(own, &watch->held_rows);
    uint64_t *rows = counts_for(&suspects->keys, &suspects->held_rows);
    if (!own_rows || !rows)
        return false;
    KeyTableCursor cursor = {0};
    RowBatch batch;
    uint32_t ids[ROW_BATCH];
    while (key_table_next(own, &cursor, &batch)) {
        key_table_find(&suspects->keys, own->layout, &batch, ids);
        for (size_t i = 0; i < batch.count; i++)
            for (Side side = LEFT; side <= RIGHT; side++)
                rows[2 * (size_t)ids[i] + side] += own_rows[2 * (cursor.first_id + i) + side];
    }
    return true;
}

static bool count_suspects(SkewWatch *watch, Partition *const hashed[2], Suspects *suspects) {
    Context *ctx = watch->run->ctx;
    const size_t count = 2 * ((size_t)suspects->keys.count + 1);
    if (!count_held(watch, suspects) ||
        !buffer_append(ctx, &suspects->rows, suspects->held_rows.data, suspects->held_rows.size))
        return false;
    uint64_t *rows = (uint64_t *)suspects->rows.data;
    bool marks[MOST_BUCKETS] = {false};
    suspects_mark_buckets(suspects, NULL, hashed[LEFT], marks);
    uint64_t input_rows = 0;
    for (Side side = LEFT; side <= RIGHT; side++) {
        SuspectSink counter = {{count_rows}, suspects, hashed[side]->layout, side};
        input_rows += hashed[side]->rows + watch->held[side]->rows;
        for (uint32_t bucket = 0; bucket < hashed[side]->store->bucket_count; bucket++)
            if (marks[bucket] && !partition_push_bucket(hashed[side], bucket, READ_KEEP, &counter.sink))
                return false;
    }
    // The id 0 is no key's, so its place carries the totals.
    rows[0] = input_rows;
    rows[1] = estimate_pairs(hashed, ctx->ranks);
    if (!buffer_append(ctx, &suspects->most_rows, rows, count * sizeof *rows) ||
        !comm_max(ctx, (uint64_t *)suspects->most_rows.data, count) || !comm_sum(ctx, rows, count))
        return false;
    double pairs = 0;
    for (size_t i = 2; i < count; i += 2)
        pairs += (double)rows[i + LEFT] * (double)rows[i + RIGHT];
    suspects->load =
        (JoinLoad){watch->spec->kind, watch->spec->residual != NULL, ctx->settings.skew == SKEW_ALWAYS, ctx->ranks,
                   (double)rows[0],   fmax(pairs, (double)rows[1])};
    return true;
}

bool suspects_gather(SkewWatch *watch, Partition *const hashed[2], Suspects *suspects) {
    *suspects = (Suspects){.keys = {.ctx = watch->run->ctx}};
    return search_fullest_buckets(watch, hashed) && pool_suspects(&watch->hot.suspects, suspects) &&
           (suspects->keys.count == 0 || count_suspects(watch, hashed, suspects));
}

void suspects_free(Suspects *suspects) {
    key_table_free(&suspects->keys);
    buffer_free(&suspects->rows);
    buffer_free(&suspects->most_rows);
    buffer_free(&suspects->held_rows);
}
