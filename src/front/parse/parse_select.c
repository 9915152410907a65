// One SELECT, from its list to QUALIFY; and the aliases and lists of names that tables have too.
#include "front/parse/parser.h"

static const char *const CLAUSE_WORDS[] = {"FROM",   "WHERE", "GROUP",     "HAVING", "ORDER", "LIMIT",
                                           "OFFSET", "UNION", "INTERSECT", "EXCEPT", NULL};

// With CLAUSE_WORDS, what is an alias only after AS.
static const char *const KEYWORDS[] = {
    "JOIN",  "INNER",  "LEFT",   "RIGHT", "FULL", "OUTER",    "CROSS",   "NATURAL", "SEMI",  "ANTI", "ON",
    "USING", "SELECT", "CREATE", "COPY",  "WITH", "DISTINCT", "ALL",     "AS",      "ASC",   "DESC", "TO",
    "FOR",   "AND",    "OR",     "NOT",   "IS",   "IN",       "BETWEEN", "LIKE",    "ILIKE", "NULL", "TRUE",
    "FALSE", "CASE",   "WHEN",   "THEN",  "ELSE", "END",      "WINDOW",  "QUALIFY", NULL};

bool parser_at_plain_name(const Parser *parser) {
    const Token *token = &parser->token;
    if (token->kind != TOKEN_WORD)
        return token->kind == TOKEN_QUOTED_NAME;
    return !token_is_any(token, CLAUSE_WORDS) && !token_is_any(token, KEYWORDS) && !unsupported_clause(parser);
}

bool parse_alias(Parser *parser, Name *alias) {
    if (!parser_accept(parser, "AS") && !parser_at_plain_name(parser))
        return true;
    const Token token = parser->token;
    if (token_is(&token, "FROM")) {
        parser_unexpected(parser, "a name after AS");
        return false;
    }
    if (token.kind == TOKEN_STRING)
        parser_advance(parser);
    *alias =
        (Name){token.kind == TOKEN_STRING ? unquote(parser->arena, token.text) : parser_name(parser), token.offset};
    if (alias->text && !*alias->text)
        return fail_at(parser->arena->ctx, parser->source, token.offset, "a name cannot be empty");
    return alias->text != NULL;
}

static bool check_column_count(const Parser *parser, uint32_t count) {
    return count < LIMIT_COLUMNS || fail_at(parser->arena->ctx, parser->source, parser->token.offset,
                                            "this list is past the limit of %d columns", LIMIT_COLUMNS);
}

// Stops before `.*`.
static const char *parse_dotted_name(Parser *parser) {
    const char *name = parser_name(parser);
    for (unsigned parts = 1; name && token_is(&parser->token, "."); parts++) {
        const Token next = parser_peek(parser);
        if (token_is(&next, "*"))
            break;
        if (parts == LIMIT_NESTING)
            return parser_refuse(parser, next.offset, "this name has too many dots; put it in double quotes");
        parser_advance(parser);
        const char *part = parser_name(parser);
        name = part ? arena_printf(parser->arena, "%s.%s", name, part) : NULL;
    }
    return name;
}

bool parse_names(Parser *parser, bool dotted, NameList *list) {
    const bool single = dotted && !token_is(&parser->token, "(");
    if (!single && !parser_expect(parser, "("))
        return false;
    do {
        Name *names = arena_grow(parser->arena, list->names, list->count, sizeof *names);
        if (!names || !check_column_count(parser, list->count))
            return false;
        list->names = names;
        Name *name = &names[list->count++];
        name->offset = parser->token.offset;
        name->text = dotted ? parse_dotted_name(parser) : parser_name(parser);
        if (!name->text)
            return false;
    } while (!single && parser_accept(parser, ",") && !token_is(&parser->token, ")"));
    return single || parser_expect(parser, ")");
}

// `*`, or `t.*`
static bool at_star(const Parser *parser) {
    Parser ahead = *parser;
    while (ahead.token.kind == TOKEN_WORD || ahead.token.kind == TOKEN_QUOTED_NAME) {
        parser_advance(&ahead);
        if (!parser_accept(&ahead, "."))
            return false;
    }
    return token_is(&ahead.token, "*");
}

static bool parse_change(Parser *parser, StarChange *change, bool replaces) {
    *change = (StarChange){.column.offset = parser->token.offset};
    if (replaces)
        change->expression = parse_expression(parser);
    else
        change->column.text = parse_dotted_name(parser);
    if (failed(parser->arena->ctx) || !parser_expect(parser, "AS"))
        return false;
    Name *name = replaces ? &change->column : &change->name;
    name->offset = parser->token.offset;
    name->text = parser_name(parser);
    return name->text &&
           (*name->text || fail_at(parser->arena->ctx, parser->source, name->offset, "a name cannot be empty"));
}

