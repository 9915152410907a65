// What the functions of distance share with the joins that search by them.
#pragma once

#include "base/context.h"
#include "expr/kernels/coordinates.h"

// Each records the error that names the value, and returns false.
bool refuse_latitude(Context *ctx, double latitude);
bool refuse_box(Context *ctx, double box);
