// Joins in the step of a recursion.
#include "optimize/joins/joins.h"
#include "plan/conjuncts.h"
#include "plan/join_keys.h"

bool join_invariant_side(const Node *join, Side *invariant) {
    *invariant = join->inputs[LEFT]->varies ? RIGHT : LEFT;
    return join->varies && !join->inputs[*invariant]->varies && !join_tracks_matches(join->join.kind, *invariant);
}

const Node *probe_with_new_rows(Planner *planner, const Node *join) {
    Arena *arena = planner->arena;
    JoinKeys equal;
    if (join->join.kind != JOIN_SEMI || !join->varies || join->inputs[LEFT]->varies)
        return join;
    if (!join_keys_find(arena, join, &equal))
        return NULL;
    if (equal.residual || !equal.count)
        return join;
    const char **names = ARENA_NEW(arena, const char *, equal.count);
    if (!names)
        return NULL;
    for (uint32_t i = 0; i < equal.count; i++)
        names[i] = "key";
    const Node *keys =
        plan_distinct(planner, plan_project(planner, join->inputs[RIGHT], equal.exprs[RIGHT], names, equal.count));
    if (!keys)
        return NULL;
    Conjuncts equalities = {0};
    for (uint32_t i = 0; i < equal.count; i++)
        conjuncts_add(arena, &equalities,
                      expr_binary(arena, OP_EQUAL, equal.exprs[LEFT][i], expr_column(arena, &keys->schema.fields[i])));
    const Node *inner = plan_join(planner, JOIN_INNER, join->inputs[LEFT], keys, conjuncts_join(arena, &equalities));
    return failed(arena->ctx) ? NULL : node_with_columns(arena, inner, &join->schema);
}
