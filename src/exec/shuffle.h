// What all stages do: fill partitions through shuffles, and count their rows and time.
#pragma once

#include "exec/producer.h"
#include "reduce/sort/sort.h"

// Charges the time that no stage has yet to `stats`.
void stage_charge(Run *run, StageStats *stats);

// partition_free(), for a Release.
void release_partition(void *partition);

// Both are freed with the run. The first fills in a zeroed one.
bool run_keep_partition(Run *run, Partition *partition, const RowLayout *layout, uint32_t buckets);
Partition *run_partition(Run *run, const RowLayout *layout, uint32_t buckets);

// The buckets for `bytes` of rows over all ranks.
uint32_t run_buckets(const Run *run, double bytes, uint32_t sharers);

// Pushes a rank's rows to a router.
typedef struct {
    bool (*feed)(void *state, RowSink *router);
    void *state;
    uint64_t work;
} Feeder;

// A `feed` whose state is a partition, which it empties.
bool feed_partition(void *partition, RowSink *router);

// Collective. Sends what `feeder` gives along `route` into `target`.
bool stage_shuffle(Run *run, StageStats *stats, const Feeder *feeder, Route route, Partition *target);

// Collective. The same along ROUTE_RANGE.
bool stage_shuffle_ranges(Run *run, StageStats *stats, const Feeder *feeder, RankRanges *ranges, RangeBuckets *target);

// Collective. A shuffle in which `feed` picks each row's ranks itself.
bool stage_exchange(Run *run, StageStats *stats, const RowLayout *layout, bool (*feed)(void *state, Exchange *exchange),
                    void *state, RowSink *receiver);

// Runs `reduce`, counting its time and its rows for the producer's stage.
bool stage_reduce(Producer *producer, bool (*reduce)(Producer *producer, Sink *sink), Sink *sink);
