// A hash join, one bucket at a time. Both inputs were cut into buckets by one hash of their keys, so a row's partners
// all lie in the bucket of its own number. For each bucket:
//
//  1. Build. The rows of one side, the lighter unless the caller chooses, are copied into a key table.
//  2. Probe. The other side's rows walk their chains a batch at a time, and equal keys give candidate pairs. The
//     residual condition thins those out. What is left are the matches: they set the flags of both rows, and go out
//     as pairs unless this is a semi or anti join.
//  3. Rows alone. A side whose matches are tracked gives its rows by their flags: those with a partner in a
//     semi join, else those without. A probing row is settled at the end of its batch, and a built row once the whole
//     bucket has probed.
//
// A semi or anti join without a residual makes no pairs: it only looks each key up.
//
// A bucket that will not split, as when it is one key, may outgrow the table's budget. It is then built in blocks, and
// the whole probing side meets each block. A built row lies in one block, so it is settled with that block. A probing
// row meets them all, so a bit remembers its matches until the last. This needs the probing rows to come in the same
// order each time, which a store promises.
//
// join_stream() builds one table from a whole input, and takes the other side as it is produced. It never learns that
// the stream has ended, so the built side must be one whose matches are not tracked.
#include "reduce/join/join.h"

#include "base/budget.h"
#include "reduce/join/pair_test.h"
#include "reduce/table/buckets.h"

#include <assert.h>

// A walk of more steps is taken for that of a hot key.
enum { LONG_WALK = 32 };

typedef struct {
    RowSink sink;
    Joiner *joiner;
} Port;

// Rows of the probing batch, and the nodes that they matched.
typedef struct {
    uint32_t count;
    uint32_t probes[BATCH_ROWS];   // positions in the batch
    const char *built[BATCH_ROWS]; // rows in the table
} Pairs;

struct Joiner {
    BucketReducer reducer; // first, so that reduce_buckets() leads back here
    Context *ctx;
    const JoinSpec *spec;             // must outlive the joiner
    Port builder;                     // takes the rows of `built_side`
    Port prober;                      // takes the rows of the other side
    Port loner;                       // takes rows of `lone_side` that are known to have no partner
    Side built_side;                  // the one in `table`; may change from bucket to bucket
    Side lone_side;                   // as join_unmatched() was last given
    KeyTable table;                   // the built rows of the block at hand
    Buffer built_matched;             // a flag for each id of `table`, if that side is tracked
    uint8_t probe_matched[ROW_BATCH]; // a flag for each row of the probing batch
    const Partition *probing;         // holds the rows that each block meets; NULL for a stream
    uint32_t bucket;                  // of `probing`
    uint64_t blocks_done;             // of this bucket
    ReadMode probing_mode;            // for the last block; the earlier ones keep the probing rows
    bool last_block;                  // so the probing rows' flags are final
    Buffer earlier_matches;           // a bit for each probing row, when there are several blocks
    uint64_t rows_probed;             // against this block: the next row's place in `earlier_matches`
    Pairs pairs;                      // candidates not yet tested; none are left between batches
    Decoder output;                   // turns pairs, and rows alone, into the result's batches
    PairTest residual;
};

static uint32_t id_of(const char *built_row) {
    return ((const KeyNode *)(built_row - sizeof(KeyNode)))->id;
}

static bool tracks_built(const Joiner *joiner) {
    return join_tracks_matches(joiner->spec->kind, joiner->built_side);
}

static bool tracks_probes(const Joiner *joiner) {
    return join_tracks_matches(joiner->spec->kind, other_side(joiner->built_side));
}

static bool emit_alone(Joiner *joiner, Side side, const char *const *rows, uint32_t count) {
    return decoder_push_pairs(&joiner->output, side == LEFT ? rows : NULL, side == RIGHT ? rows : NULL, count);
}

// Emits the rows that the join wants alone: those with a partner for a semi join, else those without.
static bool emit_by_flags(Joiner *joiner, Side side, const RowBatch *batch, const uint8_t *matched) {
    uint32_t marks[ROW_BATCH];
    for (uint32_t i = 0; i < batch->count; i++)
        marks[i] = matched[i];
    RowBatch alone;
    rows_pick(batch, marks, joiner->spec->kind == JOIN_SEMI ? MARK_NONZERO : MARK_ZERO, &alone);
    return emit_alone(joiner, side, alone.rows, alone.count);
}

