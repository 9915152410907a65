// The typing of arithmetic, rounding and bit operators.
#include "expr/build.h"
#include "expr/operators.h"

static bool never_negative(const Expr *operand) {
    const TypeKind kind = operand->type.kind;
    return kind_is_unsigned(kind) || kind == TYPE_BOOL ||
           (operand->kind == EXPR_CONSTANT && operand->value.integer >= 0);
}

// int64, unless an operand is a uint64: then uint64 where the result cannot be negative, and else int128.
static TypeKind integer_kind(Operator op, const Expr *const *operands, uint32_t count) {
    bool has_uint64 = false;
    bool can_be_negative = op == OP_SUBTRACT || op == OP_NEGATE;
    for (uint32_t i = 0; i < count; i++) {
        if (operands[i]->type.kind == TYPE_INT128)
            return TYPE_INT128;
        has_uint64 |= operands[i]->type.kind == TYPE_UINT64;
        can_be_negative |= !never_negative(operands[i]);
    }
    return !has_uint64 ? TYPE_INT64 : can_be_negative ? TYPE_INT128 : TYPE_UINT64;
}

static const Expr *build_integer(Arena *arena, Operator op, const Expr **operands, uint32_t count) {
    const Type type = scalar_type(integer_kind(op, operands, count));
    for (uint32_t i = 0; i < count; i++)
        operands[i] = build_implicit(arena, operands[i], type, CONVERT_EXACT);
    const Expr *call = build_call(arena, op, type, operands, count);
    // So that -9223372036854775808 is an int64, though its digits are not.
    return call && op == OP_NEGATE && !call->is_cast ? build_adapted(arena, call, TYPE_INT64) : call;
}

static const Expr *build_real(Arena *arena, Operator op, const Expr **operands, uint32_t count) {
    // Scaling a large integer, as in time / 1e9, asks for a rounded result. Adding to one does not.
    for (uint32_t i = 0; i < count && (op == OP_MULTIPLY || op == OP_DIVIDE); i++) {
        const bool wide =
            kind_is_integer(operands[i]->type.kind) && kind_size(operands[i]->type.kind) >= sizeof(int64_t);
        const Expr *other = operands[1 - i];
        if (wide && !(is_value(operands[i]) && other->type.kind == TYPE_FLOAT32))
            operands[i] = build_implicit(arena, operands[i], scalar_type(TYPE_FLOAT64), CONVERT_CAST);
        if (!operands[i])
            return NULL;
    }
    Type type;
    return build_united(arena, op, operands, count, &type) ? build_call(arena, op, type, operands, count) : NULL;
}

// A divisor that may be zero stays an integer, which tells the kernel to give NULL for it.
static const Expr *build_integer_ratio(Arena *arena, const Expr **operands) {
    const Type type = scalar_type(TYPE_FLOAT64);
    operands[0] = build_implicit(arena, operands[0], type, CONVERT_CAST);
    if (is_value(operands[1]) && operands[1]->value.integer != 0)
        operands[1] = build_implicit(arena, operands[1], type, CONVERT_CAST);
    return build_call(arena, OP_DIVIDE, type, operands, 2);
}

static const Expr *build_rounding(Arena *arena, Operator op, const Expr **operands, uint32_t count) {
    Type type = operands[0]->type;
    if (!kind_is_float(type.kind)) {
        if (count == 1 && kind_is_integer(type.kind))
            return operands[0];
        type = scalar_type(integer_kind(op, operands, 1));
        operands[0] = build_implicit(arena, operands[0], type, CONVERT_EXACT);
        if (count == 1)
            return operands[0];
    }
    if (count > 1)
        operands[1] = build_index(arena, op, operands[1]);
    return build_call(arena, op, type, operands, count);
}

const Expr *build_arithmetic(Arena *arena, Operator op, const Expr **operands, uint32_t count) {
    const bool integers_only = operator_info(op)->kernel == kernel_integer;
    bool has_float = false;
    for (uint32_t i = 0; i < count; i++) {
        const Type type = operands[i]->type;
        has_float |= kind_is_float(type.kind);
        if (type.length || type.kind == TYPE_STRING || (integers_only && has_float))
            return refuse_operand(arena, op, operands[i], integers_only ? "an integer" : "a number");
    }
    if (op == OP_FLOOR || op == OP_CEIL || op == OP_ROUND || op == OP_TRUNC)
        return build_rounding(arena, op, operands, count);
    if (has_float)
        return build_real(arena, op, operands, count);
    if (op == OP_DIVIDE)
        return build_integer_ratio(arena, operands);
    // These two depend on the width of their operand.
    if (op == OP_BIT_COUNT)
        return build_call(arena, op, scalar_type(TYPE_INT64), operands, 1);
    if (op == OP_BIT_NOT && kind_is_integer(operands[0]->type.kind))
        return build_call(arena, op, operands[0]->type, operands, 1);
    return build_integer(arena, op, operands, count);
}
