#include "front/scope/join_columns.h"

// The columns of *, and in `positions` where each is in the whole scope.
static bool shown_columns(Arena *arena, const Scope *scope, Scope *shown, uint32_t **positions) {
    *shown = (Scope){.owner = scope->owner};
    *positions = ARENA_NEW(arena, uint32_t, scope->count);
    for (uint32_t i = 0; *positions && i < scope->count; i++) {
        if (scope->columns[i].hidden || scope->columns[i].merged)
            continue;
        (*positions)[shown->count] = i;
        if (!scope_add(arena, shown, &scope->columns[i]))
            return false;
    }
    return *positions != NULL;
}

bool natural_keys(Arena *arena, const Scope *left, const Scope *right, NaturalKeys *keys) {
    Scope shown[2];
    uint32_t *positions[2];
    *keys = (NaturalKeys){ARENA_NEW(arena, KeyColumns, left->count), 0};
    if (!keys->pairs || !shown_columns(arena, left, &shown[LEFT], &positions[LEFT]) ||
        !shown_columns(arena, right, &shown[RIGHT], &positions[RIGHT]))
        return false;
    for (uint32_t i = 0; i < shown[LEFT].count; i++) {
        const ScopeColumn *column = &shown[LEFT].columns[i];
        const ScopeColumn *partner = NULL;
        const ScopeColumn *back = NULL;
        if (scope_find(&shown[RIGHT], NULL, column->name, &partner) == NAME_MISSING ||
            (scope_find(&shown[LEFT], NULL, partner->name, &back) == NAME_FOUND && back != column))
            continue;
        if (!scope_resolve(arena, &shown[LEFT], NULL, partner->name) ||
            !scope_resolve(arena, &shown[RIGHT], NULL, column->name))
            return false;
        keys->pairs[keys->count++] =
            (KeyColumns){{positions[LEFT][i], positions[RIGHT][partner - shown[RIGHT].columns]}};
    }
    return true;
}

const Expr *merged_key(Arena *arena, JoinKind kind, const Expr *left, const Expr *right) {
    return kind == JOIN_FULL ? expr_binary(arena, OP_COALESCE, left, right) : kind == JOIN_RIGHT ? right : left;
}
