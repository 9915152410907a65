// What operators stand between: literals, names, subqueries, CASE and CAST.
#include "base/names.h"
#include "front/parse/parser.h"
#include "types/number_read.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

typedef struct {
    const char *name;
    TypeKind kind;
} TypeSpelling;

// SQL's INT8 is eight bytes, but `relmr ls` calls one byte int8, so that name is refused.
static const TypeSpelling TYPES[] = {
    {"BOOLEAN", TYPE_BOOL},    {"BOOL", TYPE_BOOL},      {"TINYINT", TYPE_INT8},     {"SMALLINT", TYPE_INT16},
    {"INT16", TYPE_INT16},     {"INTEGER", TYPE_INT32},  {"INT", TYPE_INT32},        {"INT32", TYPE_INT32},
    {"BIGINT", TYPE_INT64},    {"INT64", TYPE_INT64},    {"HUGEINT", TYPE_INT128},   {"INT128", TYPE_INT128},
    {"UTINYINT", TYPE_UINT8},  {"UINT8", TYPE_UINT8},    {"USMALLINT", TYPE_UINT16}, {"UINT16", TYPE_UINT16},
    {"UINTEGER", TYPE_UINT32}, {"UINT32", TYPE_UINT32},  {"UBIGINT", TYPE_UINT64},   {"UINT64", TYPE_UINT64},
    {"REAL", TYPE_FLOAT32},    {"FLOAT", TYPE_FLOAT32},  {"FLOAT4", TYPE_FLOAT32},   {"FLOAT32", TYPE_FLOAT32},
    {"DOUBLE", TYPE_FLOAT64},  {"FLOAT8", TYPE_FLOAT64}, {"FLOAT64", TYPE_FLOAT64},  {"VARCHAR", TYPE_STRING},
    {"TEXT", TYPE_STRING},     {"STRING", TYPE_STRING},  {"CHAR", TYPE_STRING},      {"CHARACTER", TYPE_STRING},
    {"INT2", TYPE_INT16},      {"INT4", TYPE_INT32},
};

// All instants are in UTC, so a type with a zone is no other type.
static const struct {
    const char *name;
    Meaning meaning;
    TimeUnit unit;
} TIME_TYPES[] = {
    {"DATE", MEANING_DATE, UNIT_DAY},
    {"TIMESTAMP", MEANING_TIMESTAMP, UNIT_NONE},
    {"DATETIME", MEANING_TIMESTAMP, UNIT_NONE},
    {"TIMESTAMPTZ", MEANING_TIMESTAMP, UNIT_NONE},
    {"TIMESTAMP_S", MEANING_TIMESTAMP, UNIT_SECOND},
    {"TIMESTAMP_MS", MEANING_TIMESTAMP, UNIT_MILLISECOND},
    {"TIMESTAMP_NS", MEANING_TIMESTAMP, UNIT_NANOSECOND},
    {"INTERVAL", MEANING_INTERVAL, UNIT_NONE},
};

// Other keywords, such as `end`, are common names of columns, and no keyword can stand where an operand does.
static const char *const RESERVED[] = {"AND",  "OR",   "IS",   "IN",   "BETWEEN", "LIKE",    "AS",
                                       "WHEN", "THEN", "ELSE", "FROM", "WHERE",   "DISTINCT"};

// Takes the token that it was read from.
static Syntax *literal(Parser *parser, TypeKind kind, Value value) {
    Syntax *node = syntax_new(parser, SYNTAX_LITERAL, parser->token.offset);
    if (node) {
        node->type = kind;
        node->value = value;
    }
    parser_advance(parser);
    return node;
}

