// Joins in a FROM clause: their conditions, and the columns that they show.
#include "front/bind/bind_state.h"

typedef struct {
    const Place *place;
    Arena *arena;
    const From *from;
    Relation sides[2];
    bool *is_key[2]; // by side and column
    const Expr **equalities;
    uint32_t key_count;
    Scope scope; // of both sides, with the keys first
} JoinBinder;

static bool add_key(JoinBinder *join, const char *name, size_t offset) {
    const ScopeColumn *columns[2];
    for (unsigned side = LEFT; side <= RIGHT; side++) {
        const Scope *scope = &join->sides[side].scope;
        columns[side] = scope_resolve(join->arena, scope, NULL, name);
        if (!columns[side])
            return place_error(join->arena->ctx, join->place->source, offset);
        bool *is_key = &join->is_key[side][columns[side] - scope->columns];
        if (*is_key)
            return fail_in(join->place, offset, "the key '%.200s' is named twice", name);
        *is_key = true;
    }
    const Expr *left = columns[LEFT]->expr;
    const Expr *right = columns[RIGHT]->expr;
    const Expr *equal = expr_binary(join->arena, OP_EQUAL, left, right);
    join->equalities[join->key_count++] = equal;
    ScopeColumn key = {.name = columns[LEFT]->name, .expr = join->from->join.kind == JOIN_RIGHT ? right : left};
    if (equal && join->from->join.kind == JOIN_FULL)
        key.expr = expr_binary(join->arena, OP_COALESCE, left, right);
    return (equal && scope_add(join->arena, &join->scope, &key)) ||
           place_error(join->arena->ctx, join->place->source, offset);
}

static bool is_shown(const ScopeColumn *column) {
    return column && !column->hidden && !column->merged;
}

static bool add_natural_keys(JoinBinder *join) {
    const Scope *left = &join->sides[LEFT].scope;
    const Scope *right = &join->sides[RIGHT].scope;
    for (uint32_t i = 0; i < left->count; i++) {
        const ScopeColumn *column = &left->columns[i];
        const ScopeColumn *partner = NULL;
        const ScopeColumn *back = NULL;
        if (!is_shown(column) || scope_find(right, NULL, column->name, &partner) == NAME_MISSING || !is_shown(partner))
            continue;
        // Of `a` and `A` on the left, only the better match is the key.
        if (scope_find(left, NULL, partner->name, &back) == NAME_FOUND && back != column)
            continue;
        if (!add_key(join, column->name, join->from->offset))
            return false;
    }
    return join->key_count > 0 ||
           fail_in(join->place, join->from->offset,
                   "%s and %s have no column name in common for a NATURAL join; use ON, or CROSS JOIN", left->owner,
                   right->owner);
}

static bool gather_columns(JoinBinder *join) {
    const NameList *using = &join->from->join.using;
    for (unsigned side = LEFT; side <= RIGHT; side++)
        join->is_key[side] = ARENA_NEW(join->arena, bool, join->sides[side].scope.count);
    join->equalities = ARENA_NEW(join->arena, const Expr *, join->sides[RIGHT].scope.count);
    if (!join->is_key[LEFT] || !join->is_key[RIGHT] || !join->equalities)
        return false;
    if (join->from->join.natural && !add_natural_keys(join))
        return false;
    for (uint32_t i = 0; i < using->count; i++)
        if (!add_key(join, using->names[i].text, using->names[i].offset))
            return false;
    for (unsigned side = LEFT; side <= RIGHT; side++) {
        for (uint32_t i = 0; i < join->sides[side].scope.count; i++) {
            ScopeColumn column = join->sides[side].scope.columns[i];
            column.merged |= join->is_key[side][i];
            if (!scope_add(join->arena, &join->scope, &column))
                return false;
        }
    }
    return true;
}

static const Node *join_on(const JoinBinder *join) {
    Binding *binding = join->place->binding;
    const JoinKind kind = join->from->join.kind;
    Block block = {.place = *join->place, .from.scope = join->scope};
    const Clause clause = {.block = &block, .name = "ON", .subqueries = true};
    const Binder binder = clause_binder(&clause);
    const uint32_t pending_before = binding->pending_count;
    const Expr *condition = bind_condition(&binder, join->from->join.on);
    if (!condition)
        return NULL;
    BindStage stage = stage_over(&block, join->sides[LEFT].node);
    const Node *node = NULL;
    if (kind == JOIN_INNER && binding->pending_count > pending_before) {
        stage.node = plan_join(binding->planner, kind, stage.node, join->sides[RIGHT].node, NULL);
        node = stage.node && stage_filter(&stage, condition) ? stage.node : NULL;
    } else {
        stage.right = join->sides[RIGHT].node;
        condition = stage_lower(&stage, condition);
        node = condition ? plan_join(binding->planner, kind, stage.node, stage.right, condition) : NULL;
    }
    memo_free(&stage.computed);
    return node;
}

bool bind_join(const Place *place, const From *from, Relation *joined) {
    JoinBinder join = {.place = place, .arena = place->binding->arena, .from = from, .scope.owner = "the join"};
    // The right side sees the left one only to refuse a lateral reference by name.
    const OuterScope left = {&join.sides[LEFT].scope, NULL, place->outer};
    Place beside = *place;
    beside.outer = &left;
    if (!bind_from(place, from->join.left, &join.sides[LEFT]) ||
        !bind_from(&beside, from->join.right, &join.sides[RIGHT]) || !gather_columns(&join))
        return false;
    joined->scope = join_makes_pairs(from->join.kind) ? join.scope : join.sides[LEFT].scope;
    if (from->join.on)
        joined->node = join_on(&join);
    else
        joined->node =
            plan_join(place->binding->planner, from->join.kind, join.sides[LEFT].node, join.sides[RIGHT].node,
                      join.key_count ? all_terms(join.arena, join.equalities, join.key_count) : NULL);
    return joined->node != NULL;
}
