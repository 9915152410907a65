// What the constructors share.
#pragma once

#include "expr/expr.h"

// A call or conversion like `shape`, over operands whose types are already right. Folds it where it can.
const Expr *build_node(Arena *arena, Expr shape, const Expr *const *operands, uint32_t count);

static inline const Expr *build_call(Arena *arena, Operator op, Type type, const Expr *const *operands,
                                     uint32_t count) {
    return build_node(arena, (Expr){.kind = EXPR_CALL, .op = op, .type = type}, operands, count);
}

// A conversion that the user did not write.
const Expr *build_implicit(Arena *arena, const Expr *operand, Type type, ConvertMode mode);

// A constant as the kind of number that it meets, where it has an equal in it or is a literal that rounds to that
// float. Anything else is returned as it is.
const Expr *build_adapted(Arena *arena, const Expr *operand, TypeKind kind);

// Converts `operands[0..count)` in place to the narrowest type for them all. Literals widen it only if they must.
bool build_united(Arena *arena, Operator op, const Expr **operands, uint32_t count, Type *type);

// As a bool, or as an int64, or NULL after an error.
const Expr *build_condition(Arena *arena, Operator op, const Expr *operand);
const Expr *build_index(Arena *arena, Operator op, const Expr *operand);

// Records that `op` needs another kind of operand, and returns NULL.
const Expr *refuse_operand(Arena *arena, Operator op, const Expr *operand, const char *wanted);

// The typing rules of each family. They may change `operands`.
const Expr *build_comparison(Arena *arena, Operator op, const Expr *left, const Expr *right);
const Expr *build_in(Arena *arena, const Expr **operands, uint32_t count);
const Expr *build_arithmetic(Arena *arena, Operator op, const Expr **operands, uint32_t count);

static inline bool is_value(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT && !expr->is_null;
}
