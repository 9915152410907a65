// The words of --explain for a join by nearness.
#pragma once

#include "base/memory.h"
#include "reduce/near/nearness.h"

// Adds a line for its choice of partners, its ball and each band. A failure is left in the context.
void explain_nearness(Arena *arena, const Nearness *nearness, Buffer *text);
