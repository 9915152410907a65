// SQL that other systems have and relmr does not. It is known by its first words, so that the error can name it.
#include "front/parse/parser.h"

typedef struct {
    const char *first;
    const char *second; // NULL for any
    const char *problem;
} Unsupported;

// After an expression or a table. None of these is taken for an alias.
static const Unsupported CLAUSES[] = {
    {"OVER", NULL, "OVER follows a call of a window function or an aggregate, such as sum(x) OVER (ORDER BY t)"},
    {"COLLATE", NULL, "COLLATE is not supported; strings compare as bytes, and lower() ignores case"},
    {"ISNULL", NULL, "ISNULL is not supported; write IS NULL"},
    {"NOTNULL", NULL, "NOTNULL is not supported; write IS NOT NULL"},
    {"NOT", "NULL", "NOT NULL is not supported; write IS NOT NULL"},
    {"GLOB", NULL, "GLOB is not supported; use LIKE"},
    {"NOT", "GLOB", "GLOB is not supported; use LIKE"},
    {"REGEXP", NULL, "this operator is not supported; write regexp_matches(text, pattern)"},
    {"NOT", "REGEXP", "this operator is not supported; write regexp_matches(text, pattern)"},
    {"RLIKE", NULL, "this operator is not supported; write regexp_matches(text, pattern)"},
    {"AT", "TIME", "AT TIME ZONE is not supported; times are in UTC, so add an INTERVAL for local ones"},
    {"CROSS", "APPLY", "APPLY is not supported; write JOIN LATERAL"},
    {"OUTER", "APPLY", "APPLY is not supported; write JOIN LATERAL"},
    {"POSITIONAL", NULL, "POSITIONAL joins are not supported; join on rowid"},
    {"RIGHT", "SEMI", "RIGHT SEMI JOIN is not supported; swap the tables and write SEMI JOIN"},
    {"RIGHT", "ANTI", "RIGHT ANTI JOIN is not supported; swap the tables and write ANTI JOIN"},
    {"TABLESAMPLE", NULL, "TABLESAMPLE is not supported; for a hundredth, write WHERE hash(rowid) % 100 = 0"},
    {"USING", "SAMPLE", "USING SAMPLE is not supported; for a hundredth, write WHERE hash(rowid) % 100 = 0"},
    {"PIVOT", NULL, "PIVOT is not supported"},
    {"UNPIVOT", NULL, "UNPIVOT is not supported"},
    {"WITH", "ORDINALITY", "WITH ORDINALITY follows unnest(), range() or generate_series(); a stored table has rowid"},
    {"WITH", "ROLLUP", "WITH ROLLUP follows plain keys of GROUP BY"},
    {"WITH", "CUBE", "WITH CUBE follows plain keys of GROUP BY"},
    {"WITH", "TIES", "WITH TIES is not supported; write QUALIFY rank() OVER (ORDER BY ...) <= n"},
    {"BY", "NAME", "BY NAME follows UNION or UNION ALL"},
    {"CORRESPONDING", NULL,
     "CORRESPONDING is not supported; write UNION BY NAME, or list the columns in the same order"},
    {"MINUS", "SELECT", "MINUS is not supported; write EXCEPT"},
    {"FETCH", NULL, "FETCH stands at the end of a query, as in FETCH FIRST 5 ROWS ONLY"},
    {"FOR", "UPDATE", "FOR UPDATE is not supported"},
    {"INTO", NULL, "INTO is not supported; write COPY (query) TO 'OUTPUT'"},
};

// Where a value begins.
static const Unsupported OPERANDS[] = {
    {"ANY", "(", "ANY is not supported but after a comparison, as in x > ANY (query)"},
    {"SOME", "(", "SOME is not supported but after a comparison, as in x > SOME (query)"},
    {"ALL", "(", "ALL is not supported but after a comparison, as in x > ALL (query)"},
    {"ROLLUP", "(", "ROLLUP stands only in GROUP BY, and not within a ROLLUP, a CUBE or an expression"},
    {"CUBE", "(", "CUBE stands only in GROUP BY, and not within a ROLLUP, a CUBE or an expression"},
    {"GROUPING", "SETS", "GROUPING SETS stands only in GROUP BY, and not within a ROLLUP, a CUBE or an expression"},
    {"VALUES", "(", "syntax error: VALUES needs parentheses of its own"},
    {"COLUMNS", "(", "COLUMNS() is not supported; list the columns, or use * EXCLUDE (...)"},
    {"ARRAY", "(", "ARRAY(query) is not supported; an array has a fixed length, as in [x, y, z]"},
};

static const char *find(const Parser *parser, const Unsupported *entries, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!token_is(&parser->token, entries[i].first))
            continue;
        const Token next = parser_peek(parser);
        if (!entries[i].second || token_is(&next, entries[i].second))
            return entries[i].problem;
    }
    return NULL;
}

const char *unsupported_clause(const Parser *parser) {
    return find(parser, CLAUSES, COUNT_OF(CLAUSES));
}

const char *unsupported_operand(const Parser *parser) {
    const bool time = token_is(&parser->token, "TIME");
    if (time || token_is(&parser->token, "TOP")) {
        const TokenKind next = parser_peek(parser).kind;
        if (next == TOKEN_STRING || next == TOKEN_NUMBER)
            return time ? "TIME is not supported; a time of day is an INTERVAL, such as t - CAST(t AS DATE)"
                        : "TOP is not supported; write LIMIT";
    }
    return find(parser, OPERANDS, COUNT_OF(OPERANDS));
}
