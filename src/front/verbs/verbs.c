#include "front/verbs/verbs.h"

#include "base/limits.h"
#include "front/bind/binder.h"
#include "front/input/input.h"
#include "front/parse/parser.h"
#include "front/run.h"
#include "front/statement.h"
#include "front/verbs/column_list.h"
#include "front/verbs/join_verb.h"

// A query with its text parsed and its tables open.
typedef struct {
    Planner *planner;
    const relmr_query *query;
    Source where_source;
    const Syntax *where; // NULL keeps every row
    ColumnList columns;
    Match match;
    const Table **tables;
    uint32_t table_count;
} Verb;

static bool is_set_operation(relmr_verb verb) {
    return verb == RELMR_UNION || verb == RELMR_INTERSECT || verb == RELMR_DIFFERENCE;
}

static bool is_join(relmr_verb verb) {
    return verb == RELMR_JOIN || verb == RELMR_MATCH;
}

static bool check_query(Context *ctx, const relmr_query *query) {
    if ((unsigned)query->verb > RELMR_MATCH || (unsigned)query->kind > RELMR_JOIN_ANTI)
        return fail(ctx, STATUS_USAGE, "the query has an unknown verb or kind of join");
    const char *name = verb_name(query->verb);
    const size_t count = query->table_count;
    const bool takes_several = is_join(query->verb) || is_set_operation(query->verb);
    if (query->verb == RELMR_MATCH && count != 2)
        return fail(ctx, STATUS_USAGE, "match needs two tables, and got %zu%s", count,
                    count == 1  ? "; to match a table with itself, name it twice"
                    : count > 2 ? "; put quotes around a pattern, or a value with blanks in it such as '1 arcsec'"
                                : "");
    if (takes_several && count < 2)
        return fail(ctx, STATUS_USAGE, "%s needs two or more tables, and got %zu", name, count);
    if (count == 0)
        return fail(ctx, STATUS_USAGE, "%s needs a table, such as data.h5:/path", name);
    if (!takes_several && count > 1)
        return fail(ctx, STATUS_USAGE,
                    "%s takes one table, and got %zu: '%s', '%s'%s. Put quotes around an expression or a list with "
                    "blanks in it. To read many files as one table, quote a pattern, as in 'part*.h5', or use @LIST",
                    name, count, query->tables[0], query->tables[1], count > 2 ? ", ..." : "");
    if (query->verb == RELMR_JOIN && count > LIMIT_JOIN_TABLES)
        return fail(ctx, STATUS_USAGE, "a join of %zu tables is past the limit of %d", count, LIMIT_JOIN_TABLES);
    if (query->provenance && query->all)
        return fail(ctx, STATUS_USAGE, "--provenance gives each row once, so it cannot go with --all");
    return true;
}

static bool parse_text(Verb *verb) {
    Arena *arena = verb->planner->arena;
    const relmr_query *query = verb->query;
    if (query->where) {
        verb->where_source = (Source){"--where", bytes_of(query->where)};
        verb->where = parse_lone_expression(arena, &verb->where_source);
        if (!verb->where)
            return false;
    }
    return (query->verb != RELMR_MATCH || match_parse(arena, query->match, &verb->match)) &&
           column_list_parse(arena, query->columns ? query->columns : "*", &verb->columns);
}

static bool open_tables(Verb *verb, const relmr_options *options) {
    Arena *arena = verb->planner->arena;
    ReadOptions read;
    verb->tables = ARENA_NEW(arena, const Table *, verb->table_count);
    if (!verb->tables || !read_options(arena, options, &read))
        return false;
    for (uint32_t i = 0; i < verb->table_count; i++) {
        verb->tables[i] = input_open_table(arena, verb->query->tables[i], &read);
        if (!verb->tables[i])
            return false;
    }
    return check_rules_used(arena->ctx, &read);
}

// Applies --where and --columns.
static const Node *filter_and_choose(const Verb *verb, const Relation *relation) {
    const Node *node = relation->node;
    if (verb->where) {
        const Binder binder = {verb->planner->arena, &verb->where_source, &relation->scope, NULL};
        node = plan_filter(verb->planner, node, bind_condition(&binder, verb->where));
    }
    return node ? column_list_project(verb->planner, node, &relation->scope, &verb->columns) : NULL;
}

static const Node *plan_table(const Verb *verb, uint32_t index) {
    Relation relation;
    return relation_of_table(verb->planner, verb->tables[index], NULL, &relation) ? filter_and_choose(verb, &relation)
                                                                                  : NULL;
}

static const char **field_names(Arena *arena, const Schema *schema) {
    const char **names = ARENA_NEW(arena, const char *, schema->count);
    for (uint32_t i = 0; names && i < schema->count; i++)
        names[i] = schema->fields[i].name;
    return names;
}

static bool fail_mismatch(const Verb *verb, const Node *first, const Node *other, uint32_t index, const char *remedy) {
    Arena *arena = verb->planner->arena;
    const char **names = field_names(arena, &first->schema);
    const char **other_names = field_names(arena, &other->schema);
    if (!names || !other_names)
        return false;
    return fail(arena->ctx, STATUS_USAGE, "the columns differ: '%s' has %u (%s), but '%s' has %u (%s). %s",
                verb->tables[0]->reference, first->schema.count, name_list(names, first->schema.count).text,
                verb->tables[index]->reference, other->schema.count, name_list(other_names, other->schema.count).text,
                remedy);
}

