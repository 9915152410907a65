// Finds in a join's condition what it says about where partners lie; see reduce/near/nearness.h.
#pragma once

#include "plan/node.h"
#include "reduce/near/nearness.h"

// `residual` is the condition but for its equal keys; it and `nearest` may be NULL. Finding nothing is no failure.
bool nearness_recognise(Arena *arena, const Schema *const columns[2], const Expr *residual, bool has_keys,
                        const Nearest *nearest, Nearness *nearness);

// Whether it has a ball or a band.
static inline bool nearness_narrows(const Nearness *nearness) {
    return nearness->ball.metric != METRIC_NONE || nearness->band_count > 0;
}

// Whether it has a ball, or a band with both edges.
bool nearness_encloses(const Nearness *nearness);
