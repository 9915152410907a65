// Exact arithmetic among decimal literals.
//
// Such a literal is a float64 constant that also holds the fraction that was written. A call on it and other literals
// is typed and folded as any other, and its value is then replaced by the float64 nearest to the exact one. So nothing
// is rounded twice. Where a fraction outgrows 128 bits, the result of the floats stands.
#include "expr/typing.h"

enum { MOST_OPERANDS = 4 };

static bool exact_value(const Expr *operand, Fraction *value) {
    if (operand->exact)
        *value = *operand->exact;
    return operand->exact || (expr_is_value(operand) && type_is(operand->type, CLASS_INTEGER) &&
                              fraction_of(operand->value.integer, 1, value));
}

static bool subtract(Fraction a, Fraction b, Fraction *result) {
    return fraction_add(a, fraction_negated(b), result);
}

static bool whole_quotient(Fraction a, Fraction b, Rounding rounding, Fraction *result) {
    return fraction_divide(a, b, result) && fraction_round(*result, 0, rounding, result);
}

// Only between the bounds, since the floats are right elsewhere.
static bool bucket_of(const Fraction *x, Fraction *result) {
    Fraction width;
    return subtract(x[0], x[1], result) && subtract(x[2], x[1], &width) && fraction_divide(*result, width, result) &&
           result->numerator >= 0 && result->numerator < result->denominator &&
           fraction_multiply(*result, x[3], result) && fraction_round(*result, 0, ROUND_DOWN, result) &&
           fraction_add(*result, (Fraction){1, 1}, result);
}

static bool compare(Operator op, Fraction a, Fraction b, Fraction *result) {
    if (!subtract(a, b, &a))
        return false;
    const bool holds = a.numerator < 0   ? op == OP_LESS || op == OP_LESS_EQUAL || op == OP_NOT_EQUAL
                       : a.numerator > 0 ? op == OP_GREATER || op == OP_GREATER_EQUAL || op == OP_NOT_EQUAL
                                         : op != OP_LESS && op != OP_GREATER && op != OP_NOT_EQUAL;
    *result = (Fraction){holds, 1};
    return true;
}

// Operands that were left out are zero.
static bool compute(Operator op, const Fraction *x, Fraction *result) {
    switch (op) {
    case OP_ADD: return fraction_add(x[0], x[1], result);
    case OP_SUBTRACT: return subtract(x[0], x[1], result);
    case OP_MULTIPLY: return fraction_multiply(x[0], x[1], result);
    case OP_DIVIDE: return fraction_divide(x[0], x[1], result);
    case OP_INTEGER_DIVIDE: return whole_quotient(x[0], x[1], ROUND_TO_ZERO, result);
    case OP_MODULO:
        return whole_quotient(x[0], x[1], ROUND_TO_ZERO, result) && fraction_multiply(*result, x[1], result) &&
               subtract(x[0], *result, result);
    case OP_NEGATE:
    case OP_ABS: *result = op == OP_NEGATE || x[0].numerator < 0 ? fraction_negated(x[0]) : x[0]; return true;
    case OP_FLOOR: return fraction_round(x[0], 0, ROUND_DOWN, result);
    case OP_CEIL: return fraction_round(x[0], 0, ROUND_UP, result);
    case OP_TRUNC: return fraction_round(x[0], x[1].numerator, ROUND_TO_ZERO, result);
    case OP_ROUND: return fraction_round(x[0], x[1].numerator, ROUND_HALF_AWAY, result);
    case OP_ROUND_EVEN: return fraction_round(x[0], x[1].numerator, ROUND_HALF_EVEN, result);
    case OP_WIDTH_BUCKET: return bucket_of(x, result);
    case OP_EQUAL:
    case OP_NOT_EQUAL:
    case OP_NOT_DISTINCT:
    case OP_LESS:
    case OP_LESS_EQUAL:
    case OP_GREATER:
    case OP_GREATER_EQUAL: return compare(op, x[0], x[1], result);
    default: return false;
    }
}

const Expr *build_exact(Arena *arena, const Expr *call, Operator op, const Expr *const *operands, uint32_t count) {
    if (!call || count > MOST_OPERANDS)
        return call;
    Fraction values[MOST_OPERANDS] = {{0, 1}, {0, 1}, {0, 1}, {0, 1}};
    bool has_decimal = false;
    for (uint32_t i = 0; i < count; i++) {
        if (!exact_value(operands[i], &values[i]))
            return call;
        has_decimal |= operands[i]->exact != NULL;
    }
    Fraction result;
    if (!has_decimal || !compute(op, values, &result))
        return call;
    if (!kind_is_float(call->type.kind))
        return expr_is_value(call) ? expr_constant(arena, call->type.kind, (Value){.integer = result.numerator}) : call;
    const Fraction *exact = arena_copy(arena, &result, sizeof result);
    // A fraction has no negative zero.
    const bool is_zero = result.numerator == 0 && expr_is_value(call) && call->value.real == 0;
    return exact ? expr_decimal(arena, is_zero ? call->value.real : fraction_real(result), exact) : NULL;
}
