// Typed, immutable expressions over the columns of a plan.
//
// Constructors check types, and record a mistake as STATUS_USAGE with the operands' text. Given a NULL operand they
// return NULL, so a caller can nest them and check once.
#pragma once

#include "base/arena.h"
#include "data/schema.h"

typedef enum { EXPR_COLUMN, EXPR_CONSTANT, EXPR_CONVERT, EXPR_CALL } ExprKind;

typedef enum {
    CONVERT_CAST,    // SQL's CAST: rounds, parses and prints; out of range is an error
    CONVERT_EXACT,   // a value with no exact equal is an error
    CONVERT_OR_NULL, // a value with no exact equal becomes NULL
} ConvertMode;

typedef enum {
    OP_AND, // two or more operands
    OP_OR,  // two or more operands
    OP_NOT,
    OP_IS_NULL, // an array is NULL when all its items are
    // Comparisons keep their operands' own types, and compare exact values. Arrays compare with = and <> only, and
    // give NULL when any item is NULL.
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_LESS,
    OP_LESS_EQUAL,
    OP_GREATER,
    OP_GREATER_EQUAL,
    OP_CONVERTS, // (x, x converted with CONVERT_OR_NULL): never NULL, and false where the conversion lost an item
    OP_COALESCE,
} Operator;

typedef union {
    int128 integer; // bools and all integers
    double real;
    Bytes string;
} Value;

typedef struct Expr Expr;
struct Expr {
    ExprKind kind;
    Type type;
    uint32_t operand_count;
    const Expr *const *operands;
    ColumnId column;  // EXPR_COLUMN
    const char *name; // EXPR_COLUMN, for messages
    bool is_null;     // EXPR_CONSTANT
    Value value;      // EXPR_CONSTANT
    ConvertMode mode; // EXPR_CONVERT
    Operator op;      // EXPR_CALL
};

const Expr *expr_column(Arena *arena, const Field *field);
const Expr *expr_constant(Arena *arena, TypeKind kind, Value value);
const Expr *expr_null(Arena *arena, Type type);

// Returns `operand` itself when it has the type already. Arrays convert item by item.
const Expr *expr_convert(Arena *arena, const Expr *operand, Type type, ConvertMode mode);
const Expr *expr_call(Arena *arena, Operator op, const Expr *const *operands, uint32_t count);
const Expr *expr_unary(Arena *arena, Operator op, const Expr *operand);
const Expr *expr_binary(Arena *arena, Operator op, const Expr *left, const Expr *right);

// Whether it can give NULL over rows of `input`.
bool expr_nullable(const Expr *expr, const Schema *input);

// Whether some row could make it fail, as by an overflow.
bool expr_can_fail(const Expr *expr);
bool expr_equal(const Expr *a, const Expr *b);

// A copy in which each subexpression for which `replace` returns an expression is replaced by it, outermost first.
const Expr *expr_replace(Arena *arena, const Expr *expr, const Expr *(*replace)(void *state, const Expr *part),
                         void *state);

// The expression as SQL, for messages, plans and default column names.
const char *expr_text(Arena *arena, const Expr *expr);
