// Floating-point arithmetic and rounding.
#include "expr/kernels/kernel.h"

#include <tgmath.h>

#define EACH(formula, x, y)                                                                                            \
    for (size_t i = 0; i < rows; i++) {                                                                                \
        const Real a = (x);                                                                                            \
        const Real b = (y);                                                                                            \
        result[i] = (formula);                                                                                         \
    }

#define BINARY(formula)                                                                                                \
    if (left->mask && right->mask) {                                                                                   \
        EACH(formula, as[i], bs[i])                                                                                    \
    } else if (left->mask) {                                                                                           \
        EACH(formula, as[i], first_b)                                                                                  \
    } else {                                                                                                           \
        EACH(formula, first_a, bs[i & right->mask])                                                                    \
    }

#define UNARY(function)                                                                                                \
    for (size_t i = 0; i < rows; i++)                                                                                  \
    result[i] = function(as[i])

#define DEFINE_ARITHMETIC(KIND, T)                                                                                     \
    VECTORISED static void arithmetic_##KIND(Operator op, const Operand *left, const Operand *right, size_t rows,      \
                                             void *values) {                                                           \
        typedef T Real;                                                                                                \
        const Real *as = left->values;                                                                                 \
        const Real *bs = right->values;                                                                                \
        const Real first_a = as[0];                                                                                    \
        const Real first_b = bs[0];                                                                                    \
        Real *restrict result = values;                                                                                \
        switch (op) {                                                                                                  \
        case OP_ADD: BINARY(ONE_NAN(a + b)) break;                                                                     \
        case OP_SUBTRACT: BINARY(a - b) break;                                                                         \
        case OP_MULTIPLY: BINARY(ONE_NAN(a *b)) break;                                                                 \
        case OP_DIVIDE: BINARY(a / b) break;                                                                           \
        case OP_INTEGER_DIVIDE: BINARY(trunc(a / b)) break;                                                            \
        case OP_MODULO: BINARY(fmod(a, b)) break;                                                                      \
        case OP_NEGATE: UNARY(-); break;                                                                               \
        case OP_ABS: UNARY(fabs); break;                                                                               \
        case OP_FLOOR: UNARY(floor); break;                                                                            \
        default: UNARY(ceil);                                                                                          \
        }                                                                                                              \
    }

FLOAT_KINDS(DEFINE_ARITHMETIC)

// The divisor of two integers stays an integer, which is how it is known that a zero gives NULL.
static Value divide_by_integer(Call *call, size_t row) {
    const int128 divisor = operand_value(&call->operands[1], row).integer;
    if (divisor == 0) {
        call_nulls(call)[row] = 1;
        return (Value){0};
    }
    const double real = divisor == (int64_t)divisor ? (double)(int64_t)divisor : (double)divisor;
    return (Value){.real = operand_value(&call->operands[0], row).real / real};
}

VECTORISED static bool has_infinity(const float *values, size_t rows) {
    unsigned found = 0;
    for (size_t i = 0; i < rows; i++)
        found |= fabsf(values[i]) == INFINITY;
    return found;
}

// Physical quantities pass a float32's 3.4e38 with ease. A division by zero is no overflow.
static void refuse_overflows(Call *call) {
    const Operator op = call->expr->op;
    const float *result = call->values;
    if (!has_infinity(result, call->rows))
        return;
    const Operand *last = &call->operands[call->count - 1];
    for (size_t row = 0; row < call->rows; row++) {
        const double b = last->type.kind == TYPE_FLOAT32 ? operand_value(last, row).real : 1;
        if (isinf(result[row]) && isfinite(operand_value(&call->operands[0], row).real) && isfinite(b) &&
            !(b == 0 && (op == OP_DIVIDE || op == OP_INTEGER_DIVIDE)) && !call_skips(call, row))
            call_fault(call, row, "float32 overflow (cast an operand to DOUBLE for more range)");
    }
}

// The unary operators never fail, so a constant operand of theirs has been folded, as one row.
bool kernel_real(Call *call) {
    const Operand *left = &call->operands[0];
    const Operand *right = &call->operands[call->count - 1];
    if (!kind_is_float(right->type.kind))
        return call_each_row(call, divide_by_integer);
    if (call->expr->type.kind == TYPE_FLOAT64) {
        arithmetic_TYPE_FLOAT64(call->expr->op, left, right, call->rows, call->values);
        return true;
    }
    arithmetic_TYPE_FLOAT32(call->expr->op, left, right, call->rows, call->values);
    if (call->count > 1)
        refuse_overflows(call);
    return true;
}

static Value round_row(Call *call, size_t row) {
    const double x = operand_value(&call->operands[0], row).real;
    const double digits = call->count > 1 ? (double)operand_int64(&call->operands[1], row) : 0;
    const double scale = digits == 0 ? 1 : pow(10.0, fabs(digits));
    const double scaled = digits < 0 ? x / scale : x * scale;
    if (!(fabs(scaled) < 0x1p52)) // no fraction is left to drop
        return (Value){.real = x};
    const Operator op = call->expr->op;
    const double whole = op == OP_ROUND ? round(scaled) : op == OP_TRUNC ? trunc(scaled) : nearbyint(scaled);
    return (Value){.real = whole == 0 ? whole : digits < 0 ? whole * scale : whole / scale};
}

bool kernel_round(Call *call) {
    if (!call_each_row(call, round_row))
        return false;
    if (call->expr->type.kind == TYPE_FLOAT32)
        refuse_overflows(call);
    return true;
}

VECTORISED static void classify(Operator op, const double *x, size_t rows, int8_t *restrict result) {
    if (op == OP_IS_NAN)
        for (size_t i = 0; i < rows; i++)
            result[i] = (int8_t)(isnan(x[i]) != 0);
    else if (op == OP_IS_INF)
        for (size_t i = 0; i < rows; i++)
            result[i] = (int8_t)(fabs(x[i]) == INFINITY);
    else if (op == OP_IS_FINITE)
        for (size_t i = 0; i < rows; i++)
            result[i] = (int8_t)(fabs(x[i]) < INFINITY);
    else
        for (size_t i = 0; i < rows; i++)
            result[i] = (int8_t)((x[i] > 0) - (x[i] < 0));
}

// As in kernel_real(), a constant operand comes only as one row.
bool kernel_classify(Call *call) {
    classify(call->expr->op, call->operands[0].values, call->rows, call->values);
    return true;
}
