// Categories whose labels have an order of their own, as in pandas and AnnData.
#pragma once

#include "formats/hdf5/describe/parts.h"

// Gives a part of categories the order in which its `count` labels are stored.
void part_order_by_labels(Description *description, Part *part, uint64_t count);