// Keeps the pairs that meet the residual condition; `probe_rows` runs beside them.
static bool apply_residual(Joiner *joiner, const char **probe_rows) {
    Pairs *pairs = &joiner->pairs;
    const char **left = joiner->built_side == LEFT ? pairs->built : probe_rows;
    const char **right = joiner->built_side == LEFT ? probe_rows : pairs->built;
    uint32_t selected[BATCH_ROWS];
    if (!pair_test_select(&joiner->residual, left, right, &pairs->count, selected))
        return false;
    for (size_t i = 0, count = pairs->count; i < count; i++) {
        pairs->probes[i] = pairs->probes[selected[i]];
        pairs->built[i] = pairs->built[selected[i]];
        probe_rows[i] = probe_rows[selected[i]];
    }
    return true;
}

static bool flush_pairs(Joiner *joiner, const RowBatch *batch) {
    Pairs *pairs = &joiner->pairs;
    const char *probe_rows[BATCH_ROWS];
    for (size_t i = 0, count = pairs->count; i < count; i++)
        probe_rows[i] = batch->rows[pairs->probes[i]];
    if (joiner->residual.condition && !apply_residual(joiner, probe_rows))
        return false;
    const uint32_t count = pairs->count;
    pairs->count = 0;
    if (tracks_probes(joiner))
        for (uint32_t i = 0; i < count; i++)
            joiner->probe_matched[pairs->probes[i]] = 1;
    if (tracks_built(joiner))
        for (uint32_t i = 0; i < count; i++)
            joiner->built_matched.data[id_of(pairs->built[i])] = 1;
    if (!join_makes_pairs(joiner->spec->kind))
        return true;
    return joiner->built_side == LEFT ? decoder_push_pairs(&joiner->output, pairs->built, probe_rows, count)
                                      : decoder_push_pairs(&joiner->output, probe_rows, pairs->built, count);
}

static void step(Joiner *joiner, const RowLayout *layout, const RowBatch *batch, ChainWalk *walk) {
    Pairs *pairs = &joiner->pairs;
    assert(pairs->count + walk->count <= BATCH_ROWS);
    uint32_t nodes[ROW_BATCH];
    const uint32_t found = key_table_step(&joiner->table, layout, batch, walk, pairs->probes + pairs->count, nodes);
    const char *table = joiner->table.nodes.data;
    const char **built = pairs->built + pairs->count;
    for (size_t i = 0; i < found; i++)
        built[i] = key_node(table, nodes[i])->row;
    pairs->count += found;
}

// A row of a semi or anti join needs only one partner.
static void retire_matched(const Joiner *joiner, ChainWalk *walk) {
    uint32_t unmatched[ROW_BATCH];
    for (uint32_t i = 0; i < walk->count; i++)
        unmatched[i] = !joiner->probe_matched[walk->rows[i]];
    chain_walk_keep(walk, unmatched);
}

// Leaves in `walk` the rows that have not come to their chain's end after `steps`.
static bool walk_chains(Joiner *joiner, const RowLayout *layout, const RowBatch *batch, ChainWalk *walk,
                        uint64_t steps) {
    const bool one_is_enough = !join_makes_pairs(joiner->spec->kind) && tracks_probes(joiner);
    for (; walk->count && steps; steps--) {
        step(joiner, layout, batch, walk);
        if (joiner->pairs.count + walk->count <= BATCH_ROWS)
            continue;
        if (!flush_pairs(joiner, batch) || !progress_advance(joiner->ctx, 0))
            return false;
        if (one_is_enough)
            retire_matched(joiner, walk);
    }
    return flush_pairs(joiner, batch);
}

// A built row of a semi or anti join needs only one partner too, and then leaves its chain. Rows that walk side by side
// all meet it first, so on long chains they start again in groups, of one row at first.
__attribute__((noinline)) static bool walk_in_groups(Joiner *joiner, const RowLayout *layout, const RowBatch *batch,
                                                     const uint32_t *hashes, const ChainWalk *slow) {
    for (uint32_t first = 0, size = 1; first < slow->count; first += size, size *= 2) {
        const uint32_t count = (uint32_t)min_u64(size, slow->count - first);
        const uint32_t *group = slow->rows + first;
        uint32_t group_hashes[ROW_BATCH];
        for (uint32_t i = 0; i < count; i++)
            group_hashes[i] = hashes[group[i]];
        ChainWalk walk;
        key_table_start_walk(&joiner->table, group_hashes, count, &walk);
        for (uint32_t i = 0; i < walk.count; i++)
            walk.rows[i] = group[walk.rows[i]];
        if (!walk_chains(joiner, layout, batch, &walk, UINT64_MAX))
            return false;
        for (uint32_t i = 0; i < count; i++)
            key_table_unlink(&joiner->table, group_hashes[i], (const uint8_t *)joiner->built_matched.data);
    }
    return true;
}

