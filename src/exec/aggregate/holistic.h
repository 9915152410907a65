// The aggregations that need all the values of each group. The plan gives each such stage one kind of them.
#pragma once

#include "exec/producer.h"

// Each is as open_aggregate(). The first is for any number of quantiles of one column, which has ordinals.
bool open_quantiles(Producer *producer);
bool open_string_agg(Producer *producer);
