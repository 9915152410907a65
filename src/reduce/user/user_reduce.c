// A bucket that fits the cache is grouped in memory. A larger one is cut by ranges of keys, as for a sort, which puts
// the keys in order and gives each common one a bucket to itself. That bucket is streamed, however large it is.
#include "reduce/user/user_reduce.h"

#include "reduce/sort/sort.h"
#include "reduce/table/buckets.h"
#include "reduce/user/grouper.h"

typedef struct {
    BucketReducer walk; // first, so that reduce_buckets() leads back here
    Context *ctx;
    const UserJob *job;
    Arena arena;
    KeyTable table;    // the keys of the bucket at hand
    Grouper grouper;   // their values
    Decoder *decoders; // from each input's rows to the grouper
    SortOrder *orders; // of each input's pairs, and last of the keys alone
    Sorter sorter;     // of the keys, for a sorted job
    Emitter out;       // what the reducer emits into
} Reduction;

static uint64_t weigh(const BucketReducer *walk, const Partition *inputs, uint32_t bucket) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < ((const Reduction *)walk)->job->input_count; i++)
        bytes += store_bucket_bytes(inputs[i].store, bucket);
    return bytes;
}

static bool reduce_in_memory(Reduction *reduction, const Partition *inputs, uint32_t bucket) {
    const UserJob *job = reduction->job;
    uint64_t expected = 0;
    for (uint32_t i = 0; i < job->input_count; i++)
        expected = max_u64(expected, bucket_expected_rows(&inputs[i], bucket));
    bool going = key_table_reset(&reduction->table, reduction->table.layout, expected);
    for (uint32_t i = 0; going && i < job->input_count; i++)
        going = partition_push_bucket(&inputs[i], bucket, READ_CONSUME, &reduction->decoders[i].sink);
    return going &&
           grouper_visit(&reduction->grouper, job->sorted ? &reduction->sorter : NULL, job->reduce, &reduction->out);
}

// `readers` has one for each input, and then one for the key.
static bool stream_key(Reduction *reduction, const Partition *inputs, uint32_t bucket, RowReader *readers,
                       InputValues *sources) {
    const UserJob *job = reduction->job;
    const Partition *filled = inputs;
    for (uint32_t i = 0; i < job->input_count; i++) {
        filled = store_bucket_bytes(inputs[i].store, bucket) ? &inputs[i] : filled;
        sources[i].reader = &readers[i];
        if (!row_reader_init(&readers[i], inputs[i].store, bucket, inputs[i].layout,
                             &reduction->grouper.inputs[i].schema))
            return false;
    }
    Batch key;
    KeyValues values = {sources, job->input_count};
    return row_reader_init(&readers[job->input_count], filled->store, bucket, filled->layout, &job->key) &&
           row_reader_next(&readers[job->input_count], 1, &key) &&
           emitter_judge(&reduction->out, job->reduce.call(job->reduce.state, key.columns, &values, &reduction->out));
}

static bool reduce_one_key(Reduction *reduction, const Partition *inputs, uint32_t bucket) {
    const uint32_t count = reduction->job->input_count;
    RowReader *readers = allocate_zeroed(reduction->ctx, count + 1, sizeof *readers);
    InputValues *sources = allocate_zeroed(reduction->ctx, count, sizeof *sources);
    const bool going = readers && sources && stream_key(reduction, inputs, bucket, readers, sources);
    for (uint32_t i = 0; readers && i <= count; i++)
        row_reader_free(&readers[i]);
    for (uint32_t i = 0; i < count; i++)
        store_clear(inputs[i].store, bucket);
    free(readers);
    free(sources);
    return going;
}

static bool reduce_bucket(BucketReducer *walk, const Partition *inputs, uint32_t bucket);

static bool reduce_ranges(Reduction *reduction, const RangeBuckets *ranges, const Partition *parts,
                          bool counts_progress) {
    const uint64_t row_bytes = max_u64(parts->bytes / max_u64(parts->rows, 1), WORD);
    for (uint32_t part = 0; part < ranges->count; part++) {
        const uint64_t bytes = weigh(&reduction->walk, parts, part);
        if (bytes > 0 && !(ranges->one_key[part] ? reduce_one_key(reduction, parts, part)
                                                 : reduce_bucket(&reduction->walk, parts, part)))
            return false;
        if (!progress_advance(reduction->ctx, counts_progress ? bytes / row_bytes : 0))
            return false;
    }
    return true;
}

