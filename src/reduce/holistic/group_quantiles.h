// The reduce side of quantiles, for the groups that lie wholly on this rank.
#pragma once

#include "data/store/partition.h"
#include "reduce/holistic/selection.h"

// The partitions have equally many buckets, and are emptied. Batches have the keys and then the results.
bool reduce_quantiles(const Selection *selection, const Partition *singles, const Partition *runs, Sink *sink);
