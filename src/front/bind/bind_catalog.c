// What the names of tables and parameters stand for.
#include "base/digest.h"
#include "formats/memory/table.h"
#include "front/bind/bind_state.h"
#include "front/input/input.h"

typedef struct View {
    Source source;
    const Query *query; // NULL once it is dropped
    NameList columns;
    uint64_t digest;
    bool in_use;
} View;

static const char **definition_names(Arena *arena, const Definition *definitions, uint32_t count) {
    const char **names = ARENA_NEW(arena, const char *, count);
    for (uint32_t i = 0; names && i < count; i++)
        names[i] = definitions[i].name;
    return names;
}

static NameSearch find_definition(const Definition *definitions, uint32_t count, const char *name) {
    NameSearch search = {0};
    for (uint32_t i = 0; i < count; i++)
        name_search_offer(&search, name, definitions[i].name, i);
    return search;
}

const Definition *catalog_find_parameter(const Catalog *catalog, const Source *source, size_t offset,
                                         const char *name) {
    Context *ctx = catalog->arena->ctx;
    const NameSearch search = find_definition(catalog->parameters, catalog->parameter_count, name);
    if (search.matches == 1)
        return &catalog->parameters[search.position];
    const char **names = definition_names(catalog->arena, catalog->parameters, catalog->parameter_count);
    const char *nearest = names ? name_nearest(name, names, catalog->parameter_count) : NULL;
    if (search.matches)
        (void)fail_at(ctx, source, offset, "$%.200s is ambiguous: more than one -D has that name", name);
    else if (nearest)
        (void)fail_at(ctx, source, offset, "$%.200s has no value; did you mean $%s? Otherwise give -D %.200s=VALUE",
                      name, nearest, name);
    else if (names)
        (void)fail_at(ctx, source, offset, "$%.200s has no value; give it one with -D %.200s=VALUE", name, name);
    return NULL;
}

const char *catalog_parameter(const Catalog *catalog, const Source *source, size_t offset, const char *name) {
    const Definition *parameter = catalog_find_parameter(catalog, source, offset, name);
    if (parameter && parameter->type &&
        (strcmp(parameter->type, "null") == 0 || strcmp(parameter->type, "bytes") == 0)) {
        (void)fail_at(catalog->arena->ctx, source, offset, "$%.200s must be text here, but is %s", name,
                      parameter->type);
        return NULL;
    }
    return parameter ? parameter->value : NULL;
}

bool catalog_add_view(Catalog *catalog, const Source *source, const ViewDefinition *definition) {
    Arena *arena = catalog->arena;
    NameIndex *names = &catalog->view_names;
    uint32_t position = 0;
    const bool exists = name_index_find(names, definition->name, names->count, &position) != NAME_MISSING;
    if (find_definition(catalog->tables, catalog->table_count, definition->name).matches)
        return fail_at(arena->ctx, source, definition->offset,
                       "'%.200s' is already the name of a -t table; give the view another", definition->name);
    if (exists && catalog->views[position].query && !definition->replace)
        return fail_at(arena->ctx, source, definition->offset,
                       "the view '%.200s' exists already; use CREATE OR REPLACE VIEW", definition->name);
    Name *columns = ARENA_NEW(arena, Name, definition->column_count);
    if (!columns)
        return false;
    for (uint32_t i = 0; i < definition->column_count; i++)
        columns[i] = (Name){definition->columns[i], definition->offset};
    if (!exists) {
        position = names->count;
        View *views = arena_grow(arena, catalog->views, position, sizeof *views);
        if (!views || !name_index_add(arena, names, definition->name))
            return false;
        catalog->views = views;
    }
    catalog->views[position] =
        (View){*source, definition->query, {definition->column_count, columns}, digest_add(0, definition->text), false};
    return true;
}

bool catalog_drop_view(Catalog *catalog, const char *name) {
    uint32_t position = 0;
    if (name_index_find(&catalog->view_names, name, catalog->view_names.count, &position) == NAME_MISSING ||
        !catalog->views[position].query)
        return false;
    catalog->views[position].query = NULL;
    return true;
}

// A pattern or a list can come to mean more files, and a column can become readable when a missing file is written.
static const Table *open_named(Binding *binding, uint32_t position, const Input *input) {
    Catalog *catalog = binding->catalog;
    if (!catalog->files_stay || input->reference[0] == '@' || strpbrk(input->reference, "*?["))
        return input_open(binding->arena, input);
    if (!catalog->kept)
        catalog->kept = ARENA_NEW(catalog->arena, const Table *, catalog->table_count);
    if (!catalog->kept)
        return NULL;
    const Table *table = catalog->kept[position];
    if (!table)
        return catalog->kept[position] = input_open_table(catalog->arena, input->name, &catalog->read);
    for (uint32_t i = 0; i < table->column_count; i++)
        if (table->columns[i].problem)
            return input_open(binding->arena, input);
    return table;
}

