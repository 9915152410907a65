#include "front/scope/scope.h"

#include "base/names.h"
#include "plan/conjuncts.h"

#include <strings.h>

// Shows the columns of *. Its warning and its errors are for queries that use it: where the lengths tie, every plain
// column stays in view until scope_check_star() refuses them.
static bool show_starred(Context *ctx, const Table *table, uint32_t *starred, ScopeColumn *columns) {
    uint32_t count = 0;
    if (!table_peek_star(ctx, table, starred, &count))
        return false;
    for (uint32_t i = 0; i < table->column_count; i++)
        columns[i].hidden = count > 0 || table->columns[i].role != COLUMN_PLAIN;
    for (uint32_t i = 0; i < count; i++)
        columns[starred[i]].hidden = false;
    return true;
}

bool relation_of_table(Planner *planner, const Table *table, const char *qualifier, Relation *relation) {
    Arena *arena = planner->arena;
    const Node *scan = plan_scan(planner, table);
    ScopeColumn *columns = ARENA_NEW(arena, ScopeColumn, table->column_count);
    uint32_t *starred = ARENA_NEW(arena, uint32_t, table->column_count);
    const Table **tables = ARENA_NEW(arena, const Table *, 1);
    const char *owner = arena_printf(arena, "'%s'", table->reference);
    if (!scan || !columns || !starred || !tables || !owner)
        return false;
    for (uint32_t i = 0; i < table->column_count; i++) {
        const Field *field = &scan->schema.fields[i];
        columns[i] = (ScopeColumn){.qualifier = qualifier,
                                   .name = field->name,
                                   .expr = expr_column(arena, field),
                                   .problem = table->columns[i].problem,
                                   .table = table};
        if (!columns[i].expr)
            return false;
    }
    if (!show_starred(arena->ctx, table, starred, columns))
        return false;
    tables[0] = table;
    *relation = (Relation){scan, {columns, table->column_count, owner, tables, 1, {0}}};
    return true;
}

bool relation_shown_fields(Arena *arena, const Relation *relation, Schema *shown) {
    const Schema *all = &relation->node->schema;
    Field *fields = ARENA_NEW(arena, Field, all->count);
    *shown = (Schema){fields, 0};
    for (uint32_t i = 0; fields && i < relation->scope.count; i++) {
        const ScopeColumn *column = &relation->scope.columns[i];
        if (column->hidden || column->merged || column->problem)
            continue;
        const uint32_t position =
            column->expr->kind == EXPR_COLUMN ? schema_position(all, column->expr->column) : all->count;
        Schema read = {all->fields + position, 1};
        if (position == all->count && !columns_read(arena, &column->expr, 1, all, &read))
            return false;
        for (uint32_t j = 0; j < read.count; j++)
            if (!schema_has(shown, read.fields[j].id))
                fields[shown->count++] = read.fields[j];
    }
    return fields != NULL;
}

bool scope_add(Arena *arena, Scope *scope, const ScopeColumn *column) {
    ScopeColumn *columns = arena_grow(arena, scope->columns, scope->count, sizeof *columns);
    if (!columns || !column->expr || !column->name || !name_index_add(arena, &scope->index, column->name))
        return false;
    columns[scope->count++] = *column;
    scope->columns = columns;
    return true;
}

bool column_is_under(const ScopeColumn *column, const char *qualifier) {
    return qualifier ? column->qualifier && strcasecmp(column->qualifier, qualifier) == 0 : !column->merged;
}

NameMatch scope_find(const Scope *scope, const char *qualifier, const char *name, const ScopeColumn **found) {
    const bool indexed = scope->index.count > 0;
    NameSearch search = {0};
    for (uint32_t i = indexed ? name_index_first(&scope->index, name) : 0; i < scope->count;
         i = indexed ? name_index_next(&scope->index, i) : i + 1)
        if (column_is_under(&scope->columns[i], qualifier))
            name_search_offer(&search, name, scope->columns[i].name, i);
    *found = search.matches ? &scope->columns[search.position] : NULL;
    return name_search_result(&search);
}

static void fill_names(const Scope *scope, const char *qualifier, bool with_hidden, const char **names) {
    for (uint32_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        names[i] = column_is_under(column, qualifier) && (with_hidden || !column->hidden) ? column->name : NULL;
    }
}

Names scope_names(Arena *arena, const Scope *scope, const char *qualifier, bool with_hidden) {
    const char **names = ARENA_NEW(arena, const char *, scope->count);
    if (names)
        fill_names(scope, qualifier, with_hidden, names);
    return (Names){names, scope->count};
}

bool scope_has(const Scope *scope, const char *name) {
    const ScopeColumn *found = NULL;
    return scope_find(scope, NULL, name, &found) != NAME_MISSING;
}

