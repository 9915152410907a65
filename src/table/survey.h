// Finds and describes the pieces of a table. Each file is opened once, by one rank.
#pragma once

#include "table/files/reference.h"
#include "table/piece.h"

// Collective. Only rank 0 lists folders, so that all ranks see the same files.
bool share_locations(Arena *arena, const char *reference, Locations *locations);

// Collective. Fills `survey` alike on all ranks, with at least one piece. Their formats have yet to settle them.
bool survey_reference(Arena *arena, const char *reference, const ReadOptions *options, Survey *survey);
