// Floats of seconds are decoded to nanoseconds, which reach only from 1677 to 2262. A type must be known before the
// rows are read, so the ends of such a column, where times in order have their extremes, are looked at beforehand.
#pragma once

#include "formats/hdf5/describe/description.h"

// Sets `is_far` in the codings that need it. What cannot be read is left for a query that needs it to report.
void find_far_times(const Description *description);
