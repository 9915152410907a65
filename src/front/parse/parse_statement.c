// The statements of a job.
#include "front/parse/parser.h"

static const char *const OTHER_STATEMENTS[] = {
    "INSERT", "UPDATE", "DELETE", "MERGE",  "TRUNCATE", "ALTER",   "SET",     "RESET",      "PRAGMA",  "USE",
    "ATTACH", "DETACH", "BEGIN",  "COMMIT", "ROLLBACK", "CALL",    "PREPARE", "EXECUTE",    "INSTALL", "LOAD",
    "EXPORT", "IMPORT", "VACUUM", "GRANT",  "START",    "REPLACE", "ANALYZE", "CHECKPOINT", NULL};

bool parser_find_statement(Parser *parser) {
    while (token_is(&parser->token, ";"))
        parser_advance(parser);
    return parser->token.kind != TOKEN_END;
}

static const Query *parse_view(Parser *parser, StatementSyntax *statement) {
    statement->kind = STATEMENT_VIEW;
    statement->replaces = parser_accept(parser, "OR");
    if (statement->replaces && !parser_expect(parser, "REPLACE"))
        return NULL;
    // Every view is temporary.
    (void)(parser_accept(parser, "TEMP") || parser_accept(parser, "TEMPORARY"));
    if (!parser_accept(parser, "VIEW"))
        return parser_refuse(parser, parser->token.offset,
                             "CREATE is not supported but for CREATE VIEW; COPY (query) TO 'OUTPUT' stores a table");
    const Token next = parser_peek(parser);
    if (token_is(&parser->token, "IF") && token_is(&next, "NOT"))
        return parser_refuse(parser, parser->token.offset, "IF NOT EXISTS is not supported; a view lasts for one job");
    if (parse_query_name(parser, &statement->view))
        statement->view.query = parse_query(parser, NULL);
    return statement->view.query;
}

static bool parse_drop(Parser *parser, StatementSyntax *statement) {
    statement->kind = STATEMENT_DROP_VIEW;
    if (!parser_accept(parser, "VIEW"))
        return fail_at(parser->arena->ctx, parser->source, statement->offset,
                       "DROP is not supported but for DROP VIEW");
    const Token next = parser_peek(parser);
    statement->if_exists = token_is(&next, "EXISTS") && parser_accept(parser, "IF") && parser_accept(parser, "EXISTS");
    statement->view.name.offset = parser->token.offset;
    statement->view.name.text = parser_name(parser);
    return statement->view.name.text != NULL;
}

static const Query *parse_copy(Parser *parser, StatementSyntax *statement) {
    statement->kind = STATEMENT_COPY;
    if (parser_at_query(parser))
        return parser_refuse(parser, parser->token.offset, "syntax error: the query of a COPY needs parentheses");
    const bool enclosed = parser_accept(parser, "(");
    const Query *query = enclosed ? parse_query(parser, NULL) : parse_whole_table(parser);
    if (!query || (enclosed && !parser_expect(parser, ")")))
        return NULL;
    if (token_is(&parser->token, "FROM"))
        return parser_refuse(parser, parser->token.offset,
                             "COPY FROM is not supported; a query reads FROM 'FILE' directly");
    if (!parser_expect(parser, "TO"))
        return NULL;
    statement->output = parse_string_or_parameter(parser, "an 'OUTPUT' in single quotes, or a $name");
    if (!statement->output)
        return NULL;
    static const char *const options[] = {"(", "WITH", "FORMAT", "HEADER", "DELIMITER", "CSV", NULL};
    if (token_is_any(&parser->token, options))
        return parser_refuse(
            parser, parser->token.offset,
            "options of COPY are not supported; the output's name ends in .h5, .csv or .tsv, and text has a header");
    return query;
}

static const Query *parse_explain(Parser *parser, StatementSyntax *statement) {
    const bool is_enclosed = parser_at_words(parser, "(", "ANALYZE") && parser_accept(parser, "(");
    const bool runs = parser_accept(parser, "ANALYZE") || parser_accept(parser, "ANALYSE");
    if (is_enclosed && !parser_expect(parser, ")"))
        return NULL;
    statement->kind = runs ? STATEMENT_EXPLAIN_ANALYZE : STATEMENT_EXPLAIN;
    if (token_is(&parser->token, "COPY") || token_is(&parser->token, "CREATE"))
        return parser_refuse(parser, parser->token.offset,
                             "EXPLAIN takes a query; for a whole job, use the options --explain and --stats");
    return parse_query(parser, NULL);
}

static const Query *parse_any_statement(Parser *parser, StatementSyntax *statement) {
    const Token first = parser->token;
    if (parser_accept(parser, "CREATE"))
        return parse_view(parser, statement);
    if (parser_accept(parser, "COPY"))
        return parse_copy(parser, statement);
    if (parser_accept(parser, "EXPLAIN"))
        return parse_explain(parser, statement);
    if (token_is(&first, "SHOW"))
        return parser_refuse(parser, first.offset,
                             "SHOW is not supported; DESCRIBE lists a table's columns, and `relmr ls FILE` tables");
    if (token_is_any(&first, OTHER_STATEMENTS)) {
        (void)fail_at(parser->arena->ctx, parser->source, first.offset,
                      "%.*s is not supported; a job holds queries, CREATE VIEW, COPY and EXPLAIN", (int)first.text.size,
                      first.text.data);
        return NULL;
    }
    return parse_query(parser, NULL);
}

// Generators of queries, such as TPC-H's, print the number of rows after the semicolon, with -1 for all.
static bool parse_late_limit(Parser *parser, StatementSyntax *statement) {
    const Token next = parser_peek(parser);
    if (!token_is(&parser->token, ";") || !token_is(&next, "LIMIT"))
        return true;
    parser_advance(parser);
    parser_advance(parser);
    const Token after = parser_peek(parser);
    if (after.kind == TOKEN_NUMBER && bytes_are_word(after.text, "1") && parser_accept(parser, "-")) {
        parser_advance(parser);
        return true;
    }
    if (statement->kind != STATEMENT_QUERY || statement->query->limit)
        return fail_at(parser->arena->ctx, parser->source, next.offset,
                       "syntax error: a LIMIT after a semicolon must follow a query that has none");
    Query *limited = arena_copy(parser->arena, statement->query, sizeof *limited);
    if (limited)
        limited->limit = parse_expression(parser);
    statement->query = limited;
    return limited && limited->limit;
}

bool parse_statement(Parser *parser, StatementSyntax *statement) {
    *statement = (StatementSyntax){.kind = STATEMENT_QUERY, .offset = parser->token.offset};
    if (parser_accept(parser, "DROP"))
        (void)parse_drop(parser, statement);
    else
        statement->query = parse_any_statement(parser, statement);
    if (failed(parser->arena->ctx) || !parse_late_limit(parser, statement))
        return false;
    statement->text = (Bytes){parser->source->text.data + statement->offset, parser->taken - statement->offset};
    if (parser->token.kind == TOKEN_END || token_is(&parser->token, ";"))
        return true;
    parser_unexpected(parser, "`;` or the end of the statement");
    return false;
}
