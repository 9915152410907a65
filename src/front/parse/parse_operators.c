// Operators, by precedence climbing. The precedence is that of PostgreSQL and DuckDB, but a sign and ~ stand between a
// product and a power, as in mathematics and NumPy.
#include "front/parse/parser.h"

typedef enum {
    LEVEL_NONE,
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_IS,
    LEVEL_COMPARE,
    LEVEL_MEMBER, // BETWEEN, IN, LIKE
    LEVEL_BITS,
    LEVEL_ADD,
    LEVEL_MULTIPLY,
    LEVEL_POWER,
} Level;

typedef struct {
    const char *spelling;
    Level level;
    Operator op;
} Infix;

static const Infix INFIXES[] = {
    {"OR", LEVEL_OR, OP_OR},
    {"AND", LEVEL_AND, OP_AND},
    {"IS", LEVEL_IS, OP_IS_NULL},
    {"=", LEVEL_COMPARE, OP_EQUAL},
    {"==", LEVEL_COMPARE, OP_EQUAL},
    {"<>", LEVEL_COMPARE, OP_NOT_EQUAL},
    {"!=", LEVEL_COMPARE, OP_NOT_EQUAL},
    {"<", LEVEL_COMPARE, OP_LESS},
    {"<=", LEVEL_COMPARE, OP_LESS_EQUAL},
    {">", LEVEL_COMPARE, OP_GREATER},
    {">=", LEVEL_COMPARE, OP_GREATER_EQUAL},
    {"BETWEEN", LEVEL_MEMBER, OP_BETWEEN},
    {"IN", LEVEL_MEMBER, OP_IN},
    {"LIKE", LEVEL_MEMBER, OP_LIKE},
    {"ILIKE", LEVEL_MEMBER, OP_ILIKE},
    {"SIMILAR", LEVEL_MEMBER, OP_REGEXP_FULL_MATCH},
    {"~", LEVEL_BITS, OP_REGEXP_FULL_MATCH},
    {"!~", LEVEL_BITS, OP_REGEXP_FULL_MATCH},
    {"||", LEVEL_BITS, OP_CONCATENATE},
    {"&", LEVEL_BITS, OP_BIT_AND},
    {"|", LEVEL_BITS, OP_BIT_OR},
    {"<<", LEVEL_BITS, OP_SHIFT_LEFT},
    {">>", LEVEL_BITS, OP_SHIFT_RIGHT},
    {"+", LEVEL_ADD, OP_ADD},
    {"-", LEVEL_ADD, OP_SUBTRACT},
    {"*", LEVEL_MULTIPLY, OP_MULTIPLY},
    {"/", LEVEL_MULTIPLY, OP_DIVIDE},
    {"//", LEVEL_MULTIPLY, OP_INTEGER_DIVIDE},
    {"%", LEVEL_MULTIPLY, OP_MODULO},
    {"^", LEVEL_POWER, OP_POWER},
    {"**", LEVEL_POWER, OP_POWER},
};

static const Syntax *parse_above(Parser *parser, Level level);

static const Infix *infix_of(const Token *token) {
    for (size_t i = 0; i < COUNT_OF(INFIXES); i++)
        if (token_is(token, INFIXES[i].spelling))
            return &INFIXES[i];
    return NULL;
}

static Syntax *operation(Parser *parser, Operator op, size_t offset, const Syntax *first) {
    Syntax *node = first ? syntax_new(parser, SYNTAX_OPERATOR, offset) : NULL;
    if (node)
        node->op = op;
    return syntax_add(parser, node, first);
}

static Syntax *add_parsed(Parser *parser, Syntax *node, Level level) {
    return node ? syntax_add(parser, node, parse_above(parser, level)) : NULL;
}

static const Syntax *negate_if(Parser *parser, bool negated, const Syntax *node) {
    return negated && node ? operation(parser, OP_NOT, node->offset, node) : node;
}

static const Syntax *parse_nested(Parser *parser, Level level) {
    if (!parser_enter(parser))
        return NULL;
    const Syntax *node = parse_above(parser, level);
    parser_leave(parser);
    return node;
}

static Level level_of(const Token *token) {
    const Infix *infix = infix_of(token);
    return infix ? infix->level : LEVEL_NONE;
}

