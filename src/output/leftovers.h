// Clears up after killed runs.
#pragma once

#include "output/draft.h"

// Removes the abandoned drafts of the same output as `draft`. For rank 0.
bool remove_leftovers(const Draft *draft);
