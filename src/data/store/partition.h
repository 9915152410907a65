// Rows in the buckets of a store, by the hash of their key.
#pragma once

#include "data/row.h"
#include "data/store/store.h"

// More buckets than this no longer keep their last cache lines in cache while they are filled.
enum { MOST_BUCKETS = 1024 };

typedef struct {
    RowSink sink; // adds rows by their hash
    const RowLayout *layout;
    Store *store;
    uint32_t level; // how often its rows have been split before, which chooses the seed
    uint64_t rows;  // ever added; consuming does not lower it
    uint64_t bytes; // likewise
} Partition;

// How many buckets to give `bytes` of rows when `sharers` partitions are filled alike.
uint32_t buckets_for(const Context *ctx, double bytes, uint32_t sharers);

bool partition_init(Context *ctx, Partition *partition, const RowLayout *layout, uint32_t buckets, uint32_t level);

// Accepts a zeroed partition.
void partition_free(Partition *partition);

// Adds each row to the bucket given for it, whatever its hash.
bool partition_scatter(Partition *partition, const RowBatch *batch, const uint32_t *buckets);

// The buckets of rows that have the same key columns in `layout`.
void partition_find_buckets(const Partition *partition, const RowLayout *layout, const RowBatch *batch,
                            uint32_t *buckets);

bool partition_push_bucket(const Partition *partition, uint32_t bucket, ReadMode mode, RowSink *sink);
bool partition_push_all(const Partition *partition, ReadMode mode, RowSink *sink);

// Pushes all its rows as batches of `columns`, each of which is found by its id.
bool partition_decode(const Partition *partition, const Schema *columns, ReadMode mode, Sink *sink);
