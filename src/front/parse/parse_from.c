// The FROM clause. Joins group to the left, and bind more tightly than commas.
#include "front/parse/parser.h"

static const char *const SERIES[] = {"range", "generate_series", "unnest", NULL};
static const char *const JOIN_STARTS[] = {"JOIN",  "INNER",   "LEFT", "RIGHT", "FULL",
                                          "CROSS", "NATURAL", "SEMI", "ANTI",  NULL};

static From *from_new(const Parser *parser, FromKind kind, size_t offset) {
    From *from = ARENA_NEW(parser->arena, From, 1);
    if (from)
        *from = (From){.kind = kind, .offset = offset};
    return from;
}

From *parse_table_name(Parser *parser) {
    From *from = from_new(parser, FROM_NAME, parser->token.offset);
    if (!from)
        return NULL;
    if (parser_at_plain_name(parser)) {
        from->name = parser_name(parser);
        const bool is_path = token_is(&parser->token, ".") || token_is(&parser->token, "/");
        if (from->name && is_path)
            return parser_refuse(parser, from->offset,
                                 "syntax error: a file's name needs single quotes, as in 'data.h5:/path'");
        return from->name ? from : NULL;
    }
    const Syntax *text = parse_string_or_parameter(parser, "a table's name, or a 'FILE:PATH' in single quotes");
    if (!text)
        return NULL;
    from->kind = text->kind == SYNTAX_PARAMETER ? FROM_PARAMETER : FROM_STRING;
    from->name = text->kind == SYNTAX_PARAMETER ? text->name : text->value.string.data;
    return from;
}

static From *parse_table_function(Parser *parser) {
    const Token name = parser->token;
    if (parser_at_table_call(parser)) {
        From *from = from_new(parser, FROM_CALL, name.offset);
        return from && parse_table_call(parser, &from->call) ? from : NULL;
    }
    if (!token_is_any(&name, SERIES)) {
        (void)fail_at(
            parser->arena->ctx, parser->source, name.offset,
            "the table function %.*s() is not supported; FROM takes range(), generate_series(), unnest(), "
            "text('FILE', option = value), grid('FILE', 'name'), attributes('FILE:PATH'), or a 'FILE:PATH' by itself",
            (int)min_u64(name.text.size, 200), name.text.data);
        return NULL;
    }
    Syntax *call = syntax_new(parser, SYNTAX_FUNCTION, name.offset);
    From *from = from_new(parser, FROM_SERIES, name.offset);
    if (!call || !from)
        return NULL;
    call->name = parser_name(parser);
    parser_advance(parser);
    from->series.call = parse_list(parser, call);
    from->series.with_ordinality = parser_at_words(parser, "WITH", "ORDINALITY") && parser_accept(parser, "WITH") &&
                                   parser_accept(parser, "ORDINALITY");
    return failed(parser->arena->ctx) ? NULL : from;
}

const Query *parse_whole_table(Parser *parser) {
    const size_t offset = parser->token.offset;
    const Token next = parser_peek(parser);
    const bool is_call = parser_at_table_call(parser) || (token_is_any(&parser->token, SERIES) && token_is(&next, "("));
    const From *from = is_call ? parse_table_function(parser) : parse_table_name(parser);
    SelectItem *star = ARENA_NEW(parser->arena, SelectItem, 1);
    Query *query = ARENA_NEW(parser->arena, Query, 1);
    if (!from || !star || !query)
        return NULL;
    if (token_is(&parser->token, "("))
        return parser_refuse(parser, parser->token.offset,
                             "a list of columns is not supported here; write a query with SELECT");
    star->offset = offset;
    *query = (Query){.kind = QUERY_SELECT, .offset = offset, .select = {.item_count = 1, .items = star, .from = from}};
    return query;
}

static From *parse_derived(Parser *parser, size_t offset, const Query *first) {
    From *from = from_new(parser, FROM_QUERY, offset);
    if (!from)
        return NULL;
    from->query = parse_query(parser, first);
    return from->query ? from : NULL;
}

static bool count_table(const Parser *parser, uint32_t *tables) {
    return ++*tables <= LIMIT_JOIN_TABLES || fail_at(parser->arena->ctx, parser->source, parser->token.offset,
                                                     "this join is past the limit of %d tables", LIMIT_JOIN_TABLES);
}

