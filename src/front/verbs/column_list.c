#include "front/verbs/column_list.h"

#include "base/limits.h"
#include "front/parse/lexer.h"

#include <ctype.h>

static const char BLANKS[] = " \t\r\n";

typedef struct {
    Arena *arena;
    Source source;
    const char *next;
    const char *stops; // what ends a name
} ListReader;

static bool fail_here(const ListReader *reader, const char *problem) {
    return fail_at(reader->arena->ctx, &reader->source, (size_t)(reader->next - reader->source.text.data), "%s",
                   problem);
}

static const char *read_bare(ListReader *reader) {
    const char *start = reader->next + strspn(reader->next, BLANKS);
    size_t size = strcspn(start, reader->stops);
    reader->next = start + size;
    while (size > 0 && isspace((unsigned char)start[size - 1]))
        size--;
    return arena_copy(reader->arena, start, size);
}

static bool read_quoted(ListReader *reader, ListedName *listed) {
    const char *end = reader->source.text.data + reader->source.text.size;
    const Bytes quoted = {reader->next, quoted_size((Bytes){reader->next, (size_t)(end - reader->next)})};
    if (quoted.size == 0)
        return fail_here(reader, "this quote is never closed");
    reader->next += quoted.size;
    reader->next += strspn(reader->next, BLANKS);
    if (*reader->next != '[' && !strchr(reader->stops, *reader->next))
        return fail_here(reader, "expected a comma after the quoted name");
    *listed = (ListedName){unquote(reader->arena, quoted), read_bare(reader), true};
    return listed->name && listed->subscript;
}

static bool read_name(ListReader *reader, ListedName *listed) {
    reader->next += strspn(reader->next, BLANKS);
    if (*reader->next == '"')
        return read_quoted(reader, listed);
    if (strchr(reader->stops, *reader->next))
        return fail_here(reader, "expected the name of a column");
    *listed = (ListedName){read_bare(reader), "", false};
    return listed->name != NULL;
}

// Passes a comma. False at the end of the list, which may follow one.
static bool more_names(ListReader *reader) {
    reader->next += *reader->next == ',';
    reader->next += strspn(reader->next, BLANKS);
    return *reader->next != '\0';
}

static bool fail_too_many(Context *ctx) {
    return fail(ctx, STATUS_USAGE, "the result would be past the limit of %d columns; choose fewer with --columns",
                LIMIT_COLUMNS);
}

static bool add_name(Arena *arena, ColumnList *list, ListedName listed) {
    if (list->count == LIMIT_COLUMNS)
        return fail_too_many(arena->ctx);
    list->names = arena_grow(arena, list->names, list->count, sizeof *list->names);
    if (list->names)
        list->names[list->count++] = listed;
    return list->names != NULL;
}

bool column_list_parse(Arena *arena, const char *text, ColumnList *list) {
    ListReader reader = {arena, {"--columns", bytes_of(text)}, text, ","};
    *list = (ColumnList){0};
    do {
        ListedName listed = {0};
        if (!read_name(&reader, &listed))
            return false;
        if (!listed.quoted && strcmp(listed.name, "*") == 0)
            listed.name = NULL;
        if (!add_name(arena, list, listed))
            return false;
    } while (more_names(&reader));
    return true;
}

static bool read_pairs(Arena *arena, const Source *source, ColumnList *left, ColumnList *right) {
    ListReader reader = {arena, *source, source->text.data, ",="};
    *left = *right = (ColumnList){0};
    do {
        ListedName listed = {0};
        if (!read_name(&reader, &listed) || !add_name(arena, left, listed))
            return false;
        if (*reader.next == '=') {
            reader.next += reader.next[1] == '=' ? 2 : 1;
            if (!read_name(&reader, &listed))
                return false;
        }
        if (*reader.next == '=')
            return fail_here(&reader, "a key is one name, or left=right; put commas between keys");
        if (!add_name(arena, right, listed))
            return false;
    } while (more_names(&reader));
    return true;
}

bool key_list_parse(Arena *arena, const char *text, ColumnList *left, ColumnList *right) {
    return read_pairs(arena, &(Source){"--on", bytes_of(text)}, left, right);
}

