// What plans and binders need to know about aggregate functions.
#pragma once

#include "reduce/kinds.h"
#include "types/type.h"

// "sum", "count", ...
const char *aggregate_name(AggregateFunction function);

// False when the function does not take an argument of this type.
bool aggregate_result_type(AggregateFunction function, Type argument, Type *result);

bool aggregate_find(const char *name, AggregateFunction *function);

// Of the aggregates' names and `other`, the nearest to `name`.
const char *aggregate_or_nearer(const char *name, const char *other);
