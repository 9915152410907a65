// The typing of arithmetic, rounding and bit operators.
#include "expr/typing.h"

#include <math.h>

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

// A count in a calendar of its own stays one when it is rounded, or a number is added or taken away. Two that differ
// do not mix.
static bool scale_of_result(const ResolvedCall *call, const Scale **scale) {
    *scale = call->op == OP_FLOOR || call->op == OP_CEIL ? call->operands[0]->type.scale : NULL;
    if (call->op != OP_ADD && call->op != OP_SUBTRACT)
        return true;
    const Scale *left = call->operands[0]->type.scale;
    const Scale *right = call->operands[1]->type.scale;
    *scale = !right ? left : !left && call->op == OP_ADD ? right : NULL;
    Type type;
    return scales_mix(left, right) || build_united(call->arena, call->op, call->operands, call->count, &type);
}

const Expr *typing_integer(ResolvedCall *call) {
    Type type = scalar_type(integer_kind(call->op, call->operands, call->count));
    if (!scale_of_result(call, &type.scale))
        return NULL;
    for (uint32_t i = 0; i < call->count; i++)
        call->operands[i] = build_implicit(call->arena, call->operands[i], type, CONVERT_EXACT);
    return build_call(call, type);
}

// So that -9223372036854775808 is an int64, though its digits are not.
const Expr *typing_negation(ResolvedCall *call) {
    const Expr *negated = typing_integer(call);
    return negated && !negated->is_cast ? build_adapted(call->arena, negated, scalar_type(TYPE_INT64)) : negated;
}

const Expr *typing_same_width(ResolvedCall *call) {
    const Type type = call->operands[0]->type;
    return type_is(type, CLASS_INTEGER) ? build_call(call, type) : typing_integer(call);
}

// As in NumPy.
const Expr *typing_logical(ResolvedCall *call) {
    const Operator op = call->op == OP_BIT_NOT ? OP_NOT : call->op == OP_BIT_AND ? OP_AND : OP_OR;
    return expr_call(call->arena, op, call->operands, call->count);
}

const Expr *typing_real(ResolvedCall *call) {
    Type type;
    const Scale *scale = NULL;
    if (!scale_of_result(call, &scale) || !build_united(call->arena, call->op, call->operands, call->count, &type))
        return NULL;
    type.scale = scale;
    return build_call(call, type);
}

// Scaling a large integer, as in time / 1e9, asks for a rounded result. Adding to one does not.
const Expr *typing_scaling(ResolvedCall *call) {
    const Expr **operands = call->operands;
    for (uint32_t i = 0; i < 2; i++) {
        const bool wide =
            kind_is_integer(operands[i]->type.kind) && kind_size(operands[i]->type.kind) >= sizeof(int64_t);
        if (wide && !(expr_is_value(operands[i]) && operands[1 - i]->type.kind == TYPE_FLOAT32))
            operands[i] = build_implicit(call->arena, operands[i], scalar_type(TYPE_FLOAT64), CONVERT_CAST);
        if (!operands[i])
            return NULL;
    }
    return typing_real(call);
}

// A divisor that may be zero stays an integer, which tells the kernel to give NULL for it.
const Expr *typing_ratio(ResolvedCall *call) {
    const Type type = scalar_type(call->overload->result);
    const Expr **operands = call->operands;
    operands[0] = build_implicit(call->arena, operands[0], type, CONVERT_CAST);
    if (expr_is_value(operands[1]) && operands[1]->value.integer != 0)
        operands[1] = build_implicit(call->arena, operands[1], type, CONVERT_CAST);
    return build_call(call, type);
}

// Without a number of digits, an integer is its own result.
const Expr *typing_rounding(ResolvedCall *call) {
    const Expr **operands = call->operands;
    Type type = operands[0]->type;
    if (!kind_is_float(type.kind)) {
        if (call->count == 1 && kind_is_integer(type.kind))
            return operands[0];
        type.kind = integer_kind(call->op, operands, 1);
        operands[0] = build_implicit(call->arena, operands[0], type, CONVERT_EXACT);
        if (call->count == 1)
            return operands[0];
    }
    if (call->count > 1)
        operands[1] = build_operand(call, operands[1], &INDEX);
    return build_call(call, type);
}

const Expr *typing_power_of_bools(ResolvedCall *call) {
    record_failure(call->arena->ctx, STATUS_USAGE,
                   "^ is a power, which two bools do not have; for exclusive or, write <>");
    return NULL;
}

const Expr *typing_pi(ResolvedCall *call) {
    return expr_constant(call->arena, TYPE_FLOAT64, (Value){.real = M_PI});
}

// A literal is rounded as it was written, and stays exact.
const Expr *typing_decimal(ResolvedCall *call) {
    Arena *arena = call->arena;
    const Expr *value = call->operands[0];
    Fraction exact;
    if (value->exact && fraction_round(*value->exact, call->operands[2]->value.integer, ROUND_HALF_AWAY, &exact)) {
        const Fraction *kept = arena_copy(arena, &exact, sizeof exact);
        value = kept ? expr_decimal(arena, fraction_real(exact), kept) : NULL;
        if (fraction_is_below(exact, (int)(call->operands[1]->value.integer - call->operands[2]->value.integer)))
            return value;
    }
    call->operands[0] = value;
    return build_call(call, scalar_type(TYPE_FLOAT64));
}
