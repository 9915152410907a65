// One rank's part of a sort: rows are scattered into buckets by ranges of their keys, so no merge is needed.
#pragma once

#include "data/store/partition.h"
#include "reduce/sort/splitters.h"

// Its sink fills `partition`, which its owner makes with `count` buckets.
typedef struct {
    RowSink sink;
    Partition *partition;
    uint32_t count; // of buckets
    Splitters splitters;
    uint32_t *bucket_of_place; // for each place among the splitters; never descends
    bool *one_key;             // for each bucket: all its rows have the same key
} RangeBuckets;

// For about `bytes` of rows that are like `sample`.
bool range_buckets_init(Arena *arena, RangeBuckets *buckets, const SortOrder *order, SortedKeys sample, uint64_t bytes);

// The same, to split one bucket of several partitions alike, from a sample of it. Each has its own order.
bool range_buckets_plan(Arena *arena, RangeBuckets *parts, const SortOrder *orders, const Partition *inputs,
                        uint32_t count, uint32_t bucket);

// Pushes the rows in order, and empties the buckets.
bool reduce_sort(const RangeBuckets *buckets, RowSink *sink);
