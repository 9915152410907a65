// What plans and binders need to know about aggregate functions.
#pragma once

#include "data/type.h"
#include "reduce/kinds.h"

// "sum", "count", ...
const char *aggregate_name(AggregateFunction function);

// False when the function does not take an argument of this type.
bool aggregate_result_type(AggregateFunction function, Type argument, Type *result);