const Syntax *parse_number(Parser *parser, bool negative) {
    const Bytes text = parser->token.text;
    char *digits = arena_bytes(parser->arena, text.size + 1);
    if (!digits)
        return NULL;
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++)
        if (text.data[i] != '_')
            digits[size++] = text.data[i];
    int128 integer = 0;
    if (numeral_integer((Bytes){digits, size}, FRACTION_REFUSED, &integer) == NUMERAL_VALID) {
        const Value value = {.integer = negative ? -integer : integer};
        if (value.integer < INT64_MIN || value.integer > UINT64_MAX)
            return literal(parser, TYPE_INT128, value);
        return literal(parser, value.integer > INT64_MAX ? TYPE_UINT64 : TYPE_INT64, value);
    }
    double real = 0;
    if (numeral_real((Bytes){digits, size}, false, &real) != NUMERAL_VALID || isinf(real))
        return parser_refuse(parser, parser->token.offset, "this number is too large for a float64");
    Syntax *node = literal(parser, TYPE_FLOAT64, (Value){.real = negative ? -real : real});
    Fraction exact;
    if (!node || !fraction_read((Bytes){digits, size}, &exact))
        return node;
    exact = negative ? fraction_negated(exact) : exact;
    node->exact = arena_copy(parser->arena, &exact, sizeof exact);
    return node->exact ? node : NULL;
}

static bool fail_type(const Parser *parser, size_t offset, const char *name, const char *const *names) {
    Context *ctx = parser->arena->ctx;
    if (strcasecmp(name, "int8") == 0)
        return fail_at(ctx, parser->source, offset, "int8 is ambiguous: write TINYINT for 8 bits, BIGINT for 8 bytes");
    const char *nearest = name_nearest(name, names, COUNT_OF(TYPES));
    if (nearest)
        return fail_at(ctx, parser->source, offset, "no type '%.200s'; did you mean %s?", name, nearest);
    return fail_at(ctx, parser->source, offset,
                   "the type '%.200s' is not supported; use BOOLEAN, INTEGER, BIGINT, UBIGINT, FLOAT, DOUBLE, VARCHAR, "
                   "DECIMAL, DATE, TIMESTAMP or INTERVAL",
                   name);
}

static bool parse_zone_words(Parser *parser) {
    const Token next = parser_peek(parser);
    return !token_is(&next, "TIME") || !(parser_accept(parser, "WITH") || parser_accept(parser, "WITHOUT")) ||
           (parser_expect(parser, "TIME") && parser_expect(parser, "ZONE"));
}

bool parse_type(Parser *parser, Type *type) {
    for (size_t i = 0; i < COUNT_OF(TIME_TYPES); i++) {
        *type = time_type(TIME_TYPES[i].meaning, TIME_TYPES[i].unit);
        if (parser_accept(parser, TIME_TYPES[i].name))
            return parse_zone_words(parser);
    }
    const size_t offset = parser->token.offset;
    const char *name = parser_name(parser);
    const char *names[COUNT_OF(TYPES)];
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        names[i] = TYPES[i].name;
    size_t index = 0;
    if (!name)
        return false;
    if (name_find(name, names, COUNT_OF(TYPES), &index) != NAME_FOUND)
        return fail_type(parser, offset, name, names);
    *type = scalar_type(TYPES[index].kind);
    if (type->kind == TYPE_FLOAT64)
        (void)parser_accept(parser, "PRECISION");
    if (type->kind == TYPE_STRING)
        (void)parser_accept(parser, "VARYING");
    if (type->kind != TYPE_STRING || !parser_accept(parser, "("))
        return true;
    // As in DuckDB, a length means nothing.
    if (parser->token.kind == TOKEN_NUMBER)
        parser_advance(parser);
    return parser_expect(parser, ")");
}

static Syntax *new_cast(Parser *parser, size_t offset, const Syntax *operand, Type type) {
    Syntax *node = syntax_add(parser, syntax_new(parser, SYNTAX_CAST, offset), operand);
    if (node) {
        node->type = type.kind;
        node->meaning = type.meaning;
        node->unit = type.unit;
    }
    return node;
}

const Syntax *syntax_cast(Parser *parser, size_t offset, const Syntax *operand, Type type) {
    return new_cast(parser, offset, operand, type);
}

