// Groupings of a grid by a key that keeps each of its values for one period, as the month does.
#pragma once

#include "exec/producer.h"

// Whether the rows of an open input come in laps.
bool comes_in_laps(const Producer *input);

// Collective. Moves the borders of the slices under an aggregate to where one of its keys changes for good, and gives
// that key. Or changes nothing, and gives the number of keys.
bool cut_slices_at_periods(Producer *aggregate, uint32_t *key);