bool two_lists_parse(Arena *arena, const Source *source, ColumnList *lists) {
    ListReader reader = {arena, *source, source->text.data, ",="};
    lists[LEFT] = lists[RIGHT] = (ColumnList){0};
    Side side = LEFT;
    for (bool more = true; more;) {
        ListedName listed = {0};
        if (!read_name(&reader, &listed) || !add_name(arena, &lists[side], listed))
            return false;
        const bool turns = *reader.next == '=';
        if (turns && side == RIGHT)
            return read_pairs(arena, source, &lists[LEFT], &lists[RIGHT]);
        reader.next += turns;
        side = turns ? RIGHT : side;
        more = turns || more_names(&reader);
    }
    lists[RIGHT] = lists[side];
    return true;
}

// Reads "[12]", with nothing after it.
static bool read_subscript(const char *text, uint64_t *index) {
    if (*text++ != '[')
        return false;
    text += strspn(text, BLANKS);
    if (!isdigit((unsigned char)*text))
        return false;
    char *end = NULL;
    *index = strtoull(text, &end, 10);
    return strcmp(end + strspn(end, BLANKS), "]") == 0;
}

bool listed_name_resolve(Arena *arena, const Scope *scope, const ListedName *listed, ScopeColumn *column,
                         uint32_t *position) {
    const char *name = listed->name;
    const char *subscript = listed->subscript;
    uint64_t index = 0;
    // A stored column may itself be called pos[0].
    const char *bracket = listed->quoted ? NULL : strrchr(name, '[');
    if (bracket && read_subscript(bracket, &index) && !scope_has(scope, name)) {
        name = arena_copy(arena, name, (size_t)(bracket - name));
        subscript = bracket;
    }
    const ScopeColumn *found = name ? scope_resolve(arena, scope, NULL, name) : NULL;
    if (!found)
        return false;
    *column = *found;
    *position = *subscript ? scope->count : (uint32_t)(found - scope->columns);
    if (!*subscript)
        return true;
    if (!read_subscript(subscript, &index))
        return fail(arena->ctx, STATUS_USAGE, "'%s' after '%s' is not an index such as [0]", subscript, name);
    column->name = arena_printf(arena, "%s[%llu]", found->name, (unsigned long long)index);
    column->expr =
        expr_binary(arena, OP_ITEM, found->expr,
                    expr_constant(arena, index > INT64_MAX ? TYPE_UINT64 : TYPE_INT64, (Value){.integer = index}));
    return column->name && column->expr;
}

typedef struct {
    const Expr **exprs;
    const char **names;
    uint32_t count;
} Chosen;

static bool choose(Context *ctx, Chosen *chosen, const ScopeColumn *column) {
    if (chosen->count == LIMIT_COLUMNS)
        return fail_too_many(ctx);
    chosen->exprs[chosen->count] = column->expr;
    chosen->names[chosen->count++] = column->name;
    return true;
}

static bool choose_listed(Arena *arena, Chosen *chosen, const Scope *scope, const ListedName *listed) {
    if (listed->name) {
        ScopeColumn column;
        uint32_t position = 0;
        return listed_name_resolve(arena, scope, listed, &column, &position) && choose(arena->ctx, chosen, &column);
    }
    if (!scope_check_star(arena, scope))
        return false;
    for (uint32_t i = 0; i < scope->count; i++)
        if (!scope->columns[i].hidden && !choose(arena->ctx, chosen, &scope->columns[i]))
            return false;
    return true;
}

const Node *column_list_project(Planner *planner, const Node *input, const Scope *scope, const ColumnList *list) {
    Arena *arena = planner->arena;
    Chosen chosen = {ARENA_NEW(arena, const Expr *, LIMIT_COLUMNS), ARENA_NEW(arena, const char *, LIMIT_COLUMNS), 0};
    if (!chosen.exprs || !chosen.names)
        return NULL;
    for (uint32_t i = 0; i < list->count; i++)
        if (!choose_listed(arena, &chosen, scope, &list->names[i]))
            return NULL;
    if (chosen.count == 0) {
        record_failure(arena->ctx, STATUS_USAGE, "* stands for no column of %s; name some with --columns",
                       scope->owner);
        return NULL;
    }
    return project_distinct_names(planner, input, chosen.exprs, chosen.names, chosen.count);
}
