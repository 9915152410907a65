// The inputs were bucketed by one hash, so equal keys share a bucket's number, and each number can be reduced alone. A
// bucket that weighs too much is first scattered into new partitions, on all inputs alike and with the next level's
// seed, and those are walked in the same way. A split that leaves a part nearly as heavy is not repeated, so the
// recursion ends, and a reducer must cope with a bucket of any size. Each bucket's pages are recycled as soon as it is
// done.
#include "reduce/table/buckets.h"

#include "base/budget.h"

#include <assert.h>

// A split costs a pass over the rows, so it pays only well above the size that buckets aim for.
enum { SPLIT_FACTOR = 8 };

uint64_t largest_bucket(const Context *ctx) {
    return min_u64(min_u64(ctx->settings.bucket_bytes, UINT32_MAX) * SPLIT_FACTOR,
                   max_u64(budget_work_bytes(ctx), MIB));
}

uint64_t bucket_expected_rows(const Partition *input, uint32_t bucket) {
    const uint64_t bytes = min_u64(store_bucket_bytes(input->store, bucket), largest_bucket(input->store->ctx));
    return input->rows ? bytes / (input->bytes / input->rows) : 0;
}

static bool walk(BucketReducer *reducer, const Partition *inputs, uint32_t count, uint64_t heaviest_to_split);

static bool split(BucketReducer *reducer, const Partition *inputs, uint32_t count, uint32_t bucket, uint64_t weight) {
    Context *ctx = inputs->store->ctx;
    Partition *parts = allocate_zeroed(ctx, count, sizeof *parts);
    if (!parts)
        return false;
    const uint32_t buckets = buckets_for(ctx, (double)weight, count);
    bool going = true;
    for (uint32_t i = 0; going && i < count; i++)
        going = partition_init(ctx, &parts[i], inputs[i].layout, buckets, inputs[i].level + 1) &&
                partition_push_bucket(&inputs[i], bucket, READ_CONSUME, &parts[i].sink);
    // A part that keeps nearly all the weight is one key, and would not split next time either.
    going = going && walk(reducer, parts, count, weight - weight / 16);
    for (uint32_t i = 0; i < count; i++)
        partition_free(&parts[i]);
    free(parts);
    return going;
}

static bool walk(BucketReducer *reducer, const Partition *inputs, uint32_t count, uint64_t heaviest_to_split) {
    Context *ctx = inputs->store->ctx;
    for (uint32_t bucket = 0; bucket < inputs->store->bucket_count; bucket++) {
        const uint64_t weight = reducer->weigh(reducer, inputs, bucket);
        if (weight > largest_bucket(ctx) && weight < heaviest_to_split) {
            if (!split(reducer, inputs, count, bucket, weight))
                return false;
            continue;
        }
        uint64_t rows = 0;
        for (uint32_t i = 0; i < count; i++)
            if (inputs[i].rows && (!reducer->counted_input || reducer->counted_input == i + 1))
                rows += store_bucket_bytes(inputs[i].store, bucket) / (inputs[i].bytes / inputs[i].rows);
        if (!reducer->reduce(reducer, inputs, bucket) || !progress_advance(ctx, rows))
            return false;
        for (uint32_t i = 0; i < count; i++)
            store_clear(inputs[i].store, bucket);
    }
    return true;
}

bool reduce_buckets(BucketReducer *reducer, const Partition *inputs, uint32_t count) {
    for (uint32_t i = 1; i < count; i++)
        assert(inputs[i].store->bucket_count == inputs->store->bucket_count && inputs[i].level == inputs->level);
    return walk(reducer, inputs, count, UINT64_MAX);
}