static bool probe_pairs(Joiner *joiner, const RowLayout *layout, const RowBatch *batch) {
    const bool unlinks = !join_makes_pairs(joiner->spec->kind) && tracks_built(joiner);
    uint32_t hashes[ROW_BATCH];
    ChainWalk walk;
    keys_hash(joiner->ctx, layout, batch, SEED_SLOT, hashes);
    key_table_start_walk(&joiner->table, hashes, batch->count, &walk);
    memset(joiner->probe_matched, 0, batch->count);
    return walk_chains(joiner, layout, batch, &walk, unlinks ? LONG_WALK : UINT64_MAX) &&
           (!walk.count || walk_in_groups(joiner, layout, batch, hashes, &walk));
}

static void probe_presence(Joiner *joiner, const RowLayout *layout, const RowBatch *batch) {
    uint32_t ids[ROW_BATCH];
    key_table_find(&joiner->table, layout, batch, ids);
    if (tracks_built(joiner))
        for (uint32_t i = 0; i < batch->count; i++)
            joiner->built_matched.data[ids[i]] = 1;
    else
        for (uint32_t i = 0; i < batch->count; i++)
            joiner->probe_matched[i] = ids[i] != 0;
}

// Adds what the earlier blocks found to the batch's flags, and keeps them for the later ones.
static bool merge_earlier_matches(Joiner *joiner, uint32_t count) {
    Buffer *bits = &joiner->earlier_matches;
    const size_t bytes = (joiner->rows_probed + count + 7) / 8;
    const size_t more = bytes - min_u64(bytes, bits->size);
    void *added = buffer_extend(joiner->ctx, bits, more);
    if (!added)
        return false;
    memset(added, 0, more);
    for (uint32_t i = 0; i < count; i++, joiner->rows_probed++) {
        uint8_t *byte = (uint8_t *)&bits->data[joiner->rows_probed / 8];
        *byte |= (uint8_t)(joiner->probe_matched[i] << (joiner->rows_probed % 8));
        joiner->probe_matched[i] = (*byte >> (joiner->rows_probed % 8)) & 1;
    }
    return true;
}

static bool probe(RowSink *sink, const RowBatch *batch) {
    Joiner *joiner = ((Port *)sink)->joiner;
    const Side side = other_side(joiner->built_side);
    const RowLayout *layout = joiner->spec->layouts[side];
    if (only_presence_matters(joiner->spec))
        probe_presence(joiner, layout, batch);
    else if (!probe_pairs(joiner, layout, batch))
        return false;
    if (!tracks_probes(joiner))
        return true;
    return ((joiner->last_block && !joiner->blocks_done) || merge_earlier_matches(joiner, batch->count)) &&
           (!joiner->last_block || emit_by_flags(joiner, side, batch, joiner->probe_matched));
}

static bool pass_unmatched(RowSink *sink, const RowBatch *batch) {
    Joiner *joiner = ((Port *)sink)->joiner;
    return emit_alone(joiner, joiner->lone_side, batch->rows, batch->count);
}

static bool clear_built_flags(Joiner *joiner) {
    if (!buffer_reserve(joiner->ctx, &joiner->built_matched, (size_t)joiner->table.count + 1))
        return false;
    memset(joiner->built_matched.data, 0, (size_t)joiner->table.count + 1);
    return true;
}

static bool emit_built(Joiner *joiner) {
    const uint8_t *flags = (const uint8_t *)joiner->built_matched.data;
    KeyTableCursor cursor = {0};
    RowBatch batch;
    while (key_table_next(&joiner->table, &cursor, &batch)) {
        const uint8_t *matched = flags + cursor.first_id;
        uint8_t by_key[ROW_BATCH];
        if (only_presence_matters(joiner->spec)) {
            // Probes flagged only the first row that a lookup of their key finds.
            uint32_t ids[ROW_BATCH];
            key_table_find(&joiner->table, joiner->table.layout, &batch, ids);
            for (uint32_t i = 0; i < batch.count; i++)
                by_key[i] = flags[ids[i]];
            matched = by_key;
        }
        if (!emit_by_flags(joiner, joiner->built_side, &batch, matched))
            return false;
    }
    return true;
}

static bool probe_block(Joiner *joiner, bool last) {
    joiner->last_block = last;
    joiner->rows_probed = 0;
    const bool done = (!tracks_built(joiner) || clear_built_flags(joiner)) &&
                      partition_push_bucket(joiner->probing, joiner->bucket, last ? joiner->probing_mode : READ_KEEP,
                                            &joiner->prober.sink) &&
                      (!tracks_built(joiner) || emit_built(joiner));
    joiner->blocks_done++;
    return done;
}

