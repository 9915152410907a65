#include "sql/scope.h"

#include "base/names.h"

#include <strings.h>

// Shows the columns of *. Its warning and its errors are for queries that use it, so they go to a context that nobody
// hears; where the lengths tie, every plain column stays in view until scope_check_star() refuses them.
static void show_starred(const Table *table, uint32_t *starred, ScopeColumn *columns) {
    Context unheard;
    context_init(&unheard);
    uint32_t count = 0;
    const bool decided = table_star(&unheard, table, starred, &count);
    context_free(&unheard);
    for (uint32_t i = 0; i < table->column_count; i++)
        columns[i].hidden = decided || table->columns[i].role != COLUMN_PLAIN;
    for (uint32_t i = 0; decided && i < count; i++)
        columns[starred[i]].hidden = false;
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
        columns[i] = (ScopeColumn){qualifier, field->name, expr_column(arena, field), table->columns[i].problem, false};
        if (!columns[i].expr)
            return false;
    }
    show_starred(table, starred, columns);
    tables[0] = table;
    *relation = (Relation){scan, {columns, table->column_count, owner, tables, 1}};
    return true;
}

static bool is_under(const ScopeColumn *column, const char *qualifier) {
    return !qualifier || (column->qualifier && strcasecmp(column->qualifier, qualifier) == 0);
}

static void fill_names(const Scope *scope, const char *qualifier, bool with_hidden, const char **names) {
    for (uint32_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &scope->columns[i];
        names[i] = is_under(column, qualifier) && (with_hidden || !column->hidden) ? column->name : NULL;
    }
}

Names scope_names(Arena *arena, const Scope *scope, const char *qualifier, bool with_hidden) {
    const char **names = ARENA_NEW(arena, const char *, scope->count);
    if (names)
        fill_names(scope, qualifier, with_hidden, names);
    return (Names){names, scope->count};
}

bool scope_has(const Scope *scope, const char *name) {
    for (uint32_t i = 0; i < scope->count; i++)
        if (strcasecmp(scope->columns[i].name, name) == 0)
            return true;
    return false;
}

bool scope_has_qualifier(const Scope *scope, const char *qualifier) {
    for (uint32_t i = 0; i < scope->count; i++)
        if (is_under(&scope->columns[i], qualifier))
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
    const Names shown = scope_names(arena, scope, qualifier, false);
    return shown.names && fail(arena->ctx, STATUS_USAGE, "no column '%.200s' in %s, which has: %s", name, scope->owner,
                               name_list(shown.names, shown.count).text);
}

static bool fail_ambiguous(Context *ctx, const Scope *scope, const char *name, const char **names) {
    for (uint32_t i = 0; i < scope->count; i++)
        if (names[i] && strcasecmp(names[i], name) != 0)
            names[i] = NULL;
    return fail(ctx, STATUS_USAGE, "column '%.200s' is ambiguous in %s: it could be any of %s", name, scope->owner,
                name_list(names, scope->count).text);
}

const ScopeColumn *scope_resolve(Arena *arena, const Scope *scope, const char *qualifier, const char *name) {
    Context *ctx = arena->ctx;
    const char **names = allocate(ctx, (size_t)scope->count + 1, sizeof *names);
    if (!names)
        return NULL;
    fill_names(scope, qualifier, true, names);
    size_t index = 0;
    const NameMatch match = name_find(name, names, scope->count, &index);
    if (match == NAME_MISSING)
        (void)fail_missing(arena, scope, qualifier, name, (Names){names, scope->count});
    if (match == NAME_AMBIGUOUS)
        (void)fail_ambiguous(ctx, scope, name, names);
    free((void *)names);
    return match == NAME_FOUND && column_check_readable(ctx, &scope->columns[index]) ? &scope->columns[index] : NULL;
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