bool scope_has_qualifier(const Scope *scope, const char *qualifier) {
    for (uint32_t i = 0; i < scope->count; i++)
        if (column_is_under(&scope->columns[i], qualifier))
            return true;
    return false;
}

// The first column in a subgroup that is called `name` within it, or that is in a subgroup called `name`.
static const char *nested_namesake(Names all, const char *name) {
    const size_t size = strlen(name);
    for (size_t i = 0; i < all.count; i++) {
        const char *slash = all.names[i] ? strrchr(all.names[i], '/') : NULL;
        if (slash && (strcasecmp(slash + 1, name) == 0 ||
                      (strncasecmp(all.names[i], name, size) == 0 && all.names[i][size] == '/')))
            return all.names[i];
    }
    return NULL;
}

static bool fail_missing(Arena *arena, const Scope *scope, const char *qualifier, const char *name, Names all) {
    const char *nearest = nested_namesake(all, name);
    if (!nearest)
        nearest = name_nearest(name, all.names, all.count);
    if (nearest)
        return fail(arena->ctx, STATUS_USAGE, "no column '%.200s' in %s; did you mean \"%s\"?", name, scope->owner,
                    nearest);
    if (scope->count == 0)
        return fail(arena->ctx, STATUS_USAGE, "no column '%.200s' in %s", name, scope->owner);
    const Names shown = scope_names(arena, scope, qualifier, false);
    return shown.names && fail(arena->ctx, STATUS_USAGE, "no column '%.200s' in %s, which has: %s", name, scope->owner,
                               name_list(shown.names, shown.count).text);
}

static bool fail_ambiguous(Arena *arena, const Scope *scope, const char *name, const char **names) {
    for (uint32_t i = 0; i < scope->count; i++) {
        const char *qualifier = scope->columns[i].qualifier;
        if (names[i] && strcasecmp(names[i], name) != 0)
            names[i] = NULL;
        if (names[i] && qualifier)
            names[i] = arena_printf(arena, "%s.%s", qualifier, names[i]);
    }
    return fail(arena->ctx, STATUS_USAGE, "column '%.200s' is ambiguous in %s: it could be any of %s", name,
                scope->owner, name_list(names, scope->count).text);
}

const ScopeColumn *scope_resolve(Arena *arena, const Scope *scope, const char *qualifier, const char *name) {
    const ScopeColumn *found = NULL;
    const NameMatch match = scope_find(scope, qualifier, name, &found);
    if (match == NAME_FOUND)
        return found && column_check_readable(arena->ctx, found) ? found : NULL;
    const char **names = ARENA_NEW(arena, const char *, scope->count);
    if (!names)
        return NULL;
    fill_names(scope, qualifier, true, names);
    if (match == NAME_MISSING)
        (void)fail_missing(arena, scope, qualifier, name, (Names){names, scope->count});
    else
        (void)fail_ambiguous(arena, scope, name, names);
    return NULL;
}

bool scope_check_qualifier(Arena *arena, const Scope *scope, const char *qualifier) {
    if (scope_has_qualifier(scope, qualifier))
        return true;
    const char **names = ARENA_NEW(arena, const char *, scope->count);
    if (!names)
        return false;
    for (uint32_t i = 0; i < scope->count; i++)
        if (i == 0 || scope->columns[i].qualifier != scope->columns[i - 1].qualifier)
            names[i] = scope->columns[i].qualifier;
    const char *nearest = name_nearest(qualifier, names, scope->count);
    const NamesText known = name_list(names, scope->count);
    if (nearest)
        return fail(arena->ctx, STATUS_USAGE, "no table '%.200s' here; did you mean %s?", qualifier, nearest);
    return fail(arena->ctx, STATUS_USAGE, "no table '%.200s' here; %s%s", qualifier,
                *known.text ? "there are: " : "name one in FROM with AS", known.text);
}

bool column_check_readable(Context *ctx, const ScopeColumn *column) {
    return !column->problem || fail(ctx, STATUS_FAILED, "%s", column->problem);
}

bool scope_check_star(Arena *arena, const Scope *scope) {
    for (uint32_t i = 0; i < scope->table_count; i++) {
        uint32_t *starred = ARENA_NEW(arena, uint32_t, scope->tables[i]->column_count);
        uint32_t count = 0;
        if (!starred || !table_star(arena->ctx, scope->tables[i], starred, &count))
            return false;
    }
    for (uint32_t i = 0; i < scope->count; i++)
        if (!scope->columns[i].hidden && !column_check_readable(arena->ctx, &scope->columns[i]))
            return false;
    return true;
}
