// Integer arithmetic and bit operators. A fast loop in 64 bits only notices that some row needs care; the batch is
// then done again by exact_row(), which alone defines the results.
#include "expr/kernels/kernel.h"

#include <limits.h>

static bool common_multiple(uint128 a, uint128 b, int128 *result) {
    return !a || !b || !__builtin_mul_overflow(a / common_divisor(a, b), b, result);
}

static bool shift_left(int128 value, int128 places, int128 *result) {
    return value == 0 || (places < 127 && !__builtin_mul_overflow(value, (int128)1 << places, result));
}

static int count_bits(int128 value, int width) {
    const uint128 bits = (uint128)value << (128 - width);
    return __builtin_popcountll((uint64_t)bits) + __builtin_popcountll((uint64_t)(bits >> 64));
}

static bool round_integer(int128 value, int128 digits, bool truncate, int128 *result) {
    enum { MOST_DIGITS = 38 };
    if (digits < -MOST_DIGITS)
        return true;
    int128 unit = 1;
    for (; digits < 0; digits++)
        unit *= 10;
    const int128 rest = value % unit;
    const bool away = !truncate && 2 * magnitude_of(rest) >= (uint128)unit;
    return !__builtin_add_overflow(value - rest, away ? (value < 0 ? -unit : unit) : 0, result);
}

// False on an overflow of 128 bits. `result` starts as 0, and `kind` is that of `a`.
static bool compute(Operator op, TypeKind kind, int128 a, int128 b, int128 *result) {
    const int width = (int)(CHAR_BIT * kind_size(kind));
    switch (op) {
    case OP_ADD: return !__builtin_add_overflow(a, b, result);
    case OP_SUBTRACT: return !__builtin_sub_overflow(a, b, result);
    case OP_MULTIPLY: return !__builtin_mul_overflow(a, b, result);
    case OP_NEGATE: return !__builtin_sub_overflow(0, a, result);
    case OP_ABS: return !__builtin_add_overflow(magnitude_of(a), 0, result);
    case OP_GCD: return !__builtin_add_overflow(common_divisor(magnitude_of(a), magnitude_of(b)), 0, result);
    case OP_LCM: return common_multiple(magnitude_of(a), magnitude_of(b), result);
    case OP_SHIFT_LEFT: return shift_left(a, b, result);
    case OP_ROUND:
    case OP_TRUNC: return round_integer(a, b, op == OP_TRUNC, result);
    case OP_INTEGER_DIVIDE:
        if (b == -1)
            return !__builtin_sub_overflow(0, a, result);
        *result = a / b;
        break;
    case OP_MODULO: *result = b == -1 ? 0 : a % b; break;
    case OP_BIT_AND: *result = a & b; break;
    case OP_BIT_OR: *result = a | b; break;
    case OP_BIT_XOR: *result = a ^ b; break;
    case OP_BIT_NOT: *result = kind_is_unsigned(kind) ? ((int128)1 << width) - 1 - a : ~a; break;
    case OP_SHIFT_RIGHT: *result = b < 0 || b >= width ? 0 : a >> b; break;
    case OP_BIT_COUNT: *result = count_bits(a, width); break;
    default: break;
    }
    return true;
}

static Value exact_row(Call *call, size_t row) {
    const Operator op = call->expr->op;
    const int128 a = operand_value(&call->operands[0], row).integer;
    const int128 b = call->count > 1 ? operand_value(&call->operands[1], row).integer : 0;
    int128 result = 0;
    if ((op == OP_INTEGER_DIVIDE || op == OP_MODULO) && b == 0)
        call_nulls(call)[row] = 1;
    else if (op == OP_SHIFT_LEFT && (a < 0 || b < 0))
        call_fault(call, row, "a negative operand");
    else if (!compute(op, call->operands[0].type.kind, a, b, &result) || !integer_fits(call->expr->type.kind, result))
        call_fault(call, row, "integer overflow");
    return (Value){.integer = result};
}

