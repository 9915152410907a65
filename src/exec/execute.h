// Runs a plan of stages.
#pragma once

#include "exec/stats.h"
#include "output/output.h"
#include "stages/stage.h"

// Collective. Ends in agreement. With no `output`, the rows are counted and dropped.
bool execute(Arena *arena, const StagePlan *plan, const OutputOptions *output, Stats *stats);
