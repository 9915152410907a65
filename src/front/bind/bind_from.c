// The tables of a FROM clause, and their aliases.
#include "front/bind/bind_state.h"

// Messages and plans take a column's name from its expression.
static void rename_column(Arena *arena, ScopeColumn *column, const char *name) {
    column->name = name;
    if (column->expr->kind == EXPR_COLUMN)
        column->expr =
            expr_column(arena, &(Field){.id = column->expr->column, .name = name, .type = column->expr->type});
}

bool relation_rename(const Place *place, Relation *relation, const char *qualifier, const NameList *names) {
    const Scope *old = &relation->scope;
    Scope scope = {.owner = old->owner};
    uint32_t renamed = 0;
    for (uint32_t i = 0; i < old->count; i++) {
        ScopeColumn column = old->columns[i];
        column.qualifier = qualifier;
        if (column.merged)
            continue;
        if (!column.hidden && renamed < names->count)
            rename_column(place->binding->arena, &column, names->names[renamed++].text);
        if (!scope_add(place->binding->arena, &scope, &column))
            return false;
    }
    if (renamed < names->count)
        return fail_in(place, names->names[renamed].offset, "%u names are given, but %s has only %u column%s",
                       names->count, scope.owner, renamed, renamed == 1 ? "" : "s");
    relation->scope = scope;
    return true;
}

static bool bind_unnamed(const Place *place, const From *from, Relation *relation) {
    switch (from->kind) {
    case FROM_JOIN: return bind_join(place, from, relation);
    case FROM_SERIES: return bind_series_table(place, from, relation);
    case FROM_QUERY: return bind_relation(place, from->query, relation);
    default: return bind_named_table(place, from, relation);
    }
}

static const char *qualifier_of(const From *from) {
    if (from->alias.text)
        return from->alias.text;
    if (from->kind == FROM_SERIES || from->kind == FROM_CALL)
        return from->kind == FROM_SERIES ? from->series.call->name : TABLE_FUNCTION_NAMES[from->call.function];
    return from->kind == FROM_NAME ? from->name : NULL;
}

bool bind_from(const Place *place, const From *from, Relation *relation) {
    const bool keeps_names = from->kind == FROM_JOIN && !from->alias.text;
    bool ok = binding_enter(place->binding, 2);
    if (ok) {
        ok = bind_unnamed(place, from, relation) && binding_spend(place->binding, relation->scope.count) &&
             (keeps_names || relation_rename(place, relation, qualifier_of(from), &from->columns));
        binding_leave(place->binding, 2);
    }
    if (!ok)
        (void)place_error(place_context(place), place->source, from->offset);
    return ok;
}
