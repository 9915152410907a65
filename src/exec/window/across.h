// What the ranks of a window tell each other, in this order. All of these are collective.
#pragma once

#include "exec/producer.h"
#include "reduce/window/function.h"

// Numbers the rows through all ranks, and finds the groups that lie across their borders. `starts` gets the number of
// each rank's first row, and then that of all rows.
bool window_find_borders(Arena *arena, Levels *levels, uint64_t *starts);

// Finds the dense rank of the row before the rank's first.
bool window_find_dense_rank(Levels *levels, WindowState *state, const uint64_t *starts);

// Narrows the zones of edges in RANGE to the rows that they can be.
bool window_find_ranges(WindowState *state);

// Sums up the pieces of all ranks' lumps, and gives each stretch its own.
bool window_share_lumps(Arena *arena, WindowState *state);

// Fills the halo with those of the rows `wanted` that other ranks have. The spans may overlap, and are reordered.
bool window_fetch_halo(Producer *producer, Track *track, Span *wanted, size_t count);

// Gives `all`, which has the same columns, the rows of every rank's `mine` in the order of the ranks.
bool piles_gather(Arena *arena, const Pile *mine, Pile *all);
