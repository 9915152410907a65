// WITH RECURSIVE. Of the queries that UNION joins, those that read the WITH query itself are its step, and the others
// its base. The step's types depend on those that it reads, so it is bound again until they stop widening.
#include "front/bind/bind_state.h"

static bool show_columns(Arena *arena, const Expr *const *bare_nulls, Relation *relation) {
    for (uint32_t i = 0; relation->node && i < relation->node->schema.count; i++) {
        const Field *field = &relation->node->schema.fields[i];
        const ScopeColumn column = {.name = field->name,
                                    .expr = bare_nulls[i] ? bare_nulls[i] : expr_column(arena, field)};
        if (!scope_add(arena, &relation->scope, &column))
            return false;
    }
    return !failed(arena->ctx);
}

bool bind_self_reference(const Place *place, const From *from, Recursion *recursion, Relation *relation) {
    if (!recursion->shape.fields)
        return fail_in(place, from->offset,
                       "'%.200s' can use itself only after a first query that does not: "
                       "write WITH RECURSIVE %.200s AS (first query UNION query that uses it), "
                       "and do not mix UNION with UNION ALL after the first use",
                       from->name, from->name);
    if (++recursion->uses > 1)
        return fail_in(place, from->offset,
                       "a query that uses '%.200s' twice in its own definition is not supported; "
                       "join it with the table that it starts from",
                       from->name);
    Binding *binding = place->binding;
    binding->self_references++;
    *relation = (Relation){plan_new_rows(binding->planner, &recursion->shape),
                           {.owner = arena_printf(binding->arena, "'%s'", from->name)}};
    return show_columns(binding->arena, recursion->bare_nulls, relation) &&
           (recursion->columns->count == 0 || relation_rename(place, relation, NULL, recursion->columns));
}

typedef struct {
    const Place *place;
    const Query *query;
    Relation *inputs;
    bool *is_step;
    Field *fields;
    const Expr **bare_nulls;
    bool widened;
} Parts;

static bool widen_to_hold(Parts *parts, uint32_t input) {
    const Relation *relation = &parts->inputs[input];
    for (uint32_t i = 0; i < relation->scope.count; i++) {
        const Field *other = &relation->node->schema.fields[i];
        const Field before = parts->fields[i];
        Field *field = &parts->fields[i];
        field->nullable |= other->nullable;
        if (relation->scope.columns[i].expr->type.kind != TYPE_NULL) {
            if (!type_unite(parts->bare_nulls[i] ? other->type : before.type, other->type, &field->type))
                return fail_in(parts->place, parts->query->inputs[input]->offset,
                               "column %u of this query is %s, but \"%s\" before it is %s; cast one of them", i + 1,
                               type_name(other->type).text, field->name, type_name(before.type).text);
            parts->widened |= parts->bare_nulls[i] != NULL;
            parts->bare_nulls[i] = NULL;
        }
        parts->widened |= field->nullable != before.nullable || !type_equal(field->type, before.type);
    }
    return true;
}

static bool bind_later_part(Parts *parts, Recursion *recursion, uint32_t input) {
    Binding *binding = parts->place->binding;
    const Query *query = parts->query->inputs[input];
    const uint64_t before = binding->self_references;
    recursion->uses = 0;
    if (!bind_relation(parts->place, query, &parts->inputs[input]))
        return false;
    parts->is_step[input] = recursion->uses > 0;
    binding->self_references -= recursion->uses;
    if (parts->is_step[input] && binding->self_references != before)
        return fail_in(parts->place, query->offset, "a recursive query inside another that it uses is not supported");
    if (parts->inputs[input].scope.count != recursion->shape.count)
        return fail_in(parts->place, query->offset,
                       "the queries of a recursion must have as many columns: the first has %u, and this has %u",
                       recursion->shape.count, parts->inputs[input].scope.count);
    return true;
}

static bool bind_later_parts(Parts *parts, Recursion *recursion, bool *recursive) {
    Binding *binding = parts->place->binding;
    for (bool again = false;; again = true) {
        bool going = true;
        binding->repeating += again;
        for (uint32_t i = 1; going && i < parts->query->input_count; i++) {
            going = bind_later_part(parts, recursion, i);
            *recursive |= parts->is_step[i];
        }
        binding->repeating -= again;
        parts->widened = false;
        for (uint32_t i = 1; going && *recursive && i < parts->query->input_count; i++)
            going = widen_to_hold(parts, i);
        if (!going || !parts->widened)
            return going;
    }
}

static const Node *concatenate(const Parts *parts, const Schema *shape, bool steps) {
    Planner *planner = parts->place->binding->planner;
    const Node **nodes = ARENA_NEW(planner->arena, const Node *, parts->query->input_count);
    const Expr **exprs = ARENA_NEW(planner->arena, const Expr *, shape->count);
    uint32_t count = 0;
    for (uint32_t i = 0; nodes && exprs && i < parts->query->input_count; i++) {
        const Relation *input = &parts->inputs[i];
        if (parts->is_step[i] != steps || !relation_check_readable(planner->arena->ctx, input))
            continue;
        for (uint32_t column = 0; column < shape->count; column++)
            exprs[column] = expr_convert(planner->arena, input->scope.columns[column].expr, shape->fields[column].type,
                                         CONVERT_EXACT);
        nodes[count++] = plan_project(planner, input->node, exprs, parts->inputs[0].scope.index.names, shape->count);
    }
    if (failed(planner->arena->ctx) || count == 0)
        return NULL;
    return count == 1 ? nodes[0] : plan_set(planner, SET_UNION_ALL, nodes, count);
}

bool bind_recursion(const Place *place, Recursion *recursion, Relation *inputs, Relation *result) {
    Planner *planner = place->binding->planner;
    Arena *arena = planner->arena;
    const Query *query = recursion->query;
    const uint32_t count = inputs[0].scope.count;
    Parts parts = {place,
                   query,
                   inputs,
                   ARENA_NEW(arena, bool, query->input_count),
                   arena_copy(arena, inputs[0].node->schema.fields, count * sizeof(Field)),
                   ARENA_NEW(arena, const Expr *, count),
                   false};
    if (!parts.is_step || !parts.fields || !parts.bare_nulls)
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const Expr *first = inputs[0].scope.columns[i].expr;
        parts.bare_nulls[i] = first->type.kind == TYPE_NULL ? first : NULL;
        parts.fields[i].origin = NULL;
    }
    recursion->shape = (Schema){parts.fields, count};
    recursion->bare_nulls = parts.bare_nulls;
    bool recursive = false;
    const bool bound = bind_later_parts(&parts, recursion, &recursive);
    const Schema shape = recursion->shape;
    recursion->shape = (Schema){0};
    if (!bound || !recursive)
        return bound;
    if (query->order_count || query->limit || query->skip)
        return fail_in(
            place, query->offset,
            "ORDER BY, LIMIT and OFFSET in a recursive query are not supported; put them in the query that uses it");
    *result = (Relation){plan_recursion(planner, &shape, concatenate(&parts, &shape, false),
                                        concatenate(&parts, &shape, true), query->all),
                         {.owner = "the recursion"}};
    return result->node && show_columns(arena, parts.bare_nulls, result);
}
