// A distribution sort. Splitters from a sample cut the keys into ranges, and each row goes to its range's bucket as it
// arrives. Every key of a bucket is below those of the next, so sorting the buckets one by one sorts all the rows.
//
// A bucket that fits the cache goes to the sorter. A common key has a bucket to itself, which is in order already and
// is streamed, however large. Any other bucket that is too large is sampled and cut again. Each cut gives one key, or a
// part of the sample, a bucket of its own, so the recursion ends. Rows with equal keys come in no particular order.
#include "reduce/sort/sort.h"

#include "base/budget.h"
#include "reduce/sort/sorter.h"

// A split costs two passes over the rows, so it pays only well above the size that buckets aim for.
enum { SPLIT_FACTOR = 4, FEWEST_KEYS_PER_BUCKET = 4, MOST_KEYS_PER_BUCKET = 32, SLACK_PARTS = 3 };
static const uint64_t LARGEST_SORTED = 1024 * MIB;

static bool scatter_by_range(RowSink *sink, const RowBatch *batch) {
    const RangeBuckets *buckets = (RangeBuckets *)sink;
    uint32_t targets[ROW_BATCH];
    splitters_place(&buckets->splitters, batch, targets);
    for (size_t i = 0, count = batch->count; i < count; i++)
        targets[i] = buckets->bucket_of_place[targets[i]];
    return partition_scatter(buckets->partition, batch, targets);
}

// The most keys of a sample that may stay together though they differ. It is never all of them.
static uint32_t most_slack(SortedKeys sample) {
    return (uint32_t)max_u64(sample.count / 4, sample.count > 1);
}

bool range_buckets_init(Arena *arena, RangeBuckets *buckets, const SortOrder *order, SortedKeys sample,
                        uint64_t bytes) {
    // With one part there would be no splitter, and a split would never end.
    const uint32_t parts =
        (uint32_t)max_u64(2, min_u64(buckets_for(arena->ctx, (double)bytes, 1), sample.count / FEWEST_KEYS_PER_BUCKET));
    *buckets = (RangeBuckets){.sink = {scatter_by_range},
                              .bucket_of_place = ARENA_NEW(arena, uint32_t, 2 * (size_t)parts),
                              .one_key = ARENA_NEW(arena, bool, 2 * (size_t)parts)};
    if (!buckets->bucket_of_place || !buckets->one_key ||
        !splitters_init(arena, &buckets->splitters, order, sample, parts,
                        (uint32_t)min_u64((uint64_t)SLACK_PARTS * sample.count / parts, most_slack(sample))))
        return false;
    const size_t count = buckets->splitters.count;
    for (size_t i = 0; i < count; i++) {
        const Cut *cut = &buckets->splitters.cuts[i];
        // A common key has a bucket to itself. So has the first, which makes every split take some rows out.
        const bool alone = i == 0 || (uint64_t)(cut->end - cut->first) * parts >= sample.count;
        buckets->bucket_of_place[2 * i] = buckets->count;
        buckets->count += alone;
        buckets->one_key[buckets->count] = alone && buckets->splitters.keys[i]->is_whole;
        buckets->bucket_of_place[2 * i + 1] = buckets->count++;
    }
    buckets->bucket_of_place[2 * count] = buckets->count++;
    return true;
}

typedef struct {
    RowSink sink;  // takes sorted rows, and reports progress
    Sorter sorter; // holds the bucket at hand
    RowSink *next; // gets the rows in order
} Walk;

static bool pass_sorted(RowSink *sink, const RowBatch *batch) {
    Walk *walk = (Walk *)sink;
    return walk->next->push(walk->next, batch) && progress_advance(walk->sorter.ctx, batch->count);
}

static bool sample_bucket(KeySample *sample, const SortOrder *orders, const Partition *inputs, uint32_t count,
                          uint32_t bucket, Buffer *list, SortedKeys *sorted) {
    for (uint32_t i = 0; i < count; i++) {
        sample->order = &orders[i];
        if (!partition_push_bucket(&inputs[i], bucket, READ_KEEP, &sample->sink))
            return false;
    }
    if (sample->seen == 1) // no other row can differ from it further on
        ((SpelledKey *)sample->keys.data)->is_whole = true;
    return keys_sort(sample->ctx, buffer_bytes(&sample->keys), list, sorted);
}

bool range_buckets_plan(Arena *arena, RangeBuckets *parts, const SortOrder *orders, const Partition *inputs,
                        uint32_t count, uint32_t bucket) {
    Context *ctx = arena->ctx;
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < count; i++)
        bytes += store_bucket_bytes(inputs[i].store, bucket);
    KeySample sample =
        key_sample_for(ctx, orders, (uint64_t)MOST_KEYS_PER_BUCKET * buckets_for(ctx, (double)bytes, count), NULL);
    Buffer list = {0};
    SortedKeys sorted;
    bool planned = sample_bucket(&sample, orders, inputs, count, bucket, &list, &sorted);
    if (planned && keys_are_too_short(sorted, most_slack(sorted))) {
        key_sample_restart_whole(&sample);
        planned = sample_bucket(&sample, orders, inputs, count, bucket, &list, &sorted);
    }
    planned = planned && range_buckets_init(arena, parts, orders, sorted, bytes);
    buffer_free(&list);
    key_sample_free(&sample);
    return planned;
}

static bool walk_buckets(Walk *walk, const RangeBuckets *buckets);

static bool split(Walk *walk, const RangeBuckets *buckets, uint32_t bucket) {
    Arena arena = {.ctx = walk->sorter.ctx};
    RangeBuckets parts;
    Partition partition = {0};
    bool going = range_buckets_plan(&arena, &parts, buckets->splitters.order, buckets->partition, 1, bucket) &&
                 partition_init(arena.ctx, &partition, buckets->partition->layout, parts.count, 0);
    parts.partition = &partition;
    going = going && partition_push_bucket(buckets->partition, bucket, READ_CONSUME, &parts.sink) &&
            walk_buckets(walk, &parts);
    partition_free(&partition);
    arena_free(&arena);
    return going;
}

static bool sort_bucket(Walk *walk, const RangeBuckets *buckets, uint32_t bucket) {
    Sorter *sorter = &walk->sorter;
    const uint64_t bytes = store_bucket_bytes(buckets->partition->store, bucket);
    if (buckets->one_key[bucket] || !bytes)
        return partition_push_bucket(buckets->partition, bucket, READ_CONSUME, &walk->sink);
    if (bytes / SPLIT_FACTOR > min_u64(sorter->ctx->settings.bucket_bytes, LARGEST_SORTED) ||
        bytes > budget_work_bytes(sorter->ctx))
        return split(walk, buckets, bucket);
    sorter_clear(sorter);
    return partition_push_bucket(buckets->partition, bucket, READ_CONSUME, &sorter->sink) && sorter_sort(sorter) &&
           sorter_push(sorter, sorter->count, &walk->sink);
}

static bool walk_buckets(Walk *walk, const RangeBuckets *buckets) {
    for (uint32_t bucket = 0; bucket < buckets->count; bucket++)
        if (!sort_bucket(walk, buckets, bucket))
            return false;
    return true;
}

bool reduce_sort(const RangeBuckets *buckets, RowSink *sink) {
    Walk walk = {{pass_sorted}, sorter_for(buckets->partition->store->ctx, buckets->splitters.order), sink};
    const bool done = walk_buckets(&walk, buckets);
    sorter_free(&walk.sorter);
    return done;
}
