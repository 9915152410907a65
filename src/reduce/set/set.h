// The set operations of one rank. A whole row is its key, and each distinct row has a counter.
#pragma once

#include "data/store/partition.h"
#include "reduce/kinds.h"

// Reduces one partition for each input, all of one layout, and empties them. Batches have the layout's columns, and
// for SET_PROVENANCE a last one that lists the inputs. Not for SET_UNION_ALL, which needs no reducer.
bool reduce_sets(SetOperation operation, const Partition *inputs, uint32_t count, Sink *sink);
