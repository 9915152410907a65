// UNION, INTERSECT and EXCEPT. The parser has made a chain of one operator into one query of many inputs.
#include "front/bind/bind_state.h"

enum { LIMIT_COMPUTED_ROWS = 4096 }; // of a VALUES whose rows are each a query

static SetOperation operation_of(const Query *query) {
    if (query->kind == QUERY_UNION)
        return query->all ? SET_UNION_ALL : SET_UNION;
    if (query->kind == QUERY_INTERSECT)
        return query->all ? SET_INTERSECT_ALL : SET_INTERSECT;
    return query->all ? SET_EXCEPT_ALL : SET_EXCEPT;
}

// Takes an input's columns into `united`, whose expressions stand only for their types.
static bool meet_input(const Place *place, const Query *input, const char *noun, const Scope *scope,
                       ScopeColumn *united, uint32_t count) {
    if (scope->count != count)
        return fail_in(place, input->offset,
                       "the queries of a set operation must have as many columns: the first has %u, and this has %u",
                       count, scope->count);
    for (uint32_t i = 0; i < count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        Type type;
        if (!united[i].problem)
            united[i].problem = column->problem;
        if (united[i].expr->type.kind == TYPE_NULL)
            united[i].expr = column->expr;
        else if (column->expr->type.kind != TYPE_NULL && !type_unite(united[i].expr->type, column->expr->type, &type))
            return fail_in(place, input->offset,
                           "cannot compare column %u of this %s, \"%s\" (%s), with \"%s\" (%s) before it: %s", i + 1,
                           noun, column->name, type_name(column->expr->type).text, united[i].name,
                           type_name(united[i].expr->type).text,
                           types_remedy(place->binding->arena, united[i].expr->type, column->expr->type));
    }
    return true;
}

// Gives each bare NULL the type that the other inputs have in its place.
static const Node *with_typed_nulls(Planner *planner, const Relation *input, const ScopeColumn *united) {
    const uint32_t count = input->scope.count;
    const Expr **exprs = ARENA_NEW(planner->arena, const Expr *, count);
    const char **names = ARENA_NEW(planner->arena, const char *, count);
    if (!exprs || !names)
        return NULL;
    bool changed = false;
    for (uint32_t i = 0; i < count; i++) {
        const ScopeColumn *column = &input->scope.columns[i];
        const bool untyped = column->expr->type.kind == TYPE_NULL;
        exprs[i] = untyped ? expr_null(planner->arena, united[i].expr->type) : column->expr;
        names[i] = column->name;
        changed |= untyped;
    }
    return changed ? plan_project(planner, input->node, exprs, names, count) : input->node;
}

bool set_result(Arena *arena, const Node *node, const ScopeColumn *united, Relation *result) {
    *result = (Relation){node, {.owner = "the result of the set operation"}};
    for (uint32_t i = 0; node && i < node->schema.count; i++) {
        ScopeColumn column = united[i];
        if (column.expr->type.kind != TYPE_NULL)
            column.expr = expr_column(arena, &node->schema.fields[i]);
        if (!scope_add(arena, &result->scope, &column))
            return false;
    }
    return node != NULL;
}

// Binds the other inputs, and gives each the columns of all, in the order in which they first appear.
static bool align_by_name(const Place *place, const Query *query, Relation *inputs) {
    Arena *arena = place->binding->arena;
    const Expr *absent = expr_null(arena, scalar_type(TYPE_NULL));
    const ScopeColumn *found = NULL;
    Scope all = {0};
    for (uint32_t i = 0; i < query->input_count; i++) {
        if (i > 0 && !bind_relation(place, query->inputs[i], &inputs[i]))
            return false;
        for (const char *const *name = inputs[i].scope.index.names;
             name < inputs[i].scope.index.names + inputs[i].scope.count; name++)
            if (!scope_has(&all, *name) && !scope_add(arena, &all, &(ScopeColumn){.name = *name, .expr = absent}))
                return false;
        if (all.count > LIMIT_COLUMNS)
            return fail_in(place, query->offset, "the result is past the limit of %d columns", LIMIT_COLUMNS);
    }
    for (uint32_t i = 0; i < query->input_count; i++) {
        Scope aligned = {0};
        const Expr **exprs = ARENA_NEW(arena, const Expr *, all.count);
        uint32_t matched = 0;
        for (uint32_t j = 0; exprs && j < all.count; j++) {
            const bool has_it = scope_find(&inputs[i].scope, NULL, all.columns[j].name, &found) != NAME_MISSING;
            ScopeColumn column = has_it ? *found : all.columns[j];
            column.name = all.columns[j].name;
            exprs[j] = column.expr;
            matched += has_it;
            if (!scope_add(arena, &aligned, &column))
                return false;
        }
        if (exprs && matched < inputs[i].scope.count)
            return fail_in(place, query->inputs[i]->offset,
                           "UNION BY NAME cannot match columns whose names differ only in letter case");
        if (!exprs || !relation_project(place->binding->planner, inputs[i].node, &aligned, exprs, &inputs[i]))
            return false;
    }
    return true;
}

bool bind_set_operation(const Place *place, const Query *query, Relation *result) {
    if (values_are_long_and_constant(query))
        return bind_values_of_constants(place, query, result);
    if (query->is_values && query->input_count > LIMIT_COMPUTED_ROWS)
        return fail_in(place, query->offset,
                       "VALUES is past the limit of %d rows, which holds unless all its values are constants",
                       LIMIT_COMPUTED_ROWS);
    Arena *arena = place->binding->arena;
    Planner *planner = place->binding->planner;
    const SetOperation operation = operation_of(query);
    Relation *inputs = ARENA_NEW(arena, Relation, query->input_count);
    const Node **nodes = ARENA_NEW(arena, const Node *, query->input_count);
    if (!inputs || !nodes || !bind_relation(place, query->inputs[0], &inputs[0]))
        return false;
    Recursion *recursion = place->binding->recursion;
    const bool may_recur = recursion && recursion->query == query && query->kind == QUERY_UNION && !query->by_name;
    *result = (Relation){0};
    if (may_recur && (!bind_recursion(place, recursion, inputs, result) || result->node))
        return !failed(arena->ctx);
    if (query->by_name && !align_by_name(place, query, inputs))
        return false;
    const uint32_t count = inputs[0].scope.count;
    ScopeColumn *united = arena_copy(arena, inputs[0].scope.columns, count * sizeof *united);
    if (!united)
        return false;
    for (uint32_t i = 1; i < query->input_count; i++)
        if ((!may_recur && !query->by_name && !bind_relation(place, query->inputs[i], &inputs[i])) ||
            !meet_input(place, query->inputs[i], query->is_values ? "row" : "query", &inputs[i].scope, united, count))
            return false;
    for (uint32_t i = 0; i < query->input_count; i++)
        nodes[i] = with_typed_nulls(planner, &inputs[i], united);
    return set_result(arena, plan_set(planner, operation, nodes, query->input_count), united, result) &&
           (operation == SET_UNION_ALL || relation_check_readable(arena->ctx, result));
}
