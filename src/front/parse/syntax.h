// Expressions as they were written, before their names and types are known.
#pragma once

#include "expr/expr.h"

typedef enum {
    SYNTAX_LITERAL,
    SYNTAX_NAME,
    SYNTAX_OPERATOR,
    SYNTAX_FUNCTION,
    SYNTAX_CAST,
    SYNTAX_SIMPLE_CASE, // CASE x WHEN: (x, candidate, value, ...[, else])
    SYNTAX_PARAMETER,   // $name
    SYNTAX_SUBQUERY,    // (query), as a value
    SYNTAX_ANY,         // (x) op ANY (query). IN is = ANY, and NOT IN is OP_NOT above that
    SYNTAX_ALL,         // (x) op ALL (query)
    SYNTAX_EXISTS,      // EXISTS (query); NOT EXISTS is OP_NOT above it
    SYNTAX_ROW,         // (a, b) or ROW(a, b)
} SyntaxKind;

enum { ANY_LENGTH = INT32_MAX };

typedef struct Query Query;
typedef struct OrderItem OrderItem;
typedef struct WindowSyntax WindowSyntax;

// No tree is deeper than EXPR_MAX_DEPTH, and none shares a part.
typedef struct Syntax Syntax;
struct Syntax {
    SyntaxKind kind;
    size_t offset; // the byte of the source that an error points at
    uint32_t depth;
    uint32_t operand_count;
    const Syntax **operands;
    const char *name;      // SYNTAX_NAME, SYNTAX_FUNCTION, and SYNTAX_PARAMETER without its $
    const char *qualifier; // SYNTAX_NAME: all that stands before the last dot, or NULL
    bool quoted;           // SYNTAX_NAME
    Operator op;           // SYNTAX_OPERATOR, SYNTAX_ANY and SYNTAX_ALL
    bool continues_chain;  // & or |: its left operand is one too, without parentheses
    bool leads_arithmetic; // ~: its operand is followed by +, * or the like
    TypeKind type;         // SYNTAX_LITERAL and SYNTAX_CAST
    Meaning meaning;       // SYNTAX_CAST
    TimeUnit unit;         // SYNTAX_CAST to a time; UNIT_NONE leaves it open
    uint32_t length;       // SYNTAX_CAST: the 3 of DOUBLE[3], ANY_LENGTH for DOUBLE[], or 0
    bool is_try;           // SYNTAX_CAST
    Value value;           // SYNTAX_LITERAL
    const Fraction *exact; // SYNTAX_LITERAL: a decimal without an exponent; else NULL
    bool star;             // SYNTAX_FUNCTION: count(*), which has no operands
    bool distinct;         // SYNTAX_FUNCTION: f(DISTINCT x)
    bool filtered; // SYNTAX_FUNCTION: had FILTER (WHERE c), so must be an aggregate; x is now CASE WHEN c THEN x END
    bool ignores_nulls;   // SYNTAX_FUNCTION: IGNORE NULLS
    bool within_group;    // SYNTAX_FUNCTION: `order` was written after the call
    uint32_t order_count; // SYNTAX_FUNCTION: f(x ORDER BY y)
    const OrderItem *order;
    const WindowSyntax *over; // SYNTAX_FUNCTION: its window, or NULL
    const Query *query;       // SYNTAX_SUBQUERY, SYNTAX_ANY, SYNTAX_ALL and SYNTAX_EXISTS
    Bytes text;               // of that query
};