// `named` is the -t that gave the input, or NULL.
static const Table *open_once(Binding *binding, const Input *input, const Definition *named) {
    NameIndex *open = &binding->references;
    // A file may have a call's spelling as its name, so the key tells which it is.
    const char *key = arena_printf(binding->arena, "%c%s", input->own ? 't' : 'f', input->name);
    uint32_t position = 0;
    if (!key)
        return NULL;
    if (name_index_find(open, key, open->count, &position) == NAME_FOUND && strcmp(open->names[position], key) == 0)
        return binding->tables[position];
    const Table *table = named ? open_named(binding, (uint32_t)(named - binding->catalog->tables), input)
                               : input_open(binding->arena, input);
    const Table **tables =
        table ? arena_grow(binding->arena, binding->tables, open->count, sizeof(const Table *)) : NULL;
    if (!tables)
        return NULL;
    binding->tables = tables;
    tables[open->count] = table;
    return name_index_add(binding->arena, open, key) ? table : NULL;
}

static bool bind_input(Binding *binding, const Input *input, const Definition *named, Relation *relation) {
    binding->definitions = digest_add(binding->definitions, bytes_of(input->name));
    const Table *table = open_once(binding, input, named);
    return table && relation_of_table(binding->planner, table, NULL, relation);
}

static bool bind_stored(const Place *place, const char *table, const Definition *named, Relation *relation) {
    Binding *binding = place->binding;
    Input input;
    return table && input_of_table(binding->arena, table, &binding->catalog->read, &input) &&
           bind_input(binding, &input, named, relation);
}

static bool fill_in(const Place *place, OptionWord *word) {
    if (word->is_parameter)
        *word =
            (OptionWord){.text = catalog_parameter(place->binding->catalog, place->source, word->offset, word->text),
                         .offset = word->offset};
    return !failed(place_context(place));
}

// The syntax may be a view's, so the values of its parameters go into a copy.
static bool bind_table_call(const Place *place, TableCall call, Relation *relation) {
    Binding *binding = place->binding;
    TableOption *options = ARENA_NEW(binding->arena, TableOption, call.option_count);
    bool ok = options && fill_in(place, &call.file);
    for (uint32_t i = 0; ok && i < call.option_count; i++) {
        OptionItem *items = ARENA_NEW(binding->arena, OptionItem, call.options[i].item_count);
        options[i] = call.options[i];
        options[i].items = items;
        ok = items != NULL;
        for (uint32_t item = 0; ok && item < options[i].item_count; item++) {
            items[item] = call.options[i].items[item];
            ok = fill_in(place, &items[item].key) && fill_in(place, &items[item].value);
        }
    }
    call.options = options;
    Input input;
    return ok && input_of_call(binding->arena, place->source, &call, &binding->catalog->read, &input) &&
           bind_input(binding, &input, NULL, relation);
}

// Binds a view or a WITH query at the place of its definition.
static bool bind_definition(const Place *place, const char *name, const Query *query, const NameList *columns,
                            Relation *relation) {
    if (!bind_relation(place, query, relation))
        return false;
    relation->scope.owner = arena_printf(place->binding->arena, "'%s'", name);
    return relation->scope.owner && (columns->count == 0 || relation_rename(place, relation, NULL, columns));
}

// A further reader of the same node, with columns of its own.
static bool read_again(Planner *planner, const Relation *first, Relation *relation) {
    const Scope *scope = &first->scope;
    const Expr **exprs = ARENA_NEW(planner->arena, const Expr *, scope->count);
    *relation = (Relation){.scope.owner = scope->owner};
    for (uint32_t i = 0; exprs && i < scope->count; i++)
        exprs[i] = scope->columns[i].expr;
    relation->node = plan_project(planner, first->node, exprs, scope->index.names, scope->count);
    for (uint32_t i = 0; relation->node && i < scope->count; i++) {
        ScopeColumn column = scope->columns[i];
        if (column.expr->type.kind != TYPE_NULL)
            column.expr = expr_column(planner->arena, &relation->node->schema.fields[i]);
        if (!scope_add(planner->arena, &relation->scope, &column))
            return false;
    }
    return relation->node != NULL;
}