// What follows `(`, up to the `)`.
static From *parse_enclosed(Parser *parser, size_t offset, uint32_t *tables) {
    if (parser_at_query(parser))
        return count_table(parser, tables) ? parse_derived(parser, offset, NULL) : NULL;
    if (!parser_enter(parser))
        return NULL;
    const From *inner = parse_from(parser, tables);
    parser_leave(parser);
    if (inner && inner->kind == FROM_QUERY && !inner->alias.text && parser_continues_query(parser))
        return parse_derived(parser, offset, inner->query);
    return inner ? arena_copy(parser->arena, inner, sizeof *inner) : NULL;
}

// LATERAL changes nothing, since any table may read those before it. It is a table's name only in quotes.
static From *parse_unaliased(Parser *parser, uint32_t *tables) {
    (void)parser_accept(parser, "LATERAL");
    const size_t offset = parser->token.offset;
    if (parser_accept(parser, "(")) {
        From *from = parse_enclosed(parser, offset, tables);
        return from && parser_expect(parser, ")") ? from : NULL;
    }
    if (!count_table(parser, tables))
        return NULL;
    if (parser_at_values(parser)) {
        From *from = from_new(parser, FROM_QUERY, offset);
        return from && (from->query = parse_values(parser)) ? from : NULL;
    }
    const Token next = parser_peek(parser);
    const bool is_call = token_is(&next, "(") && parser_at_plain_name(parser);
    return is_call ? parse_table_function(parser) : parse_table_name(parser);
}

// ASOF, NEAREST, APPROX and EXACT are names, unless the token after them says otherwise.
static bool at_asof(const Parser *parser) {
    if (!token_is(&parser->token, "ASOF"))
        return false;
    const Token next = parser_peek(parser);
    return token_is_any(&next, JOIN_STARTS);
}

static bool at_nearest(const Parser *parser) {
    if (!token_is(&parser->token, "NEAREST"))
        return parser_at_words(parser, "APPROX", "NEAREST") || parser_at_words(parser, "EXACT", "NEAREST");
    const Token next = parser_peek(parser);
    return next.kind == TOKEN_NUMBER || next.kind == TOKEN_PARAMETER || token_is(&next, "-") || token_is(&next, "BY");
}

static const From *parse_table(Parser *parser, uint32_t *tables) {
    From *from = parse_unaliased(parser, tables);
    Name alias = {0};
    if (!from || !(at_asof(parser) || at_nearest(parser) || parse_alias(parser, &alias)))
        return NULL;
    if (!alias.text)
        return from;
    from->alias = alias;
    if (!token_is(&parser->token, "("))
        return from;
    if (from->columns.count)
        return parser_refuse(parser, parser->token.offset, "a second list of column names is not supported");
    return parse_names(parser, false, &from->columns) ? from : NULL;
}

static JoinKind parse_join_kind(Parser *parser) {
    const bool left = parser_accept(parser, "LEFT");
    if (parser_accept(parser, "SEMI"))
        return JOIN_SEMI;
    if (parser_accept(parser, "ANTI"))
        return JOIN_ANTI;
    JoinKind kind = JOIN_INNER;
    if (left)
        kind = JOIN_LEFT;
    else if (parser_accept(parser, "RIGHT"))
        kind = JOIN_RIGHT;
    else if (parser_accept(parser, "FULL"))
        kind = JOIN_FULL;
    (void)parser_accept(parser, kind == JOIN_INNER ? "INNER" : "OUTER");
    return kind;
}

// The search is exact, whether APPROX or EXACT is written.
static const NearestSyntax *parse_nearest(Parser *parser) {
    NearestSyntax *nearest = ARENA_NEW(parser->arena, NearestSyntax, 1);
    (void)(parser_accept(parser, "APPROX") || parser_accept(parser, "EXACT"));
    parser_advance(parser);
    if (!nearest || (!token_is(&parser->token, "BY") && !(nearest->count = parse_expression(parser))) ||
        !parser_expect(parser, "BY"))
        return NULL;
    nearest->is_similarity = parser_accept(parser, "SIMILARITY");
    if (!nearest->is_similarity && !parser_accept(parser, "DISTANCE")) {
        parser_unexpected(parser, "DISTANCE or SIMILARITY, as in NEAREST BY DISTANCE abs(a.t - b.t)");
        return NULL;
    }
    nearest->measure = parse_expression(parser);
    return nearest->measure ? nearest : NULL;
}

