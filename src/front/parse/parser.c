#include "front/parse/parser.h"

#include <stdio.h>

enum { LONGEST_QUOTED_TOKEN = 60 };

bool parser_start(Parser *parser, Arena *arena, const Source *source) {
    if (source->text.size > LIMIT_SQL_BYTES)
        return fail(arena->ctx, STATUS_USAGE, "%s is past the limit of %d MiB of SQL", source->label,
                    LIMIT_SQL_BYTES >> 20);
    *parser = (Parser){.arena = arena, .source = source, .token = token_at(source->text, 0)};
    return true;
}

Token parser_peek(const Parser *parser) {
    return token_at(parser->source->text, parser->token.offset + parser->token.text.size);
}

void parser_advance(Parser *parser) {
    parser->taken = parser->token.offset + parser->token.text.size;
    parser->token = parser_peek(parser);
}

bool parser_at_words(const Parser *parser, const char *first, const char *second) {
    if (!token_is(&parser->token, first))
        return false;
    const Token next = parser_peek(parser);
    return token_is(&next, second);
}

bool parser_accept(Parser *parser, const char *spelling) {
    if (!token_is(&parser->token, spelling))
        return false;
    parser_advance(parser);
    return true;
}

// A file ends in blank lines and comments, where a caret would show nothing.
static size_t end_place(const Parser *parser) {
    const Bytes text = parser->source->text;
    return memchr(text.data + parser->taken, '\n', text.size - parser->taken) ? parser->taken : text.size;
}

void parser_unexpected(const Parser *parser, const char *wanted) {
    Context *ctx = parser->arena->ctx;
    const Token *token = &parser->token;
    const char *unsupported = unsupported_clause(parser);
    if (unsupported)
        record_failure(ctx, STATUS_USAGE, "%s", unsupported);
    else if (token->kind == TOKEN_INVALID)
        record_failure(ctx, STATUS_USAGE, "syntax error: %s", token->problem);
    else if (token->kind == TOKEN_END)
        record_failure(ctx, STATUS_USAGE, "syntax error: expected %s, but the text ends", wanted);
    else if (token->text.size > LONGEST_QUOTED_TOKEN)
        record_failure(ctx, STATUS_USAGE, "syntax error: expected %s", wanted);
    else
        record_failure(ctx, STATUS_USAGE, "syntax error: expected %s, but found `%.*s`", wanted, (int)token->text.size,
                       token->text.data);
    source_point(ctx, parser->source, token->kind == TOKEN_END ? end_place(parser) : token->offset);
}

void *parser_refuse(const Parser *parser, size_t offset, const char *problem) {
    (void)fail_at(parser->arena->ctx, parser->source, offset, "%s", problem);
    return NULL;
}

bool parser_expect(Parser *parser, const char *spelling) {
    if (parser_accept(parser, spelling))
        return true;
    char wanted[32];
    (void)snprintf(wanted, sizeof wanted, "`%s`", spelling);
    parser_unexpected(parser, wanted);
    return false;
}

const char *parser_name(Parser *parser) {
    const Token token = parser->token;
    if (token.kind != TOKEN_WORD && token.kind != TOKEN_QUOTED_NAME) {
        parser_unexpected(parser, "a name");
        return NULL;
    }
    parser_advance(parser);
    return token.kind == TOKEN_WORD ? arena_copy(parser->arena, token.text.data, token.text.size)
                                    : unquote(parser->arena, token.text);
}

bool parser_enter(Parser *parser) {
    // The outermost level is not nested in anything.
    if (parser->nesting > LIMIT_NESTING)
        return fail_at(parser->arena->ctx, parser->source, parser->token.offset,
                       "the nesting is past the limit of %d levels", LIMIT_NESTING);
    parser->nesting++;
    return true;
}

void parser_leave(Parser *parser) {
    parser->nesting--;
}

uint32_t parser_measure(Parser *parser) {
    const uint32_t outer = parser->deepest;
    parser->deepest = 0;
    return outer;
}

bool parser_end_measure(Parser *parser, uint32_t outer, uint32_t levels, size_t offset) {
    const uint32_t depth = parser->deepest + levels;
    parser->deepest = (uint32_t)max_u64(outer, depth);
    return depth <= EXPR_MAX_DEPTH + LIMIT_NESTING ||
           fail_at(parser->arena->ctx, parser->source, offset,
                   "the nesting of subqueries, joins and operators together is past the limit of %d",
                   EXPR_MAX_DEPTH + LIMIT_NESTING);
}

Syntax *syntax_new(const Parser *parser, SyntaxKind kind, size_t offset) {
    Syntax *node = ARENA_NEW(parser->arena, Syntax, 1);
    if (node)
        *node = (Syntax){.kind = kind, .offset = offset, .depth = 1};
    return node;
}

Syntax *syntax_add(Parser *parser, Syntax *node, const Syntax *operand) {
    if (!node || !operand)
        return NULL;
    if (operand->depth >= EXPR_MAX_DEPTH) {
        (void)fail_at(parser->arena->ctx, parser->source, node->offset,
                      "the nesting of operators is past the limit of %d; group a long chain with parentheses",
                      EXPR_MAX_DEPTH);
        return NULL;
    }
    node->operands =
        (const Syntax **)arena_grow(parser->arena, (const void *)node->operands, node->operand_count, sizeof(Syntax *));
    if (!node->operands)
        return NULL;
    node->operands[node->operand_count++] = operand;
    node->depth = (uint32_t)max_u64(node->depth, operand->depth + 1);
    parser->deepest = (uint32_t)max_u64(parser->deepest, node->depth);
    return node;
}

Syntax *parse_list(Parser *parser, Syntax *node) {
    do
        node = node ? syntax_add(parser, node, parse_expression(parser)) : NULL;
    while (node && parser_accept(parser, ",") && !token_is(&parser->token, ")"));
    return node && parser_expect(parser, ")") ? node : NULL;
}

const Syntax *parse_lone_expression(Arena *arena, const Source *source) {
    Parser parser;
    if (!parser_start(&parser, arena, source))
        return NULL;
    parser.lone = true;
    const Syntax *expression = parse_expression(&parser);
    if (!expression || parser.token.kind == TOKEN_END)
        return expression;
    parser_unexpected(&parser, "an operator or the end of the expression");
    return NULL;
}
