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
} SyntaxKind;

// No tree is deeper than EXPR_MAX_DEPTH, and none shares a part.
typedef struct Syntax Syntax;
struct Syntax {
    SyntaxKind kind;
    size_t offset; // the byte of the source that an error points at
    uint32_t depth;
    uint32_t operand_count;
    const Syntax **operands;
    const char *name;      // SYNTAX_NAME and SYNTAX_FUNCTION
    const char *qualifier; // SYNTAX_NAME: all that stands before the last dot, or NULL
    bool quoted;           // SYNTAX_NAME
    Operator op;           // SYNTAX_OPERATOR
    TypeKind type;         // SYNTAX_LITERAL and SYNTAX_CAST
    Value value;           // SYNTAX_LITERAL
};
