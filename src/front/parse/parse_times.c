// SQL's own spellings of times. Each becomes a cast, a product or a plain call.
#include "front/parse/parser.h"
#include "types/number_read.h"
#include "types/time_read.h"

static const Syntax *string_at(const Parser *parser, size_t offset, const char *text) {
    Syntax *node = text ? syntax_new(parser, SYNTAX_LITERAL, offset) : NULL;
    if (node) {
        node->type = TYPE_STRING;
        node->value.string = bytes_of(text);
    }
    return node;
}

static const Syntax *interval_of(Parser *parser, size_t offset, const Syntax *text) {
    return syntax_cast(parser, offset, text, interval_type(UNIT_NONE));
}

static bool at_span(const Parser *parser) {
    TimeSpan span = SPAN_DAY;
    return parser->token.kind == TOKEN_WORD && span_find(parser->token.text, &span);
}

// Takes a span, and the number of digits that the standard allows after it, which means nothing here.
static const Syntax *parse_spans(Parser *parser, size_t offset, Bytes amount) {
    const Bytes span = parser->token.text;
    if (!at_span(parser)) {
        parser_unexpected(parser, "a span such as DAY, HOUR or MONTH");
        return NULL;
    }
    parser_advance(parser);
    if (token_is(&parser->token, "(") && parser_peek(parser).kind == TOKEN_NUMBER) {
        parser_advance(parser);
        parser_advance(parser);
        if (!parser_expect(parser, ")"))
            return NULL;
    }
    const char *text =
        arena_printf(parser->arena, "%.*s %.*s", (int)amount.size, amount.data, (int)span.size, span.data);
    return interval_of(parser, offset, string_at(parser, offset, text));
}

// INTERVAL '90 days', INTERVAL '90' DAY, INTERVAL 90 DAY, INTERVAL (n) DAY, INTERVAL $n DAY or INTERVAL $text
static const Syntax *parse_interval(Parser *parser, size_t offset) {
    const Token first = parser->token;
    if (first.kind == TOKEN_NUMBER) {
        parser_advance(parser);
        return parse_spans(parser, offset, first.text);
    }
    const Syntax *amount =
        first.kind == TOKEN_SYMBOL ? parse_operand(parser) : parse_string_or_parameter(parser, "an amount");
    double number = 0;
    if (!amount)
        return NULL;
    // After other text, a word such as `d` is an alias.
    if (first.kind == TOKEN_STRING)
        return numeral_real(amount->value.string, false, &number) == NUMERAL_VALID
                   ? parse_spans(parser, offset, bytes_trimmed(amount->value.string))
                   : interval_of(parser, offset, amount);
    if (!at_span(parser))
        return interval_of(parser, offset, amount);
    Syntax *product = syntax_add(parser, syntax_new(parser, SYNTAX_OPERATOR, offset), amount);
    if (product)
        product->op = OP_MULTIPLY;
    return product ? syntax_add(parser, product, parse_spans(parser, offset, bytes_of("1"))) : NULL;
}

bool parser_at_time(const Parser *parser) {
    static const char *const types[] = {"DATE",        "DATETIME",     "TIMESTAMP",    "TIMESTAMPTZ",
                                        "TIMESTAMP_S", "TIMESTAMP_MS", "TIMESTAMP_NS", NULL};
    const bool is_interval = token_is(&parser->token, "INTERVAL");
    if (!is_interval && !token_is_any(&parser->token, types))
        return false;
    const Token next = parser_peek(parser);
    Parser ahead = *parser;
    parser_advance(&ahead);
    const Token after = parser_peek(&ahead);
    return next.kind == TOKEN_STRING || next.kind == TOKEN_PARAMETER ||
           (is_interval ? next.kind == TOKEN_NUMBER || token_is(&next, "(")
                        : (token_is(&next, "WITH") || token_is(&next, "WITHOUT")) && token_is(&after, "TIME"));
}

const Syntax *parse_time(Parser *parser) {
    const size_t offset = parser->token.offset;
    if (parser_accept(parser, "INTERVAL"))
        return parse_interval(parser, offset);
    Type type;
    return parse_type(parser, &type)
               ? syntax_cast(parser, offset, parse_string_or_parameter(parser, "a time in quotes"), type)
               : NULL;
}

Syntax *parse_extract(Parser *parser, Syntax *call) {
    const size_t offset = parser->token.offset;
    const Syntax *part = parser->token.kind == TOKEN_WORD ? string_at(parser, offset, parser_name(parser))
                                                          : parse_string_or_parameter(parser, "a part such as YEAR");
    if (!part || !parser_expect(parser, "FROM"))
        return NULL;
    call->name = "date_part";
    call = syntax_add(parser, syntax_add(parser, call, part), parse_expression(parser));
    return call && parser_expect(parser, ")") ? call : NULL;
}
