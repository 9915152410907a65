// How a rank's memory budget is shared out. The budget is the same on all ranks, so plans may depend on it.
#pragma once

#include "base/context.h"

static const uint64_t SMALLEST_BUDGET = 16 * MIB;

// The most for one hash table or other working set outside the pages. A stage has only a few.
static inline uint64_t budget_work_bytes(const Context *ctx) {
    return ctx->settings.work_bytes ? ctx->settings.work_bytes : min_u64(ctx->budget / 8, 256 * MIB);
}

// The most for pages; past it they spill.
static inline uint64_t budget_page_bytes(const Context *ctx) {
    return ctx->budget - 2 * min_u64(ctx->budget / 8, 256 * MIB);
}
