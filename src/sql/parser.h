// Recursive descent over SQL. A function that fails returns false or NULL, after an error that points at the place.
#pragma once

#include "sql/lexer.h"
#include "sql/syntax.h"

typedef struct {
    Arena *arena;
    const Source *source;
    Token token; // the next one to be taken
    uint32_t nesting;
} Parser;

// Parses text that is one expression and nothing else.
const Syntax *parse_lone_expression(Arena *arena, const Source *source);

// Stops at the first token that cannot continue the expression.
const Syntax *parse_expression(Parser *parser);

// What every rule of the grammar is made of.

bool parser_start(Parser *parser, Arena *arena, const Source *source);
void parser_advance(Parser *parser);
Token parser_peek(const Parser *parser);

// Takes the next token if it is this word or symbol.
bool parser_accept(Parser *parser, const char *spelling);
bool parser_expect(Parser *parser, const char *spelling);

// Fails because the next token is not what is `wanted`, which is in words.
void parser_unexpected(const Parser *parser, const char *wanted);

// Takes a word or a quoted name.
const char *parser_name(Parser *parser);

// Every rule that can come back to itself stands between these two, which bound the stack.
bool parser_enter(Parser *parser);
void parser_leave(Parser *parser);

Syntax *syntax_new(const Parser *parser, SyntaxKind kind, size_t offset);

// Returns `node` with one more operand. Either may be NULL, and then so is the result.
Syntax *syntax_add(const Parser *parser, Syntax *node, const Syntax *operand);

// A literal, a name, a call, CASE, CAST or parentheses, with any [index] and ::type after it.
const Syntax *parse_operand(Parser *parser);

// Adds to `node` expressions with commas between them, and takes the `)` after them.
Syntax *parse_list(Parser *parser, Syntax *node);

// The literal that a number token stands for, or its negative.
const Syntax *parse_number(Parser *parser, bool negative);
