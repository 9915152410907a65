// A plan in words, stage by stage.
#pragma once

#include "stages/stage.h"

// What one stage really did, on all ranks and in all iterations.
typedef struct {
    Route route; // the last that moved any of its inputs
    uint64_t rows;
    uint64_t rows_shuffled;
    uint64_t bytes_shuffled;
    uint64_t rows_copied, pairs_tried; // of a join by nearness
    double seconds;                    // on its slowest rank
} StageOutcome;

// Appends the plan to `text`. `outcomes` has an entry for each stage, or is NULL for a plan that has not run.
bool stages_explain(Arena *arena, const StagePlan *plan, const StageOutcome *outcomes, Buffer *text);