static bool build(RowSink *sink, const RowBatch *batch) {
    Joiner *joiner = ((Port *)sink)->joiner;
    KeyTable *table = &joiner->table;
    if (joiner->probing && table->count && key_table_bytes(table) > budget_work_bytes(joiner->ctx) &&
        !(probe_block(joiner, false) && key_table_reset(table, table->layout, table->count)))
        return false;
    if (!only_presence_matters(joiner->spec) || tracks_built(joiner))
        return key_table_add(table, batch);
    uint32_t ids[ROW_BATCH];
    RowBatch added;
    return key_table_intern(table, batch, ids, &added);
}

static Side lighter_side(const Partition *inputs, uint32_t bucket) {
    return store_bucket_bytes(inputs[LEFT].store, bucket) < store_bucket_bytes(inputs[RIGHT].store, bucket) ? LEFT
                                                                                                            : RIGHT;
}

static uint64_t weigh_bucket(const BucketReducer *reducer, const Partition *inputs, uint32_t bucket) {
    (void)reducer;
    return store_bucket_bytes(inputs[lighter_side(inputs, bucket)].store, bucket);
}

static bool build_and_probe(Joiner *joiner, const Partition *built, const Partition *probing, uint32_t bucket) {
    if (store_bucket_bytes(built->store, bucket) == 0 && !tracks_probes(joiner))
        return true;
    joiner->probing = probing;
    joiner->bucket = bucket;
    joiner->blocks_done = joiner->earlier_matches.size = 0;
    return key_table_reset(&joiner->table, built->layout, bucket_expected_rows(built, bucket)) &&
           partition_push_bucket(built, bucket, READ_CONSUME, &joiner->builder.sink) && probe_block(joiner, true);
}

static bool join_bucket(BucketReducer *reducer, const Partition *inputs, uint32_t bucket) {
    Joiner *joiner = (Joiner *)reducer;
    joiner->built_side = lighter_side(inputs, bucket);
    joiner->probing_mode = READ_CONSUME;
    return build_and_probe(joiner, &inputs[joiner->built_side], &inputs[other_side(joiner->built_side)], bucket);
}

bool join_partitions(Joiner *joiner, const Partition *inputs, Side counted) {
    joiner->reducer.counted_input = counted + 1;
    return reduce_buckets(&joiner->reducer, inputs, 2);
}

bool join_keeping(Joiner *joiner, Side side, const Partition *kept, const Partition *other) {
    joiner->built_side = other_side(side);
    joiner->probing_mode = READ_KEEP;
    assert(!tracks_probes(joiner) && kept->store->bucket_count == other->store->bucket_count);
    for (uint32_t bucket = 0; bucket < other->store->bucket_count; bucket++)
        if (!build_and_probe(joiner, other, kept, bucket))
            return false;
    return true;
}

RowSink *join_stream(Joiner *joiner, Side side, const Partition *input) {
    joiner->built_side = side;
    assert(!tracks_built(joiner));
    joiner->last_block = true;
    const bool built = key_table_reset(&joiner->table, input->layout, input->rows) &&
                       partition_push_all(input, READ_CONSUME, &joiner->builder.sink);
    if (built && !only_presence_matters(joiner->spec))
        key_table_study(&joiner->table);
    return built ? &joiner->prober.sink : NULL;
}

const KeyTable *join_table(const Joiner *joiner) {
    return &joiner->table;
}

RowSink *join_unmatched(Joiner *joiner, Side side) {
    joiner->lone_side = side;
    return &joiner->loner.sink;
}

Joiner *joiner_create(Context *ctx, const JoinSpec *spec, Sink *sink) {
    Joiner *joiner = allocate_zeroed(ctx, 1, sizeof *joiner);
    if (!joiner)
        return NULL;
    joiner->reducer = (BucketReducer){.weigh = weigh_bucket, .reduce = join_bucket};
    joiner->ctx = joiner->table.ctx = ctx;
    joiner->spec = spec;
    joiner->builder = (Port){{build}, joiner};
    joiner->prober = (Port){{probe}, joiner};
    joiner->loner = (Port){{pass_unmatched}, joiner};
    const RowLayout *const *layouts = spec->layouts;
    if (decoder_init(ctx, &joiner->output, &spec->output, layouts[LEFT], layouts[RIGHT], sink) &&
        pair_test_init(ctx, &joiner->residual, spec))
        return joiner;
    joiner_free(joiner);
    return NULL;
}

void joiner_free(Joiner *joiner) {
    if (!joiner)
        return;
    key_table_free(&joiner->table);
    buffer_free(&joiner->built_matched);
    buffer_free(&joiner->earlier_matches);
    decoder_free(&joiner->output);
    pair_test_free(&joiner->residual);
    free(joiner);
}