// -1 is one literal, so that the most negative integer can be written; but a cast and a power bind more tightly.
static bool at_plain_number(const Parser *parser) {
    const Token after = parser_peek(parser);
    return parser->token.kind == TOKEN_NUMBER && !token_is(&after, "::") && level_of(&after) != LEVEL_POWER;
}

static const Syntax *parse_prefixed(Parser *parser) {
    const size_t offset = parser->token.offset;
    if (parser_accept(parser, "NOT"))
        return operation(parser, OP_NOT, offset, parse_nested(parser, LEVEL_NOT));
    if (parser_accept(parser, "~")) {
        Syntax *node = operation(parser, OP_BIT_NOT, offset, parse_nested(parser, LEVEL_MULTIPLY));
        if (node)
            node->leads_arithmetic = level_of(&parser->token) >= LEVEL_ADD;
        return node;
    }
    if (parser_accept(parser, "+"))
        return parse_nested(parser, LEVEL_MULTIPLY);
    if (!parser_accept(parser, "-"))
        return parse_operand(parser);
    return at_plain_number(parser) ? parse_number(parser, true)
                                   : operation(parser, OP_NEGATE, offset, parse_nested(parser, LEVEL_MULTIPLY));
}

static const Syntax *parse_is(Parser *parser, size_t offset, const Syntax *left) {
    const bool negated = parser_accept(parser, "NOT");
    if (parser_accept(parser, "NULL") || parser_accept(parser, "UNKNOWN"))
        return negate_if(parser, negated, operation(parser, OP_IS_NULL, offset, left));
    if (parser_accept(parser, "DISTINCT")) {
        Syntax *same = parser_expect(parser, "FROM") ? operation(parser, OP_NOT_DISTINCT, offset, left) : NULL;
        return negate_if(parser, !negated, add_parsed(parser, same, LEVEL_IS));
    }
    if (!token_is(&parser->token, "TRUE") && !token_is(&parser->token, "FALSE")) {
        parser_unexpected(parser, "NULL, TRUE, FALSE or DISTINCT FROM");
        return NULL;
    }
    Syntax *truth = syntax_add(parser, syntax_new(parser, SYNTAX_CAST, offset), left);
    if (truth)
        truth->type = TYPE_BOOL;
    Syntax *same = operation(parser, OP_NOT_DISTINCT, offset, truth);
    return same ? negate_if(parser, negated, syntax_add(parser, same, parse_operand(parser))) : NULL;
}

static const Syntax *parse_in(Parser *parser, Syntax *node) {
    const Syntax *first = parse_expression_or_query(parser, parser->token.offset);
    if (!first || !syntax_add(parser, node, first))
        return NULL;
    if (first->kind == SYNTAX_SUBQUERY && parser_accept(parser, ")")) {
        node->kind = SYNTAX_ANY;
        node->op = OP_EQUAL;
        node->query = first->query;
        node->text = first->text;
        node->operand_count = 1;
        return node;
    }
    if (parser_accept(parser, ",") && !token_is(&parser->token, ")"))
        return parse_list(parser, node);
    return parser_expect(parser, ")") ? node : NULL;
}

static const Syntax *parse_in_brackets(Parser *parser, Syntax *node) {
    const Syntax *array = node ? parse_operand(parser) : NULL;
    if (array && (array->kind != SYNTAX_OPERATOR || array->op != OP_ARRAY))
        return parser_refuse(parser, array->offset, "IN takes a plain list; for any other array, use list_contains");
    for (uint32_t i = 0; array && i < array->operand_count; i++)
        node = syntax_add(parser, node, array->operands[i]);
    return array ? node : NULL;
}

static bool at_quantifier(const Parser *parser) {
    static const char *const words[] = {"ANY", "SOME", "ALL", NULL};
    if (!token_is_any(&parser->token, words))
        return false;
    const Token next = parser_peek(parser);
    return token_is(&next, "(");
}

