#include "sql/parser.h"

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
    parser->token = parser_peek(parser);
}

bool parser_accept(Parser *parser, const char *spelling) {
    if (!token_is(&parser->token, spelling))
        return false;
    parser_advance(parser);
    return true;
}

void parser_unexpected(const Parser *parser, const char *wanted) {
    Context *ctx = parser->arena->ctx;
    const Token *token = &parser->token;
    if (token->kind == TOKEN_INVALID)
        record_failure(ctx, STATUS_USAGE, "syntax error: %s", token->problem);
    else if (token->kind == TOKEN_END)
        record_failure(ctx, STATUS_USAGE, "syntax error: expected %s, but the text ends", wanted);
    else if (token->text.size > LONGEST_QUOTED_TOKEN)
        record_failure(ctx, STATUS_USAGE, "syntax error: expected %s", wanted);
    else
        record_failure(ctx, STATUS_USAGE, "syntax error: expected %s, but found `%.*s`", wanted, (int)token->text.size,
                       token->text.data);
    source_point(ctx, parser->source, token->offset);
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

Syntax *syntax_new(const Parser *parser, SyntaxKind kind, size_t offset) {
    Syntax *node = ARENA_NEW(parser->arena, Syntax, 1);
    if (node)
        *node = (Syntax){.kind = kind, .offset = offset, .depth = 1};
    return node;
}

Syntax *syntax_add(const Parser *parser, Syntax *node, const Syntax *operand) {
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
    const Syntax *expression = parser_start(&parser, arena, source) ? parse_expression(&parser) : NULL;
    if (!expression || parser.token.kind == TOKEN_END)
        return expression;
    parser_unexpected(&parser, "an operator or the end of the expression");
    return NULL;
}