// A number that is part of a type.
static bool parse_bound(Parser *parser, const char *problem, uint32_t least, uint32_t most, uint32_t *size) {
    int128 value = 0;
    if (parser->token.kind != TOKEN_NUMBER ||
        numeral_integer(parser->token.text, FRACTION_REFUSED, &value) != NUMERAL_VALID || value < least || value > most)
        return fail_at(parser->arena->ctx, parser->source, parser->token.offset, "%s", problem);
    *size = (uint32_t)value;
    parser_advance(parser);
    return true;
}

static Syntax *add_size(Parser *parser, Syntax *node, uint32_t size) {
    Syntax *number = node ? syntax_new(parser, SYNTAX_LITERAL, node->offset) : NULL;
    if (number) {
        number->type = TYPE_INT64;
        number->value.integer = size;
    }
    return syntax_add(parser, node, number);
}

// What follows DECIMAL. The defaults are those of DuckDB.
static Syntax *parse_decimal(Parser *parser, size_t offset, const Syntax *operand, bool is_try) {
    uint32_t precision = 18;
    uint32_t places = 3;
    if (parser_accept(parser, "(")) {
        places = 0;
        if (!parse_bound(parser, "a DECIMAL has from 1 to 38 digits", 1, DECIMAL_MOST_DIGITS, &precision) ||
            (parser_accept(parser, ",") &&
             !parse_bound(parser, "the places of a DECIMAL are from 0 to its number of digits", 0, precision,
                          &places)) ||
            !parser_expect(parser, ")"))
            return NULL;
    }
    Syntax *node = syntax_add(parser, syntax_new(parser, SYNTAX_OPERATOR, offset), operand);
    if (node)
        node->op = is_try ? OP_TRY_DECIMAL : OP_DECIMAL;
    return add_size(parser, add_size(parser, node, precision), places);
}

// Reads the type.
static const Syntax *cast_of(Parser *parser, size_t offset, const Syntax *operand, bool is_try) {
    Type type = scalar_type(TYPE_FLOAT64);
    if (parser_accept(parser, "DECIMAL") || parser_accept(parser, "NUMERIC") || parser_accept(parser, "DEC")) {
        operand = parse_decimal(parser, offset, operand, is_try);
        if (!operand || !token_is(&parser->token, "["))
            return operand;
    } else if (!parse_type(parser, &type)) {
        return NULL;
    }
    Syntax *node = new_cast(parser, offset, operand, type);
    if (!node)
        return NULL;
    node->is_try = is_try;
    if (!parser_accept(parser, "["))
        return node;
    node->length = ANY_LENGTH;
    const bool has_length =
        token_is(&parser->token, "]") ||
        parse_bound(parser, "after a type, [n] is the length of an array; to cast an item, write x[0]::TYPE", 1,
                    ANY_LENGTH - 1, &node->length);
    return has_length && parser_expect(parser, "]") ? node : NULL;
}

static const Syntax *parse_cast(Parser *parser, size_t offset, bool is_try) {
    const Syntax *operand = parse_expression(parser);
    const Syntax *node = operand && parser_expect(parser, "AS") ? cast_of(parser, offset, operand, is_try) : NULL;
    return node && parser_expect(parser, ")") ? node : NULL;
}

static Syntax *add_after(Parser *parser, Syntax *node, const char *keyword) {
    return node && parser_expect(parser, keyword) ? syntax_add(parser, node, parse_expression(parser)) : NULL;
}

static const Syntax *parse_case(Parser *parser, size_t offset) {
    const bool searched = token_is(&parser->token, "WHEN");
    Syntax *node = syntax_new(parser, searched ? SYNTAX_OPERATOR : SYNTAX_SIMPLE_CASE, offset);
    if (!node)
        return NULL;
    node->op = OP_CASE;
    if (!searched)
        node = syntax_add(parser, node, parse_expression(parser));
    do
        node = add_after(parser, add_after(parser, node, "WHEN"), "THEN");
    while (node && token_is(&parser->token, "WHEN"));
    if (token_is(&parser->token, "ELSE"))
        node = add_after(parser, node, "ELSE");
    return node && parser_expect(parser, "END") ? node : NULL;
}

