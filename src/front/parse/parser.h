// Recursive descent over SQL. A function that fails returns false or NULL, after an error that points at the place.
#pragma once

#include "front/parse/lexer.h"
#include "front/parse/query_syntax.h"

typedef struct {
    Arena *arena;
    const Source *source;
    Token token;  // the next one to be taken
    size_t taken; // where the last token taken ends
    uint32_t nesting;
    uint32_t query_nesting; // what `nesting` is directly inside the innermost query
    uint32_t deepest;       // the depth of the deepest tree since parser_measure()
    bool lone;              // the text is one expression, which has no tables or parameters to refer to
} Parser;

// Parses text that is one expression and nothing else.
const Syntax *parse_lone_expression(Arena *arena, const Source *source);

// Skips empty statements. False at the end of the text.
bool parser_find_statement(Parser *parser);

// Takes one statement, up to its semicolon. The parser's arena may be changed between statements.
bool parse_statement(Parser *parser, StatementSyntax *statement);

// Stops at the first token that cannot continue the expression.
const Syntax *parse_expression(Parser *parser);

// What every rule of the grammar is made of.

bool parser_start(Parser *parser, Arena *arena, const Source *source);
void parser_advance(Parser *parser);
Token parser_peek(const Parser *parser);

// Whether the next two tokens are these words or symbols.
bool parser_at_words(const Parser *parser, const char *first, const char *second);

// Takes the next token if it is this word or symbol.
bool parser_accept(Parser *parser, const char *spelling);
bool parser_expect(Parser *parser, const char *spelling);

// Fails because the next token is not what is `wanted`, which is in words.
void parser_unexpected(const Parser *parser, const char *wanted);

// Fails with `problem`. Always NULL.
void *parser_refuse(const Parser *parser, size_t offset, const char *problem);

// The error for the syntax that begins at the next token, if it is SQL that is not supported; else NULL.
const char *unsupported_clause(const Parser *parser);
const char *unsupported_operand(const Parser *parser);

// Takes a word or a quoted name.
const char *parser_name(Parser *parser);

// Every rule that can come back to itself stands between these two, which bound the stack.
bool parser_enter(Parser *parser);
void parser_leave(Parser *parser);

// Between these two, trees are measured. `levels` stand above the deepest, and the sum has a limit, so that
// a walk through expressions, joins and subqueries together is bounded too.
uint32_t parser_measure(Parser *parser);
bool parser_end_measure(Parser *parser, uint32_t outer, uint32_t levels, size_t offset);

Syntax *syntax_new(const Parser *parser, SyntaxKind kind, size_t offset);

// Returns `node` with one more operand. Either may be NULL, and then so is the result.
Syntax *syntax_add(Parser *parser, Syntax *node, const Syntax *operand);

// A literal, a name, a call, CASE, CAST or parentheses, with any [index] and ::type after it.
const Syntax *parse_operand(Parser *parser);

// The name of a type, and a CAST to one. `operand` may be NULL, and then so is the result.
bool parse_type(Parser *parser, Type *type);
const Syntax *syntax_cast(Parser *parser, size_t offset, const Syntax *operand, Type type);

// DATE '…', TIMESTAMP '…' and the forms of INTERVAL. Before anything else, those words are names.
bool parser_at_time(const Parser *parser);
const Syntax *parse_time(Parser *parser);

// What follows `EXTRACT(`.
Syntax *parse_extract(Parser *parser, Syntax *call);

// Adds to `node` expressions with commas between them, and takes the `)` after them.
Syntax *parse_list(Parser *parser, Syntax *node);

// The literal that a number token stands for, or its negative.
const Syntax *parse_number(Parser *parser, bool negative);

// An expression that ends before IN, or any looser operator.
const Syntax *parse_before_in(Parser *parser);

// What follows `name(`.
const Syntax *parse_call(Parser *parser, size_t offset, const char *name);

// What follows `(`: an expression or a query, but not the `)`.
const Syntax *parse_expression_or_query(Parser *parser, size_t offset);

// Takes a string, as a literal, or a $name.
const Syntax *parse_string_or_parameter(Parser *parser, const char *wanted);

bool parser_at_query(const Parser *parser);

// Only what follows `((query)` shows whether the outer parentheses hold a query too.
bool parser_continues_query(const Parser *parser);

// `first`, unless NULL, is the query's first operand, which has been taken with its parentheses.
const Query *parse_query(Parser *parser, const Query *first);

// `name [(columns)] AS`
bool parse_query_name(Parser *parser, NamedQuery *named);

// What follows ORDER.
bool parse_order(Parser *parser, bool takes_all, const OrderItem **items, uint32_t *count);

// What follows OVER.
const WindowSyntax *parse_over(Parser *parser);

// What follows WINDOW.
bool parse_named_windows(Parser *parser, Select *select);

// From SELECT, or from a FROM that comes first, up to the end of QUALIFY.
bool parse_select(Parser *parser, Select *select);

// Takes a comma, and says whether a list of a SELECT goes on after it. Such a list may end in a comma.
bool parser_continues_list(Parser *parser);

// What follows GROUP.
bool parse_groups(Parser *parser, Select *select);

// Whether `VALUES (` comes next.
bool parser_at_values(const Parser *parser);
const Query *parse_values(Parser *parser);

// Takes a table, and gives SELECT * FROM it.
const Query *parse_whole_table(Parser *parser);

// Counts its tables in `tables`.
const From *parse_from(Parser *parser, uint32_t *tables);

// A table's name, 'TABLE' or $name.
From *parse_table_name(Parser *parser);

// Whether `text(`, `grid(` or `attributes(` comes next.
bool parser_at_table_call(const Parser *parser);

// Takes that and all up to its `)`.
bool parse_table_call(Parser *parser, TableCall *call);

// Whether the next token is a name that means nothing else after an expression or a table.
bool parser_at_plain_name(const Parser *parser);

// Leaves `alias` as it is when there is none.
bool parse_alias(Parser *parser, Name *alias);

// Names in parentheses. With `dotted` they may be qualified, and a single one needs no parentheses.
bool parse_names(Parser *parser, bool dotted, NameList *list);
