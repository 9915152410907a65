// Queries: WITH, set operations, ORDER BY and LIMIT around SELECTs.
#include "front/parse/parser.h"

static const char *const CONTINUATIONS[] = {"UNION", "INTERSECT", "EXCEPT", "ORDER", "LIMIT", "OFFSET", "FETCH", NULL};

enum { MOST_VALUES = 300000 };

static const Query *parse_nested(Parser *parser, const Query *first);

bool parser_at_values(const Parser *parser) {
    return parser_at_words(parser, "VALUES", "(");
}

// These words can be names of columns too, so what follows them decides.
static bool at_word_before_table(const Parser *parser) {
    if (!token_is_any(&parser->token, (const char *const[]){"DESCRIBE", "SUMMARIZE", "TABLE", NULL}))
        return false;
    Parser ahead = *parser;
    parser_advance(&ahead);
    return parser_at_plain_name(&ahead) || ahead.token.kind == TOKEN_STRING || ahead.token.kind == TOKEN_PARAMETER ||
           token_is_any(&ahead.token, (const char *const[]){"SELECT", "WITH", "FROM", "(", NULL});
}

bool parser_at_query(const Parser *parser) {
    return token_is(&parser->token, "SELECT") ||
           (!parser->lone && (token_is(&parser->token, "WITH") || token_is(&parser->token, "FROM") ||
                              parser_at_values(parser) || at_word_before_table(parser)));
}

bool parser_continues_query(const Parser *parser) {
    return token_is_any(&parser->token, CONTINUATIONS);
}

static Query *query_new(const Parser *parser, QueryKind kind, size_t offset) {
    Query *query = ARENA_NEW(parser->arena, Query, 1);
    if (query)
        *query = (Query){.kind = kind, .offset = offset};
    return query;
}

// Either may be NULL, and then so is the result.
static Query *add_input(const Parser *parser, Query *query, const Query *input) {
    if (!query || !input)
        return NULL;
    if (input->depth >= LIMIT_NESTING) {
        (void)fail_at(parser->arena->ctx, parser->source, query->offset,
                      "the nesting of set operations is past the limit of %d levels", LIMIT_NESTING);
        return NULL;
    }
    const Query **inputs =
        (const Query **)arena_grow(parser->arena, (const void *)query->inputs, query->input_count, sizeof(Query *));
    if (!inputs)
        return NULL;
    inputs[query->input_count++] = input;
    query->inputs = inputs;
    query->depth = (uint32_t)max_u64(query->depth, input->depth + 1);
    return query;
}

// One row of VALUES, with DuckDB's names for its columns. `first` is the first row, or NULL.
static const Query *parse_row(Parser *parser, const Query *first) {
    Query *query = query_new(parser, QUERY_SELECT, parser->token.offset);
    const Syntax *row =
        query && parser_expect(parser, "(") ? parse_list(parser, syntax_new(parser, SYNTAX_ROW, query->offset)) : NULL;
    SelectItem *items = row ? ARENA_NEW(parser->arena, SelectItem, row->operand_count) : NULL;
    if (!items)
        return NULL;
    if (first && row->operand_count != first->select.item_count) {
        (void)fail_at(parser->arena->ctx, parser->source, query->offset,
                      "the rows of VALUES must be equally long: the first has %u, and this has %u",
                      first->select.item_count, row->operand_count);
        return NULL;
    }
    for (uint32_t i = 0; i < row->operand_count; i++) {
        const size_t offset = row->operands[i]->offset;
        const char *name = first ? first->select.items[i].alias.text : arena_printf(parser->arena, "col%u", i);
        items[i] = (SelectItem){.expression = row->operands[i], .offset = offset, .alias = {name, offset}};
    }
    query->select = (Select){.item_count = row->operand_count, .items = items};
    return failed(parser->arena->ctx) ? NULL : query;
}

// The values are part of the plan, which lies outside the memory budget.
static bool has_room(const Parser *parser, const Query *values) {
    const uint32_t columns = values->inputs[0]->select.item_count;
    if (columns > LIMIT_COLUMNS)
        return fail_at(parser->arena->ctx, parser->source, values->offset, "VALUES is past the limit of %d columns",
                       LIMIT_COLUMNS);
    return (uint64_t)values->input_count * columns <= MOST_VALUES ||
           fail_at(parser->arena->ctx, parser->source, values->offset,
                   "VALUES is past the limit of %d values; read them from a CSV file", MOST_VALUES);
}

const Query *parse_values(Parser *parser) {
    Query *values = query_new(parser, QUERY_UNION, parser->token.offset);
    parser_advance(parser);
    do
        values = values ? add_input(parser, values, parse_row(parser, values->inputs ? *values->inputs : NULL)) : NULL;
    while (values && has_room(parser, values) && parser_at_words(parser, ",", "(") && parser_accept(parser, ","));
    if (failed(parser->arena->ctx))
        return NULL;
    if (!values || values->input_count == 1)
        return values ? *values->inputs : NULL;
    values->all = values->is_values = true;
    return values;
}

