// The counting sort that both indexes are built on.
#pragma once

#include "base/bytes.h"

// Gives each of `count` items its place when they are ordered by their slots, stably. `starts` gets the first place of
// each slot, and then `count`.
void slots_sort(const uint32_t *slots, uint32_t count, uint32_t slot_count, uint32_t *starts, uint32_t *places);

// Moves each value to its place; with NULL, its position.
void slots_move(const uint32_t *values, const uint32_t *places, uint32_t count, uint32_t *moved);