static bool cut_by_ranges(Reduction *reduction, const Partition *inputs, uint32_t bucket) {
    const uint32_t count = reduction->job->input_count;
    Arena arena = {.ctx = reduction->ctx};
    Partition *parts = ARENA_NEW(&arena, Partition, count);
    RangeBuckets ranges;
    bool going = parts && range_buckets_plan(&arena, &ranges, reduction->orders, inputs, count, bucket);
    for (uint32_t i = 0; going && i < count; i++) {
        ranges.partition = &parts[i];
        ranges.splitters.order = &reduction->orders[i];
        going = partition_init(arena.ctx, &parts[i], inputs[i].layout, ranges.count, inputs[i].level + 1) &&
                partition_push_bucket(&inputs[i], bucket, READ_CONSUME, &ranges.sink);
    }
    going = going && reduce_ranges(reduction, &ranges, parts, reduction->job->sorted && inputs->level == 0);
    for (uint32_t i = 0; parts && i < count; i++)
        partition_free(&parts[i]);
    arena_free(&arena);
    return going;
}

static bool reduce_bucket(BucketReducer *walk, const Partition *inputs, uint32_t bucket) {
    Reduction *reduction = (Reduction *)walk;
    const uint64_t bytes = weigh(walk, inputs, bucket);
    return bytes == 0 || (bytes > largest_bucket(reduction->ctx) ? cut_by_ranges(reduction, inputs, bucket)
                                                                 : reduce_in_memory(reduction, inputs, bucket));
}

static bool prepare(Reduction *reduction, const RowLayout *keys, const Partition *inputs) {
    const UserJob *job = reduction->job;
    SortKey *sort_keys = ARENA_NEW(&reduction->arena, SortKey, job->key.count);
    reduction->orders = ARENA_NEW(&reduction->arena, SortOrder, job->input_count + 1);
    reduction->decoders = ARENA_NEW(&reduction->arena, Decoder, job->input_count);
    if (!sort_keys || !reduction->orders || !reduction->decoders || !key_table_reset(&reduction->table, keys, 0) ||
        !grouper_init(reduction->ctx, &reduction->grouper, job, &reduction->table))
        return false;
    for (uint32_t i = 0; i < job->key.count; i++)
        sort_keys[i].column = i;
    reduction->orders[job->input_count] = sort_order(keys, sort_keys, job->key.count);
    reduction->sorter = sorter_for(reduction->ctx, &reduction->orders[job->input_count]);
    for (uint32_t i = 0; i < job->input_count; i++) {
        const RowLayout *layout = inputs[i].layout;
        reduction->orders[i] = sort_order(layout, sort_keys, job->key.count);
        if (!decoder_init(reduction->ctx, &reduction->decoders[i], &layout->schema, layout, NULL,
                          &reduction->grouper.inputs[i].sink))
            return false;
    }
    return true;
}

bool reduce_user_job(const UserJob *job, const RowLayout *keys, const Partition *inputs, const Schema *result,
                     Sink *sink) {
    Context *ctx = inputs->store->ctx;
    Reduction reduction = {
        .walk = {.weigh = weigh, .reduce = reduce_bucket}, .ctx = ctx, .job = job, .arena.ctx = ctx, .table.ctx = ctx};
    const bool done = prepare(&reduction, keys, inputs) &&
                      emitter_init(ctx, &reduction.out, "the reducer", result, sink) &&
                      (job->sorted ? reduce_bucket(&reduction.walk, inputs, 0)
                                   : reduce_buckets(&reduction.walk, inputs, job->input_count)) &&
                      emitter_flush(&reduction.out);
    for (uint32_t i = 0; reduction.decoders && i < job->input_count; i++)
        decoder_free(&reduction.decoders[i]);
    emitter_free(&reduction.out);
    sorter_free(&reduction.sorter);
    grouper_free(&reduction.grouper);
    key_table_free(&reduction.table);
    arena_free(&reduction.arena);
    return done;
}
