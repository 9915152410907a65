// The file that --stats names. Only rank 0 touches it.
#pragma once

#include "exec/stats.h"
#include "output/output.h"

// Collective. Refuses, before any work, a path that cannot be written or whose contents would be lost.
bool stats_file_check(Arena *arena, const char *path, const OutputOptions *output);

// Collective.
bool stats_file_write(Arena *arena, const char *path, const OutputOptions *output, const Stats *stats);
