// Picks items out of a batch by a mark for each.
//
// The plain loop, `kept[count] = value; count += mark`, makes each store's address depend on the load before it. Where
// loads may not pass stores, as in most virtual machines, rows then go one at a time, and so do their cache misses.
// So hot loops only write marks, at fixed places, and these functions do the picking.
#pragma once

#include "base/bytes.h"

typedef enum { MARK_ZERO, MARK_NONZERO } Mark;

// Copies the `values` whose marks are as `wanted`, or with NULL their positions, and returns how many. `kept` needs
// room for `count`, all of which may be written, and may be `values` or `marks` itself.
uint32_t pick_marked(const uint32_t *marks, Mark wanted, const uint32_t *values, uint32_t count, uint32_t *kept);

// The best form of pick_marked() for this processor whose vectors have at most so many bits.
typedef uint32_t (*Picker)(const uint32_t *marks, Mark wanted, const uint32_t *values, uint32_t count, uint32_t *kept);
Picker picker_for(uint32_t most_bits);