// DESCRIBE and SUMMARIZE take all that follows them.
static const Query *parse_look(Parser *parser) {
    Query *query = query_new(parser, token_is(&parser->token, "DESCRIBE") ? QUERY_DESCRIBE : QUERY_SUMMARIZE,
                             parser->token.offset);
    parser_advance(parser);
    const bool is_query = parser_at_query(parser) || token_is(&parser->token, "(");
    return add_input(parser, query, is_query ? parse_nested(parser, NULL) : parse_whole_table(parser));
}

static const Query *parse_simple(Parser *parser) {
    const size_t offset = parser->token.offset;
    if (parser_accept(parser, "(")) {
        const Query *inner = parse_nested(parser, NULL);
        return inner && parser_expect(parser, ")") ? inner : NULL;
    }
    if (token_is(&parser->token, "VALUES"))
        return parse_values(parser);
    if (token_is(&parser->token, "DESCRIBE") || token_is(&parser->token, "SUMMARIZE"))
        return parse_look(parser);
    if (parser_accept(parser, "TABLE"))
        return parse_whole_table(parser);
    Query *query = query_new(parser, QUERY_SELECT, offset);
    return query && parse_select(parser, &query->select) ? query : NULL;
}

// Takes the operator. Returns `chain`, the operation that `left` is, if it can have one more input; else a new one.
static Query *parse_set_operator(Parser *parser, QueryKind kind, Query *chain, const Query *left) {
    const size_t offset = parser->token.offset;
    parser_advance(parser);
    const bool all = parser_accept(parser, "ALL");
    if (!all)
        (void)parser_accept(parser, "DISTINCT");
    const bool by_name = kind == QUERY_UNION && parser_at_words(parser, "BY", "NAME") && parser_accept(parser, "BY") &&
                         parser_accept(parser, "NAME");
    if (chain && chain->kind == kind && chain->all == all && chain->by_name == by_name)
        return chain;
    Query *query = query_new(parser, kind, offset);
    if (query) {
        query->all = all;
        query->by_name = by_name;
    }
    return add_input(parser, query, left);
}

static const Query *parse_intersections(Parser *parser, const Query *first) {
    const Query *left = first ? first : parse_simple(parser);
    Query *chain = NULL;
    while (left && token_is(&parser->token, "INTERSECT")) {
        chain = parse_set_operator(parser, QUERY_INTERSECT, chain, left);
        left = chain ? add_input(parser, chain, parse_simple(parser)) : NULL;
    }
    return left;
}

static const Query *parse_unions(Parser *parser, const Query *first) {
    const Query *left = parse_intersections(parser, first);
    Query *chain = NULL;
    while (left && (token_is(&parser->token, "UNION") || token_is(&parser->token, "EXCEPT"))) {
        chain = parse_set_operator(parser, token_is(&parser->token, "UNION") ? QUERY_UNION : QUERY_EXCEPT, chain, left);
        left = chain ? add_input(parser, chain, parse_intersections(parser, NULL)) : NULL;
    }
    return left;
}

bool parse_query_name(Parser *parser, NamedQuery *named) {
    *named = (NamedQuery){.name.offset = parser->token.offset};
    if (token_is(&parser->token, "AS")) {
        parser_unexpected(parser, "a name");
        return false;
    }
    named->name.text = parser_name(parser);
    return named->name.text && (!token_is(&parser->token, "(") || parse_names(parser, false, &named->columns)) &&
           parser_expect(parser, "AS");
}

static bool parse_with(Parser *parser, Query *query) {
    query->recursive = parser_accept(parser, "RECURSIVE");
    do {
        NamedQuery *with = arena_grow(parser->arena, query->with, query->with_count, sizeof *with);
        if (!with)
            return false;
        query->with = with;
        NamedQuery *named = &with[query->with_count++];
        if (!parse_query_name(parser, named))
            return false;
        // A hint, which changes no result.
        if (!parser_accept(parser, "NOT"))
            (void)parser_accept(parser, "MATERIALIZED");
        else if (!parser_expect(parser, "MATERIALIZED"))
            return false;
        named->query = parser_expect(parser, "(") ? parse_query(parser, NULL) : NULL;
        if (!named->query || !parser_expect(parser, ")"))
            return false;
    } while (parser_accept(parser, ","));
    return true;
}

static bool parse_order_item(Parser *parser, OrderItem *item, bool takes_all) {
    *item = (OrderItem){.offset = parser->token.offset};
    if (!takes_all || !parser_accept(parser, "ALL")) {
        item->expression = parse_expression(parser);
        if (!item->expression)
            return false;
    }
    item->descending = !parser_accept(parser, "ASC") && parser_accept(parser, "DESC");
    if (!parser_accept(parser, "NULLS"))
        return true;
    item->nulls_first = parser_accept(parser, "FIRST");
    if (item->nulls_first || parser_accept(parser, "LAST"))
        return true;
    parser_unexpected(parser, "FIRST or LAST");
    return false;
}