static Syntax *parse_subquery(Parser *parser, size_t offset, const Syntax *first) {
    if (parser->lone)
        return parser_refuse(parser, offset, "a subquery is not supported here; `relmr sql` has them");
    Syntax *node = syntax_new(parser, SYNTAX_SUBQUERY, offset);
    if (!node)
        return NULL;
    const uint32_t outer = parser_measure(parser);
    const size_t start = first ? offset : parser->token.offset;
    parser->deepest = first ? first->depth : 0;
    node->query = parse_query(parser, first ? first->query : NULL);
    node->text = (Bytes){parser->source->text.data + start, parser->taken - start};
    node->depth = parser->deepest + 1;
    return node->query && parser_end_measure(parser, outer, 1, offset) ? node : NULL;
}

const Syntax *parse_expression_or_query(Parser *parser, size_t offset) {
    if (parser_at_query(parser))
        return parse_subquery(parser, offset, NULL);
    const Syntax *inner = parse_expression(parser);
    const bool continues = inner && inner->kind == SYNTAX_SUBQUERY && parser_continues_query(parser);
    return continues ? parse_subquery(parser, offset, inner) : inner;
}

static const Syntax *parse_exists(Parser *parser, size_t offset) {
    Syntax *node = parse_subquery(parser, offset, NULL);
    if (!node || !parser_expect(parser, ")"))
        return NULL;
    node->kind = SYNTAX_EXISTS;
    return node;
}

static const Syntax *parse_parenthesised(Parser *parser, size_t offset) {
    const Syntax *inner = parse_expression_or_query(parser, offset);
    if (inner && parser_accept(parser, ","))
        return parse_list(parser, syntax_add(parser, syntax_new(parser, SYNTAX_ROW, offset), inner));
    return inner && parser_expect(parser, ")") ? inner : NULL;
}

const Syntax *parse_string_or_parameter(Parser *parser, const char *wanted) {
    const Token token = parser->token;
    if (token.kind == TOKEN_STRING) {
        const char *text = unquote(parser->arena, token.text);
        return text ? literal(parser, TYPE_STRING, (Value){.string = bytes_of(text)}) : NULL;
    }
    if (token.kind != TOKEN_PARAMETER) {
        parser_unexpected(parser, wanted);
        return NULL;
    }
    if (parser->lone)
        return parser_refuse(parser, token.offset, "a $parameter is not supported here; `relmr sql -D` has them");
    Syntax *node = syntax_new(parser, SYNTAX_PARAMETER, token.offset);
    if (!node)
        return NULL;
    node->name = arena_copy(parser->arena, token.text.data + 1, token.text.size - 1);
    parser_advance(parser);
    return node->name ? node : NULL;
}

static const Syntax *parse_name_or_call(Parser *parser) {
    const Token first = parser->token;
    const char *name = parser_name(parser);
    if (name && first.kind == TOKEN_WORD && parser_accept(parser, "(")) {
        if (token_is(&first, "CAST") || token_is(&first, "TRY_CAST"))
            return parse_cast(parser, first.offset, token_is(&first, "TRY_CAST"));
        if (token_is(&first, "ROW"))
            return parse_list(parser, syntax_new(parser, SYNTAX_ROW, first.offset));
        if (token_is(&first, "DATE")) {
            const Syntax *day = syntax_cast(parser, first.offset, parse_expression(parser), date_type());
            return day && parser_expect(parser, ")") ? day : NULL;
        }
        return token_is(&first, "EXISTS") ? parse_exists(parser, first.offset) : parse_call(parser, first.offset, name);
    }
    Syntax *node = name ? syntax_new(parser, SYNTAX_NAME, first.offset) : NULL;
    if (!node)
        return NULL;
    node->name = name;
    node->quoted = first.kind == TOKEN_QUOTED_NAME;
    for (unsigned parts = 1; parser_accept(parser, "."); parts++) {
        if (parts == LIMIT_NESTING)
            return parser_refuse(parser, first.offset, "this name has too many dots; put it in double quotes");
        node->qualifier =
            node->qualifier ? arena_printf(parser->arena, "%s.%s", node->qualifier, node->name) : node->name;
        node->name = node->qualifier ? parser_name(parser) : NULL;
        if (!node->name)
            return NULL;
    }
    return node;
}