// What follows REPLACE or RENAME. A single change needs no parentheses.
static bool parse_changes(Parser *parser, SelectItem *item, bool replaces) {
    const bool is_list = parser_accept(parser, "(");
    do {
        StarChange *changes = arena_grow(parser->arena, item->changes, item->change_count, sizeof *changes);
        if (!changes || !check_column_count(parser, item->change_count))
            return false;
        item->changes = changes;
        if (!parse_change(parser, &changes[item->change_count++], replaces))
            return false;
    } while (is_list && parser_accept(parser, ",") && !token_is(&parser->token, ")"));
    return !is_list || parser_expect(parser, ")");
}

static bool parse_star(Parser *parser, SelectItem *item) {
    if (!token_is(&parser->token, "*")) {
        item->qualifier = parse_dotted_name(parser);
        if (!item->qualifier)
            return false;
        parser_advance(parser);
    }
    parser_advance(parser);
    if (parser_accept(parser, "EXCLUDE") && !parse_names(parser, true, &item->excluded))
        return false;
    if ((parser_accept(parser, "REPLACE") && !parse_changes(parser, item, true)) ||
        (parser_accept(parser, "RENAME") && !parse_changes(parser, item, false)))
        return false;
    const Token *token = &parser->token;
    if (token_is(token, "LIKE") || token_is(token, "ILIKE"))
        return fail_at(parser->arena->ctx, parser->source, token->offset,
                       "%.*s after * is not supported; use * EXCLUDE (...) and list the columns", (int)token->text.size,
                       token->text.data);
    return true;
}

static bool parse_item(Parser *parser, SelectItem *item) {
    *item = (SelectItem){.offset = parser->token.offset};
    if (at_star(parser))
        return parse_star(parser, item);
    item->expression = parse_expression(parser);
    if (!item->expression)
        return false;
    item->text = (Bytes){parser->source->text.data + item->offset, parser->taken - item->offset};
    return parse_alias(parser, &item->alias);
}

// A column may be called `group`, `order`, `limit` or `offset`.
bool parser_continues_list(Parser *parser) {
    if (!parser_accept(parser, ","))
        return false;
    const Token next = parser_peek(parser);
    if (token_is(&parser->token, "GROUP") || token_is(&parser->token, "ORDER"))
        return !token_is(&next, "BY");
    if (token_is(&parser->token, "LIMIT") || token_is(&parser->token, "OFFSET"))
        return next.kind != TOKEN_NUMBER && next.kind != TOKEN_PARAMETER;
    return parser->token.kind != TOKEN_END && !token_is(&parser->token, ";") && !token_is(&parser->token, ")") &&
           !token_is_any(&parser->token, CLAUSE_WORDS);
}

static bool parse_items(Parser *parser, Select *select) {
    select->distinct = parser_accept(parser, "DISTINCT");
    if (!select->distinct) {
        (void)parser_accept(parser, "ALL");
    } else if (parser_accept(parser, "ON")) {
        Syntax *keys = syntax_new(parser, SYNTAX_FUNCTION, parser->token.offset);
        select->distinct = false;
        select->distinct_on = parser_expect(parser, "(") ? parse_list(parser, keys) : NULL;
        if (!select->distinct_on || !check_column_count(parser, select->distinct_on->operand_count - 1))
            return false;
    }
    do {
        SelectItem *items = arena_grow(parser->arena, select->items, select->item_count, sizeof *items);
        if (!items || !check_column_count(parser, select->item_count))
            return false;
        select->items = items;
        if (!parse_item(parser, &items[select->item_count++]))
            return false;
    } while (parser_continues_list(parser));
    return true;
}

static bool parse_condition(Parser *parser, const char *keyword, const Syntax **condition) {
    if (!parser_accept(parser, keyword))
        return true;
    *condition = parse_expression(parser);
    return *condition != NULL;
}

static bool add_star(const Parser *parser, Select *select, size_t offset) {
    select->items = arena_copy(parser->arena, &(SelectItem){.offset = offset}, sizeof(SelectItem));
    select->item_count = 1;
    return select->items != NULL;
}

bool parse_select(Parser *parser, Select *select) {
    const size_t offset = parser->token.offset;
    const uint32_t outer = parser_measure(parser);
    uint32_t tables = 0;
    const bool from_is_first = token_is(&parser->token, "FROM");
    if (!from_is_first && (!parser_expect(parser, "SELECT") || !parse_items(parser, select)))
        return false;
    if (parser_accept(parser, "FROM")) {
        select->from = parse_from(parser, &tables);
        if (!select->from)
            return false;
    }
    if (from_is_first &&
        !(parser_accept(parser, "SELECT") ? parse_items(parser, select) : add_star(parser, select, offset)))
        return false;
    return parse_condition(parser, "WHERE", &select->where) &&
           (!parser_accept(parser, "GROUP") || parse_groups(parser, select)) &&
           parse_condition(parser, "HAVING", &select->having) &&
           (!parser_accept(parser, "WINDOW") || parse_named_windows(parser, select)) &&
           parse_condition(parser, "QUALIFY", &select->qualify) &&
           (select->window_count || !parser_accept(parser, "WINDOW") || parse_named_windows(parser, select)) &&
           parser_end_measure(parser, outer, tables, offset);
}