static bool parse_join_condition(Parser *parser, From *join, bool wanted) {
    if (wanted && at_nearest(parser)) {
        join->join.nearest =
            join->join.is_asof ? parser_refuse(parser, parser->token.offset, "a join is ASOF or NEAREST, and not both")
                               : parse_nearest(parser);
        if (!join->join.nearest)
            return false;
    }
    const bool given = token_is(&parser->token, "ON") || token_is(&parser->token, "USING");
    wanted &= given || !join->join.nearest;
    if (unsupported_clause(parser) || (wanted && !given)) {
        parser_unexpected(parser, join->join.is_asof ? "ON or USING, as in ON a.t >= b.t"
                                                     : "ON or USING (for every pair of rows, write CROSS JOIN)");
        return false;
    }
    if (!wanted)
        return true;
    if (parser_accept(parser, "USING"))
        return parse_names(parser, false, &join->join.using);
    parser_advance(parser);
    join->join.on = parse_expression(parser);
    return join->join.on != NULL;
}

static bool at_join(const Parser *parser) {
    return at_asof(parser) || (token_is_any(&parser->token, JOIN_STARTS) && !unsupported_clause(parser));
}

static const From *parse_joins(Parser *parser, const From *from, uint32_t *tables);

// Joins that come before the ON make up the right side: a JOIN b JOIN c ON p ON q.
static const From *parse_join(Parser *parser, const From *left, uint32_t *tables) {
    From *join = from_new(parser, FROM_JOIN, parser->token.offset);
    if (!join)
        return NULL;
    join->join.is_asof = parser_accept(parser, "ASOF");
    const bool cross = parser_accept(parser, "CROSS");
    join->join.natural = !cross && parser_accept(parser, "NATURAL");
    join->join.kind = cross ? JOIN_INNER : parse_join_kind(parser);
    join->join.left = left;
    const bool has_condition = !cross && !join->join.natural;
    if (!has_condition && (join->join.is_asof || token_is(&parser->token, "ASOF")))
        return parser_refuse(parser, join->offset, "an ASOF join is neither CROSS nor NATURAL; it needs ON or USING");
    if (token_is(&parser->token, "ASOF"))
        return parser_refuse(parser, parser->token.offset, "syntax error: ASOF comes first, as in ASOF LEFT JOIN");
    join->join.right = parser_expect(parser, "JOIN") ? parse_table(parser, tables) : NULL;
    if (join->join.right && has_condition && at_join(parser)) {
        if (!parser_enter(parser))
            return NULL;
        join->join.right = parse_joins(parser, join->join.right, tables);
        parser_leave(parser);
    }
    return join->join.right && parse_join_condition(parser, join, has_condition) ? join : NULL;
}

// `from` is the first table, and may be NULL.
static const From *parse_joins(Parser *parser, const From *from, uint32_t *tables) {
    while (from && at_join(parser))
        from = parse_join(parser, from, tables);
    return from;
}

static const From *parse_listed(Parser *parser, uint32_t *tables) {
    const From *from = parse_joins(parser, parse_table(parser, tables), tables);
    if (from && (at_nearest(parser) || token_is(&parser->token, "NEAREST")))
        return parser_refuse(parser, parser->token.offset,
                             "syntax error: NEAREST follows the right table of a JOIN, as in "
                             "a JOIN b NEAREST BY DISTANCE abs(a.t - b.t) ON a.k = b.k");
    const bool is_stray = from && from->kind == FROM_JOIN && !from->join.on && !from->join.using.count &&
                          (token_is(&parser->token, "ON") || token_is(&parser->token, "USING")) &&
                          !unsupported_clause(parser);
    return is_stray ? parser_refuse(parser, parser->token.offset,
                                    "syntax error: a CROSS or NATURAL join takes no ON or USING")
                    : from;
}

const From *parse_from(Parser *parser, uint32_t *tables) {
    const From *from = parse_listed(parser, tables);
    while (from && parser_accept(parser, ",")) {
        From *product = from_new(parser, FROM_JOIN, parser->token.offset);
        if (!product)
            return NULL;
        product->join.kind = JOIN_INNER;
        product->join.left = from;
        product->join.right = parse_listed(parser, tables);
        from = product->join.right ? product : NULL;
    }
    return from;
}