static bool bind_view(const Place *place, const From *from, View *view, Relation *relation) {
    Binding *binding = place->binding;
    if (!view->query)
        return fail_in(place, from->offset, "the view '%.200s' has been dropped", from->name);
    if (view->in_use)
        return fail_in(place, from->offset, "the view '%.200s' is defined in terms of itself", from->name);
    const Relation *first = memo_find(&binding->views, (uintptr_t)view);
    if (first)
        return read_again(binding->planner, first, relation);
    const Place definition = {.binding = binding, .source = &view->source};
    binding->definitions = digest_add_number(binding->definitions, view->digest);
    view->in_use = true;
    const bool ok = bind_definition(&definition, from->name, view->query, &view->columns, relation);
    view->in_use = false;
    first = ok ? arena_copy(binding->arena, relation, sizeof *relation) : NULL;
    return first && memo_add(&binding->views, (uintptr_t)view, first);
}

static const char *nearer(const char *name, const char *best, const char *const *names, size_t count) {
    const char *const both[] = {best, name_nearest(name, names, count)};
    return name_nearest(name, both, COUNT_OF(both));
}

static bool fail_no_table(const Place *place, const From *from) {
    const Catalog *catalog = place->binding->catalog;
    const char *name = from->name;
    const char **tables = definition_names(place->binding->arena, catalog->tables, catalog->table_count);
    if (!tables)
        return false;
    const char *nearest = name_nearest(name, tables, catalog->table_count);
    nearest = nearer(name, nearest, catalog->view_names.names, catalog->view_names.count);
    for (const WithScope *with = place->with; with; with = with->outer) {
        uint32_t position = 0;
        if (name_index_find(with->names, name, with->names->count, &position) != NAME_MISSING)
            return fail_in(
                place, from->offset,
                "no table '%.200s' yet: a WITH query can use only those before it, and itself under WITH RECURSIVE",
                name);
        nearest = nearer(name, nearest, with->names->names, with->count);
    }
    if (nearest)
        return fail_in(place, from->offset, "no table '%.200s'; did you mean %s?", name, nearest);
    return fail_in(place, from->offset,
                   "no table '%.200s'; define it with -t %.200s=FILE:PATH, or write FROM 'FILE:PATH' in single quotes",
                   name, name);
}

static bool bind_with_query(const Place *place, const From *from, const WithScope *with, uint32_t position,
                            Relation *relation) {
    Binding *binding = place->binding;
    const NamedQuery *named = &with->query->with[position];
    const Query *body = named->query;
    while (body->kind == QUERY_NESTED && !body->order_count && !body->limit && !body->skip)
        body = body->inputs[0];
    for (Recursion *active = binding->recursion; active; active = active->outer)
        if (active->query == body)
            return bind_self_reference(place, from, active, relation);
    if (with->bound[position].node)
        return read_again(binding->planner, &with->bound[position], relation);
    const bool recursive = with->query->recursive;
    const WithScope visible = {with->query, with->names, position + recursive, with->outer, with->columns, with->bound};
    const Place definition = {binding, place->source, &visible, with->columns, NULL};
    Recursion recursion = {.query = recursive ? body : NULL, .columns = &named->columns, .outer = binding->recursion};
    binding->recursion = &recursion;
    const bool ok = bind_definition(&definition, from->name, named->query, &named->columns, relation);
    binding->recursion = recursion.outer;
    // One that reads the new rows of a recursion counts as a use of that each time.
    if (ok && !relation->node->varies)
        with->bound[position] = *relation;
    return ok;
}

bool bind_named_table(const Place *place, const From *from, Relation *relation) {
    const Catalog *catalog = place->binding->catalog;
    if (from->kind == FROM_STRING)
        return bind_stored(place, from->name, NULL, relation);
    if (from->kind == FROM_CALL)
        return bind_table_call(place, from->call, relation);
    if (from->kind == FROM_PARAMETER)
        return bind_stored(place, catalog_parameter(catalog, place->source, from->offset, from->name), NULL, relation);
    uint32_t position = 0;
    for (const WithScope *with = place->with; with; with = with->outer) {
        if (name_index_find(with->names, from->name, with->count, &position) != NAME_FOUND)
            continue;
        return bind_with_query(place, from, with, position, relation);
    }
    if (name_index_find(&catalog->view_names, from->name, catalog->view_names.count, &position) == NAME_FOUND)
        return bind_view(place, from, &catalog->views[position], relation);
    const NameSearch search = find_definition(catalog->tables, catalog->table_count, from->name);
    if (search.matches > 1)
        return fail_in(place, from->offset, "the table '%.200s' is ambiguous: more than one -t has that name",
                       from->name);
    if (search.matches == 0)
        return memory_table_find(place->binding->arena->ctx, from->name)
                   ? bind_stored(place, from->name, NULL, relation)
                   : fail_no_table(place, from);
    const Definition *named = &catalog->tables[search.position];
    return bind_stored(place, named->value, named, relation);
}