// Finds the name in `others` that is the best match of name `index`, and of which that is the best match in turn.
static bool name_partner(Names names, size_t index, Names others, size_t *partner) {
    size_t back = 0;
    return name_find(names.names[index], others.names, others.count, partner) == NAME_FOUND &&
           name_find(others.names[*partner], names.names, names.count, &back) == NAME_FOUND && back == index;
}

// The columns of `other` in the order of those of `first`.
static const Node *align_by_name(const Verb *verb, const Node *first, const Node *other, uint32_t index) {
    Arena *arena = verb->planner->arena;
    const uint32_t count = first->schema.count;
    const Names names = {field_names(arena, &first->schema), count};
    const Names other_names = {field_names(arena, &other->schema), other->schema.count};
    const Expr **exprs = ARENA_NEW(arena, const Expr *, count);
    if (!names.names || !other_names.names || !exprs)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        size_t partner = 0;
        if (other_names.count != count || !name_partner(names, i, other_names, &partner)) {
            (void)fail_mismatch(verb, first, other, index,
                                "Choose shared columns with --columns, or match them in order with --by-position");
            return NULL;
        }
        exprs[i] = expr_column(arena, &other->schema.fields[partner]);
        if (!exprs[i])
            return NULL;
    }
    return plan_project(verb->planner, other, exprs, other_names.names, count);
}

static bool check_alike(const Verb *verb, const Node *first, const Node *other, uint32_t index) {
    if (first->schema.count != other->schema.count)
        return fail_mismatch(verb, first, other, index, "--by-position needs as many in each table");
    for (uint32_t i = 0; i < first->schema.count; i++) {
        const Field *a = &first->schema.fields[i];
        const Field *b = &other->schema.fields[i];
        Type meeting;
        if (!type_meet(a->type, b->type, &meeting))
            return fail(verb->planner->arena->ctx, STATUS_USAGE,
                        "cannot compare column '%s' of '%s', which is %s, with column '%s' of '%s', which is %s: %s",
                        a->name, verb->tables[0]->reference, type_name(a->type).text,
                        verb->query->by_position ? b->name : a->name, verb->tables[index]->reference,
                        type_name(b->type).text, types_remedy(verb->planner->arena, a->type, b->type));
    }
    return true;
}

static SetOperation set_operation(const relmr_query *query) {
    if (query->verb == RELMR_INTERSECT)
        return query->all ? SET_INTERSECT_ALL : SET_INTERSECT;
    if (query->verb == RELMR_DIFFERENCE)
        return query->all ? SET_EXCEPT_ALL : SET_EXCEPT;
    if (query->provenance)
        return SET_PROVENANCE;
    return query->all ? SET_UNION_ALL : SET_UNION;
}

static const Node *plan_set_verb(const Verb *verb) {
    const Node **inputs = ARENA_NEW(verb->planner->arena, const Node *, verb->table_count);
    if (!inputs)
        return NULL;
    for (uint32_t i = 0; i < verb->table_count; i++) {
        inputs[i] = plan_table(verb, i);
        if (inputs[i] && i > 0 && !verb->query->by_position)
            inputs[i] = align_by_name(verb, inputs[0], inputs[i], i);
        if (!inputs[i] || !check_alike(verb, inputs[0], inputs[i], i))
            return NULL;
    }
    const SetOperation operation = set_operation(verb->query);
    const Node *node = plan_set(verb->planner, operation, inputs, verb->table_count);
    // An input may have a `sources` of its own.
    return node && operation == SET_PROVENANCE ? project_all(verb->planner, node) : node;
}

static const Node *plan_join_verb(const Verb *verb) {
    static const JoinKind kinds[] = {JOIN_INNER, JOIN_LEFT, JOIN_RIGHT, JOIN_FULL, JOIN_SEMI, JOIN_ANTI};
    Relation joined;
    if (!join_tables(verb->planner, kinds[verb->query->kind], verb->tables, verb->table_count, verb->query->on,
                     verb->query->verb == RELMR_MATCH ? &verb->match : NULL, &joined))
        return NULL;
    return filter_and_choose(verb, &joined);
}

const Node *plan_verb(Planner *planner, const relmr_query *query, const relmr_options *options,
                      const Table *const **tables) {
    Verb verb = {.planner = planner, .query = query, .table_count = (uint32_t)query->table_count};
    if (!check_query(planner->arena->ctx, query) || !parse_text(&verb) || !open_tables(&verb, options))
        return NULL;
    *tables = verb.tables;
    if (is_set_operation(query->verb))
        return plan_set_verb(&verb);
    const Node *node = is_join(query->verb) ? plan_join_verb(&verb) : plan_table(&verb, 0);
    const bool distinct = query->verb == RELMR_PROJECT ? !query->all : query->distinct;
    return distinct ? plan_distinct(planner, node) : node;
}
