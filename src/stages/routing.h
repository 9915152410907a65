// The one place where routes are chosen, and where it is worked out how rows lie afterwards.
//
// Lowering calls these with estimates. A run calls them again with what it has counted, since the plan's routes may
// have become slow or, after an earlier stage changed its own, wrong. All ranks pass the same numbers.
#pragma once

#include "stages/stage.h"

// `inputs` has an entry for each of the map's inputs, or one for the stage that it reads.
bool map_properties(Arena *arena, const Map *map, const Properties *inputs, Properties *properties);

// The route by which rows that lie as `has` says meet the input's need, short of a broadcast.
Route route_input(const StageInput *input, const Distribution *has);

bool route_stage(Arena *arena, const Stage *stage, const Properties *inputs, uint32_t ranks, Routing *routing);

// For a join whose first side has been sent and counted. Sets `changed` if that side should now be broadcast.
bool reroute_join(Arena *arena, const Stage *join, const Properties *inputs, Estimate counted, Routing *routing,
                  bool *changed);

// Whether an input needs only its groups together, and a proven order has them so.
bool groups_are_clustered(const StageInput *input, const Clustering *has);

// For a join whose one side stays in the ranges of its proven order, to which the other is sent.
void route_join_by_order(const Stage *join, const Properties *inputs, Side staying, Routing *routing);
