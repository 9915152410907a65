// Finds and describes the pieces of a table. Each file is opened once, by one rank.
#pragma once

#include "io/input/piece.h"

// Collective. Fills `survey` alike on all ranks, with at least one piece.
bool survey_reference(Arena *arena, const char *reference, Survey *survey);