static bool is_name(const Token *token) {
    for (size_t i = 0; i < COUNT_OF(RESERVED); i++)
        if (token_is(token, RESERVED[i]))
            return false;
    return token->kind == TOKEN_WORD || token->kind == TOKEN_QUOTED_NAME;
}

// What follows `[`.
static const Syntax *parse_array(Parser *parser, size_t offset) {
    if (token_is(&parser->token, "]"))
        return parser_refuse(parser, offset, "an array needs at least one item");
    Syntax *node = syntax_new(parser, SYNTAX_OPERATOR, offset);
    if (!node)
        return NULL;
    node->op = OP_ARRAY;
    do
        node = syntax_add(parser, node, parse_expression(parser));
    while (node && parser_accept(parser, ",") && !token_is(&parser->token, "]"));
    return node && parser_expect(parser, "]") ? node : NULL;
}

static bool accept_array(Parser *parser) {
    if (token_is(&parser->token, "ARRAY")) {
        const Token next = parser_peek(parser);
        if (token_is(&next, "["))
            parser_advance(parser);
    }
    return parser_accept(parser, "[");
}

static const Syntax *parse_primary(Parser *parser) {
    const Token token = parser->token;
    if (token.kind == TOKEN_NUMBER)
        return parse_number(parser, false);
    if (token.kind == TOKEN_STRING || token.kind == TOKEN_PARAMETER)
        return parse_string_or_parameter(parser, "a value");
    if (token_is(&token, "NULL"))
        return literal(parser, TYPE_NULL, (Value){0});
    if (token_is(&token, "TRUE") || token_is(&token, "FALSE"))
        return literal(parser, TYPE_BOOL, (Value){.integer = token_is(&token, "TRUE")});
    if (token_is(&token, "SELECT"))
        return parser_refuse(parser, token.offset, "syntax error: a subquery needs parentheses of its own");
    if (parser_accept(parser, "CASE"))
        return parse_case(parser, token.offset);
    if (parser_accept(parser, "("))
        return parse_parenthesised(parser, token.offset);
    if (accept_array(parser))
        return parse_array(parser, token.offset);
    if (parser_at_time(parser))
        return parse_time(parser);
    const char *unsupported = unsupported_operand(parser);
    if (unsupported)
        return parser_refuse(parser, token.offset, unsupported);
    if (is_name(&token))
        return parse_name_or_call(parser);
    parser_unexpected(parser, token.kind == TOKEN_WORD ? "a value (a column of this name needs double quotes)"
                                                       : "a column, a number or a 'string'");
    return NULL;
}

static const Syntax *parse_index(Parser *parser, size_t offset, const Syntax *array) {
    Syntax *node = syntax_add(parser, syntax_new(parser, SYNTAX_OPERATOR, offset), array);
    if (!node)
        return NULL;
    node->op = OP_ITEM;
    return syntax_add(parser, node, parse_expression(parser)) && parser_expect(parser, "]") ? node : NULL;
}

const Syntax *parse_operand(Parser *parser) {
    const Syntax *node = parse_primary(parser);
    while (node) {
        const size_t offset = parser->token.offset;
        if (parser_accept(parser, "["))
            node = parse_index(parser, offset, node);
        else if (parser_accept(parser, "::"))
            node = cast_of(parser, offset, node, false);
        else
            break;
    }
    return node;
}
