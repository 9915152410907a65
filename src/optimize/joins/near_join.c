#include "optimize/joins/near_join.h"

#include "optimize/estimate/estimate.h"
#include "optimize/joins/joins.h"
#include "plan/join_keys.h"
#include "plan/near/recognise.h"

// One row is tested against all others faster than they are placed. A recursion keeps the table of a fixed side.
static bool bands_pay(Arena *arena, const Node *join, const Nearness *nearness, bool has_keys) {
    Side invariant = LEFT;
    if (has_keys ? !nearness_encloses(nearness) || join_invariant_side(join, &invariant) : !nearness->band_count)
        return false;
    return estimate_plan(arena, join->inputs[LEFT]).most_rows > 1 &&
           estimate_plan(arena, join->inputs[RIGHT]).most_rows > 1;
}

bool join_nearness(Arena *arena, const Node *join, const Nearness **nearness) {
    const Schema *const columns[] = {&join->inputs[LEFT]->schema, &join->inputs[RIGHT]->schema};
    JoinKeys keys;
    Nearness found;
    *nearness = NULL;
    if (!join_keys_find(arena, join, &keys) ||
        !nearness_recognise(arena, columns, keys.residual, keys.count > 0, join->join.nearest, &found))
        return false;
    if (join->join.nearest || found.ball.metric != METRIC_NONE || bands_pay(arena, join, &found, keys.count > 0))
        *nearness = arena_copy(arena, &found, sizeof found);
    return !failed(arena->ctx);
}
