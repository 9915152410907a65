// The functions that only count rows.
#pragma once

#include "reduce/window/function.h"

// Fills `results` with an int64 or a float64 for each of the rows.
void window_rank(WindowState *state, Span rows, void *results);