static const Syntax *parse_quantified(Parser *parser, Syntax *node) {
    const size_t offset = parser->token.offset;
    node->kind = token_is(&parser->token, "ALL") ? SYNTAX_ALL : SYNTAX_ANY;
    parser_advance(parser);
    parser_advance(parser);
    const Syntax *inner = parse_expression_or_query(parser, parser->token.offset);
    if (inner && inner->kind != SYNTAX_SUBQUERY)
        return parser_refuse(parser, offset, "ANY and ALL are not supported but before a subquery; for a list, use IN");
    // Adding it counts the subquery's depth.
    if (!inner || !syntax_add(parser, node, inner) || !parser_expect(parser, ")"))
        return NULL;
    node->query = inner->query;
    node->text = inner->text;
    node->operand_count = 1;
    return node;
}

static bool is_and_or_or(Operator op) {
    return op == OP_BIT_AND || op == OP_BIT_OR;
}

// `previous` made `left`, unless it is NULL.
static const Syntax *parse_infix(Parser *parser, const Infix *infix, const Infix *previous, const Syntax *left) {
    const size_t offset = parser->token.offset;
    parser_advance(parser);
    if (infix->level == LEVEL_IS)
        return parse_is(parser, offset, left);
    Syntax *node = operation(parser, infix->op, offset, left);
    if (node)
        node->continues_chain = previous && is_and_or_or(previous->op) && is_and_or_or(infix->op);
    if (infix->op == OP_REGEXP_FULL_MATCH)
        return infix->level == LEVEL_MEMBER && !parser_expect(parser, "TO")
                   ? NULL
                   : negate_if(parser, *infix->spelling == '!', add_parsed(parser, node, infix->level));
    if (infix->op == OP_IN && token_is(&parser->token, "["))
        return parse_in_brackets(parser, node);
    if (infix->op == OP_IN)
        return node && parser_expect(parser, "(") ? parse_in(parser, node) : NULL;
    if (node && infix->level == LEVEL_COMPARE && at_quantifier(parser))
        return parse_quantified(parser, node);
    node = add_parsed(parser, node, infix->level);
    if (node && infix->op == OP_BETWEEN)
        return parser_expect(parser, "AND") ? add_parsed(parser, node, infix->level) : NULL;
    if (node && infix->level == LEVEL_MEMBER && parser_accept(parser, "ESCAPE"))
        return add_parsed(parser, node, infix->level);
    const bool takes_many = infix->op == OP_AND || infix->op == OP_OR || infix->op == OP_CONCATENATE;
    while (node && takes_many && parser_accept(parser, infix->spelling))
        node = add_parsed(parser, node, infix->level);
    return node;
}

// An expression of the operators that bind more tightly than `level`.
static const Syntax *parse_above(Parser *parser, Level level) {
    const Syntax *left = parse_prefixed(parser);
    const Infix *previous = NULL;
    while (left) {
        const bool negated = token_is(&parser->token, "NOT");
        const Token token = negated ? parser_peek(parser) : parser->token;
        const Infix *infix = infix_of(&token);
        if (!infix || infix->level <= level || (negated && infix->level != LEVEL_MEMBER))
            break;
        if (token_is(&parser->token, "SIMILAR") && !parser_at_words(parser, "SIMILAR", "TO"))
            break; // an alias
        if (previous && previous->level == infix->level &&
            (infix->level == LEVEL_COMPARE || infix->level == LEVEL_POWER)) {
            (void)fail_at(parser->arena->ctx, parser->source, token.offset, "syntax error: %s",
                          infix->level == LEVEL_POWER
                              ? "languages group a chain of powers differently; use parentheses"
                              : "comparisons do not chain; put AND between them, or use BETWEEN");
            return NULL;
        }
        if (negated)
            parser_advance(parser);
        left = negate_if(parser, negated, parse_infix(parser, infix, previous, left));
        previous = infix;
    }
    return left;
}

const Syntax *parse_expression(Parser *parser) {
    if (parser->nesting == 0 || parser->nesting != parser->query_nesting)
        return parse_nested(parser, LEVEL_NONE);
    // A query's own expressions stand at its level, and are not one deeper.
    parser->query_nesting = 0;
    const Syntax *expression = parse_above(parser, LEVEL_NONE);
    parser->query_nesting = parser->nesting;
    return expression;
}

const Syntax *parse_before_in(Parser *parser) {
    return parse_nested(parser, LEVEL_MEMBER);
}
