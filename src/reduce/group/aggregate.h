// The reduce side of an aggregation, on one rank.
#pragma once

#include "data/store/partition.h"
#include "reduce/group/groups.h"

// Reduces the raw rows and the partial states, which have equally many buckets, and empties them. Batches have the
// keys and then the results. Without keys it gives one row, from one bucket.
bool reduce_groups(const Aggregation *aggregation, const Partition *raw, const Partition *partial, Sink *sink);
