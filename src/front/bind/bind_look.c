// DESCRIBE and SUMMARIZE, which are queries over the columns of another.
#include "front/bind/bind_state.h"
#include "plan/summary.h"

bool bind_look(const Place *place, const Query *query, Relation *result) {
    Planner *planner = place->binding->planner;
    Arena *arena = planner->arena;
    Relation input;
    if (!bind_relation(place, query->inputs[0], &input))
        return false;
    const char **problems = ARENA_NEW(arena, const char *, input.scope.count);
    for (uint32_t i = 0; problems && i < input.scope.count; i++)
        problems[i] = input.scope.columns[i].problem;
    if (!problems || (query->kind == QUERY_SUMMARIZE && !relation_check_readable(arena->ctx, &input)))
        return false;
    const Node *node = query->kind == QUERY_DESCRIBE ? plan_description(planner, &input.node->schema, problems)
                                                     : plan_summary(planner, input.node);
    *result = (Relation){node, {.owner = query->kind == QUERY_DESCRIBE ? "DESCRIBE" : "SUMMARIZE"}};
    for (uint32_t i = 0; node && i < node->schema.count; i++) {
        const Field *field = &node->schema.fields[i];
        if (!scope_add(arena, &result->scope, &(ScopeColumn){.name = field->name, .expr = expr_column(arena, field)}))
            return false;
    }
    return node != NULL;
}
