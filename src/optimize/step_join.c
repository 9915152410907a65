// Joins in the step of a recursion.
#include "optimize/rewrite.h"
#include "optimize/strategy.h"
#include "plan/conjuncts.h"

const Node *probe_with_new_rows(Planner *planner, const Node *join) {
    Arena *arena = planner->arena;
    JoinStrategy strategy = {0};
    if (join->join.kind != JOIN_SEMI || !join->varies || join->inputs[LEFT]->varies)
        return join;
    if (!join_split_condition(arena, join, &strategy))
        return NULL;
    if (strategy.residual || !strategy.key_count)
        return join;
    const char **names = ARENA_NEW(arena, const char *, strategy.key_count);
    if (!names)
        return NULL;
    for (uint32_t i = 0; i < strategy.key_count; i++)
        names[i] = "key";
    const Node *keys = plan_distinct(
        planner, plan_project(planner, join->inputs[RIGHT], strategy.keys[RIGHT], names, strategy.key_count));
    if (!keys)
        return NULL;
    Conjuncts equalities = {0};
    for (uint32_t i = 0; i < strategy.key_count; i++)
        conjuncts_add(
            arena, &equalities,
            expr_binary(arena, OP_EQUAL, strategy.keys[LEFT][i], expr_column(arena, &keys->schema.fields[i])));
    const Node *inner = plan_join(planner, JOIN_INNER, join->inputs[LEFT], keys, conjuncts_join(arena, &equalities));
    return failed(arena->ctx) ? NULL : node_with_columns(arena, inner, &join->schema);
}
