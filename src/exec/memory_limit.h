// Settles a run's memory budget.
#pragma once

#include "base/context.h"

// Collective. Sets ctx->budget to `wanted`, or for 0 to a safe share of what the ranks of the tightest node may use.
bool settle_budget(Context *ctx, uint64_t wanted);
