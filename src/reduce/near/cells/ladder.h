// Finds leaves without going down the cuts, where all of those lie on one axis and are evenly spread.
#pragma once

#include "base/memory.h"

// The range of the cuts is divided into slots, each of which knows the first leaf that reaches into it.
typedef struct {
    Buffer lasts;  // the greatest key of each leaf, ascending
    Buffer leaves; // their nodes
    Buffer firsts; // by slot
    uint32_t shift;
    uint32_t steps; // the most cuts in one slot
} Ladder;

void ladder_free(Ladder *ladder);

// In the order of their keys. The last leaf takes all greater ones too.
bool ladder_add(Context *ctx, Ladder *ladder, int64_t last, uint32_t leaf);

// For two leaves or more.
bool ladder_finish(Context *ctx, Ladder *ladder);

void ladder_find(const Ladder *ladder, const int64_t *keys, size_t count, uint32_t *leaves);