bool parse_order(Parser *parser, bool takes_all, const OrderItem **items, uint32_t *count) {
    if (!parser_expect(parser, "BY"))
        return false;
    do {
        if (*count == LIMIT_COLUMNS)
            return fail_at(parser->arena->ctx, parser->source, parser->token.offset,
                           "ORDER BY is past the limit of %d columns", LIMIT_COLUMNS);
        OrderItem *order = arena_grow(parser->arena, *items, *count, sizeof *order);
        if (!order || !parse_order_item(parser, &order[*count], takes_all && *count == 0))
            return false;
        *items = order;
        ++*count;
    } while ((*items)->expression && parser_accept(parser, ","));
    return true;
}

static bool parse_offset(Parser *parser, Query *query) {
    if (query->skip || !parser_accept(parser, "OFFSET"))
        return true;
    query->skip = parse_expression(parser);
    (void)(parser_accept(parser, "ROWS") || parser_accept(parser, "ROW"));
    return query->skip != NULL;
}

static bool at_percentage(const Parser *parser) {
    Parser ahead = *parser;
    parser_advance(&ahead);
    if (!parser_accept(&ahead, "%"))
        return token_is(&ahead.token, "PERCENT");
    return ahead.token.kind != TOKEN_NUMBER && ahead.token.kind != TOKEN_PARAMETER && !token_is(&ahead.token, "(");
}

// What follows FETCH, the standard's spelling of LIMIT.
static bool parse_fetch(Parser *parser, Query *query) {
    if (!parser_accept(parser, "NEXT") && !parser_expect(parser, "FIRST"))
        return false;
    if (token_is(&parser->token, "ROW") || token_is(&parser->token, "ROWS")) {
        Syntax *one = syntax_new(parser, SYNTAX_LITERAL, parser->token.offset);
        if (one) {
            one->type = TYPE_INT64;
            one->value.integer = 1;
        }
        query->limit = one;
    } else {
        query->limit = parse_operand(parser);
    }
    return query->limit && (parser_accept(parser, "ROW") || parser_expect(parser, "ROWS")) &&
           parser_expect(parser, "ONLY");
}

static bool parse_limit(Parser *parser, Query *query) {
    Context *ctx = parser->arena->ctx;
    if (parser_accept(parser, "FETCH"))
        return parse_fetch(parser, query);
    if (!parser_accept(parser, "LIMIT") || parser_accept(parser, "ALL"))
        return true;
    if (at_percentage(parser))
        return fail_at(ctx, parser->source, parser->token.offset, "a LIMIT in percent is not supported");
    query->limit = parse_expression(parser);
    if (query->limit && token_is(&parser->token, ","))
        return fail_at(ctx, parser->source, parser->token.offset,
                       "LIMIT a, b is not supported; write LIMIT b OFFSET a");
    return query->limit != NULL;
}

static bool has_clauses(const Query *query) {
    return query->with_count || query->order_count || query->limit || query->skip;
}

// `around` holds the clauses that stand around `body`.
static const Query *surround(const Parser *parser, Query *around, const Query *body) {
    if (!has_clauses(around))
        return body;
    Query *query = arena_copy(parser->arena, around, sizeof *around);
    if (!query || has_clauses(body))
        return add_input(parser, query, body);
    query->kind = body->kind;
    query->offset = body->offset;
    query->depth = body->depth;
    query->select = body->select;
    query->all = body->all;
    query->by_name = body->by_name;
    query->is_values = body->is_values;
    query->input_count = body->input_count;
    query->inputs = body->inputs;
    return query;
}

static const Query *parse_clauses(Parser *parser, const Query *first) {
    Query around = {.kind = QUERY_NESTED, .offset = parser->token.offset};
    if (!first && parser_accept(parser, "WITH") && !parse_with(parser, &around))
        return NULL;
    const Query *body = parse_unions(parser, first);
    if (!body || (parser_accept(parser, "ORDER") && !parse_order(parser, true, &around.order, &around.order_count)) ||
        !parse_offset(parser, &around) || !parse_limit(parser, &around) || !parse_offset(parser, &around))
        return NULL;
    if (has_clauses(&around) &&
        token_is_any(&parser->token, (const char *const[]){"UNION", "INTERSECT", "EXCEPT", NULL}))
        return parser_refuse(parser, parser->token.offset,
                             "syntax error: a query with ORDER BY or LIMIT needs parentheses before a set operation");
    return surround(parser, &around, body);
}

static const Query *parse_nested(Parser *parser, const Query *first) {
    if (!parser_enter(parser))
        return NULL;
    const uint32_t outer = parser->query_nesting;
    parser->query_nesting = parser->nesting;
    const Query *query = parse_clauses(parser, first);
    parser->query_nesting = outer;
    parser_leave(parser);
    return query;
}

const Query *parse_query(Parser *parser, const Query *first) {
    // The depth of `first` is not known apart from what was measured before it.
    const uint32_t outer = first ? 0 : parser_measure(parser);
    const Query *query = parse_nested(parser, first);
    return query && parser_end_measure(parser, outer, 1 + query->depth, query->offset) ? query : NULL;
}