// Sets the top bit of `trouble` where the result may be wrong.
ALWAYS_INLINE uint64_t fast_item(Operator op, bool is_signed, uint64_t a, uint64_t b, uint64_t *trouble) {
    uint64_t result = 0;
    int64_t product = 0;
    switch (op) {
    case OP_ADD:
        result = a + b;
        *trouble |= is_signed ? (a ^ result) & (b ^ result) : (a & b) | ((a | b) & ~result);
        return result;
    case OP_SUBTRACT:
        result = a - b;
        *trouble |= is_signed ? (a ^ b) & (a ^ result) : a | b | result;
        return result;
    case OP_MULTIPLY:
        *trouble |= -(uint64_t)(is_signed ? __builtin_mul_overflow((int64_t)a, (int64_t)b, &product)
                                          : __builtin_mul_overflow(a, b, &result));
        return is_signed ? (uint64_t)product : result;
    case OP_INTEGER_DIVIDE:
    case OP_MODULO:
        if (b == 0 || b == UINT64_MAX) {
            *trouble = UINT64_MAX;
            return 0;
        }
        if (op == OP_MODULO)
            return is_signed ? (uint64_t)((int64_t)a % (int64_t)b) : a % b;
        return is_signed ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
    case OP_SHIFT_LEFT:
        result = a << b % 64;
        *trouble |= -(uint64_t)(b >= 64 || result >> b % 64 != a) | (is_signed ? result : 0);
        return result;
    case OP_SHIFT_RIGHT: return b >= 64 ? 0 : is_signed ? (uint64_t)((int64_t)a >> b) : a >> b;
    case OP_NEGATE:
    case OP_ABS:
        result = op == OP_NEGATE || (int64_t)a < 0 ? -a : a;
        *trouble |= is_signed ? a & result : UINT64_MAX;
        return result;
    case OP_BIT_AND: return a & b;
    case OP_BIT_OR: return a | b;
    default: return a ^ b;
    }
}

ALWAYS_INLINE bool fast_loop(Operator op, bool is_signed, const Call *call) {
    const Operand *left = &call->operands[0];
    const Operand *right = &call->operands[call->count - 1];
    const uint64_t *a = left->values;
    const uint64_t *b = right->values;
    const uint64_t first = left->mask ? b[0] : a[0];
    uint64_t *restrict result = call->values;
    const size_t rows = call->rows;
    uint64_t trouble = 0;
    if (left->mask && right->mask)
        for (size_t i = 0; i < rows; i++)
            result[i] = fast_item(op, is_signed, a[i], b[i], &trouble);
    else if (left->mask)
        for (size_t i = 0; i < rows; i++)
            result[i] = fast_item(op, is_signed, a[i], first, &trouble);
    else if (right->mask)
        for (size_t i = 0; i < rows; i++)
            result[i] = fast_item(op, is_signed, first, b[i], &trouble);
    else
        return false;
    return (int64_t)trouble >= 0;
}

VECTORISED static bool try_fast(const Call *call, bool is_signed) {
    switch (call->expr->op) {
#define CASE(OP)                                                                                                       \
    case OP: return is_signed ? fast_loop(OP, true, call) : fast_loop(OP, false, call)
        CASE(OP_ADD);
        CASE(OP_SUBTRACT);
        CASE(OP_MULTIPLY);
        CASE(OP_INTEGER_DIVIDE);
        CASE(OP_MODULO);
        CASE(OP_NEGATE);
        CASE(OP_ABS);
        CASE(OP_SHIFT_LEFT);
        CASE(OP_SHIFT_RIGHT);
#undef CASE
    case OP_BIT_AND: return fast_loop(OP_BIT_AND, false, call);
    case OP_BIT_OR: return fast_loop(OP_BIT_OR, false, call);
    case OP_BIT_XOR: return fast_loop(OP_BIT_XOR, false, call);
    default: return false;
    }
}

bool kernel_integer(Call *call) {
    const TypeKind kind = call->expr->type.kind;
    if ((kind == TYPE_INT64 || kind == TYPE_UINT64) && try_fast(call, kind == TYPE_INT64))
        return true;
    return call_each_row(call, exact_row);
}
