// Calls of functions and aggregates. Those that SQL spells with keywords become plain calls.
#include "front/parse/parser.h"

#include <strings.h>

static const Syntax *number_one(const Parser *parser, size_t offset) {
    Syntax *one = syntax_new(parser, SYNTAX_LITERAL, offset);
    if (one) {
        one->type = TYPE_INT64;
        one->value.integer = 1;
    }
    return one;
}

static void parse_null_treatment(Parser *parser, Syntax *call) {
    const Token next = parser_peek(parser);
    if (!token_is(&next, "NULLS") || !token_is_any(&parser->token, (const char *const[]){"IGNORE", "RESPECT", NULL}))
        return;
    call->ignores_nulls = token_is(&parser->token, "IGNORE");
    parser_advance(parser);
    parser_advance(parser);
}

// Takes the arguments after the first, and the `)`.
static Syntax *parse_further_arguments(Parser *parser, Syntax *call) {
    while (call && parser_accept(parser, ",") && !token_is(&parser->token, ")"))
        call = syntax_add(parser, call, parse_expression(parser));
    if (!call || (parser_accept(parser, "ORDER") && !parse_order(parser, false, &call->order, &call->order_count)))
        return NULL;
    parse_null_treatment(parser, call);
    return parser_expect(parser, ")") ? call : NULL;
}

// substring(x [FROM start] [FOR length])
static Syntax *parse_substring(Parser *parser, Syntax *call) {
    if (!syntax_add(parser, call, parse_expression(parser)))
        return NULL;
    const bool from = parser_accept(parser, "FROM");
    if (!from && !token_is(&parser->token, "FOR"))
        return parse_further_arguments(parser, call);
    call = syntax_add(parser, call, from ? parse_expression(parser) : number_one(parser, call->offset));
    if (call && parser_accept(parser, "FOR"))
        call = syntax_add(parser, call, parse_expression(parser));
    return call && parser_expect(parser, ")") ? call : NULL;
}

// trim([BOTH | LEADING | TRAILING] [characters] [FROM] x)
static Syntax *parse_trim(Parser *parser, Syntax *call) {
    const Token next = parser_peek(parser);
    const bool is_column = token_is_any(&next, (const char *const[]){")", ",", ".", "||", NULL});
    if (!is_column && !parser_accept(parser, "BOTH")) {
        if (parser_accept(parser, "LEADING"))
            call->name = "ltrim";
        else if (parser_accept(parser, "TRAILING"))
            call->name = "rtrim";
    }
    const bool from = parser_accept(parser, "FROM");
    const Syntax *first = parse_expression(parser);
    if (first && !from && parser_accept(parser, "FROM"))
        call = syntax_add(parser, call, parse_expression(parser));
    return parse_further_arguments(parser, syntax_add(parser, call, first));
}

// position(part IN x)
static Syntax *parse_position(Parser *parser, Syntax *call) {
    const Syntax *part = parse_before_in(parser);
    if (!part || !parser_expect(parser, "IN"))
        return NULL;
    call->name = "strpos";
    call = syntax_add(parser, syntax_add(parser, call, parse_expression(parser)), part);
    return call && parser_expect(parser, ")") ? call : NULL;
}

static Syntax *parse_arguments(Parser *parser, Syntax *call) {
    if (parser_accept(parser, ")"))
        return call;
    if (strcasecmp(call->name, "substring") == 0 || strcasecmp(call->name, "substr") == 0)
        return parse_substring(parser, call);
    if (strcasecmp(call->name, "trim") == 0)
        return parse_trim(parser, call);
    if (strcasecmp(call->name, "position") == 0)
        return parse_position(parser, call);
    if (strcasecmp(call->name, "extract") == 0)
        return parse_extract(parser, call);
    call->distinct = parser_accept(parser, "DISTINCT");
    const Token next = parser_peek(parser);
    if (!call->distinct && !token_is(&next, ")") && !token_is(&next, ","))
        (void)parser_accept(parser, "ALL");
    if (!token_is(&parser->token, "*"))
        return parse_further_arguments(parser, syntax_add(parser, call, parse_expression(parser)));
    if (call->distinct || strcasecmp(call->name, "count") != 0)
        return parser_refuse(parser, parser->token.offset, "* as an argument is not supported, but for count(*)");
    parser_advance(parser);
    call->star = true;
    return parser_expect(parser, ")") ? call : NULL;
}

// Aggregates skip a row whose value is NULL, so f(x, y) FILTER (WHERE c) is f(CASE WHEN c THEN x END, y).
static Syntax *parse_filter(Parser *parser, Syntax *call) {
    const size_t offset = parser->token.offset;
    if (call->operand_count == 0 && strcasecmp(call->name, "count") != 0)
        return parser_refuse(parser, offset, "FILTER follows an aggregate, such as count(*) or sum(x)");
    parser_advance(parser);
    parser_advance(parser);
    (void)parser_accept(parser, "WHERE");
    Syntax *choice = syntax_new(parser, SYNTAX_OPERATOR, offset);
    if (!choice || !syntax_add(parser, choice, parse_expression(parser)) || !parser_expect(parser, ")"))
        return NULL;
    choice->op = OP_CASE;
    const Syntax *const *operands = call->operands;
    const uint32_t count = call->operand_count;
    call->operands = NULL;
    call->operand_count = 0;
    call->star = false;
    call->filtered = true;
    call = syntax_add(parser, call, syntax_add(parser, choice, count ? operands[0] : number_one(parser, offset)));
    for (uint32_t i = 1; i < count; i++)
        call = syntax_add(parser, call, operands[i]);
    return call;
}

// f(p) WITHIN GROUP (ORDER BY x) is f(x, p ORDER BY x).
static Syntax *parse_within_group(Parser *parser, Syntax *call) {
    const size_t offset = parser->token.offset;
    parser_advance(parser);
    parser_advance(parser);
    if (!parser_expect(parser, "(") || !parser_expect(parser, "ORDER") ||
        !parse_order(parser, false, &call->order, &call->order_count) || !parser_expect(parser, ")"))
        return NULL;
    if (call->order_count > 1)
        return parser_refuse(parser, offset, "WITHIN GROUP takes one key");
    const Syntax *const *operands = call->operands;
    const uint32_t count = call->operand_count;
    call->operands = NULL;
    call->operand_count = 0;
    call->within_group = true;
    call = syntax_add(parser, call, call->order->expression);
    for (uint32_t i = 0; i < count; i++)
        call = syntax_add(parser, call, operands[i]);
    return call;
}

const Syntax *parse_call(Parser *parser, size_t offset, const char *name) {
    Syntax *call = syntax_new(parser, SYNTAX_FUNCTION, offset);
    if (!call)
        return NULL;
    call->name = name;
    call = parse_arguments(parser, call);
    if (call && parser_at_words(parser, "WITHIN", "GROUP"))
        call = parse_within_group(parser, call);
    if (call && parser_at_words(parser, "FILTER", "("))
        call = parse_filter(parser, call);
    if (!call)
        return NULL;
    // With no OVER after them, as in lag(abs(x) IGNORE NULLS), such words belong to the call around this one.
    Parser ahead = *parser;
    parser_advance(&ahead);
    if (parser_at_words(&ahead, "NULLS", "OVER"))
        parse_null_treatment(parser, call);
    if (!parser_accept(parser, "OVER"))
        return call;
    call->over = parse_over(parser);
    return call->over ? call : NULL;
}
