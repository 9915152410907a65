// Walks partitions of equally many buckets side by side, splitting the buckets that are too big for the cache.
#pragma once

#include "data/store/partition.h"

typedef struct BucketReducer BucketReducer;
struct BucketReducer {
    // The bytes of the bucket's rows that would go into a table.
    uint64_t (*weigh)(const BucketReducer *reducer, const Partition *inputs, uint32_t bucket);
    bool (*reduce)(BucketReducer *reducer, const Partition *inputs, uint32_t bucket);
    uint32_t counted_input; // from 1: the one whose rows are the progress; 0 for all
};

// Empties the inputs.
bool reduce_buckets(BucketReducer *reducer, const Partition *inputs, uint32_t count);

// The weight above which a bucket is split.
uint64_t largest_bucket(const Context *ctx);

// How many rows a table should expect from a bucket.
uint64_t bucket_expected_rows(const Partition *input, uint32_t bucket);
