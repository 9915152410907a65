#include "plan/near/operand.h"

#include "expr/operators.h"
#include "types/time_convert.h"
#include "types/time_read.h"

// Expressions share their parts, so a walk without a memo needs a bound.
enum { MOST_PARTS_SEEN = 512 };

Reads reads_sides(const Sides *sides, const Expr *expr) {
    Context *ctx = sides->arena->ctx;
    const bool left = expr_reads_only(ctx, expr, sides->columns[LEFT]);
    const bool right = expr_reads_only(ctx, expr, sides->columns[RIGHT]);
    return left && right ? READS_NOTHING : left ? READS_LEFT : right ? READS_RIGHT : READS_BOTH;
}

bool sides_nullable(const Sides *sides, const Expr *expr) {
    const Schema *left = sides->columns[LEFT];
    const Schema *right = sides->columns[RIGHT];
    Field *fields = ARENA_NEW(sides->arena, Field, (size_t)left->count + right->count);
    for (uint32_t i = 0; fields && i < left->count + right->count; i++)
        fields[i] = i < left->count ? left->fields[i] : right->fields[i - left->count];
    return !fields || expr_nullable(expr, &(Schema){fields, left->count + right->count});
}

bool type_is_linear(Type type) {
    return !type.length && kind_is_number(type.kind) && type.unit != UNIT_MONTH;
}

bool is_lossless(const Expr *expr) {
    if (expr->kind != EXPR_CONVERT)
        return false;
    const Type from = expr->operands[0]->type;
    const Type to = expr->type;
    return type_is_linear(type_of_item(from)) && type_is_linear(type_of_item(to)) &&
           (expr->mode == CONVERT_EXACT || type_holds(to, from) ||
            (expr->mode == CONVERT_CAST && type_is_time(to) && to.unit >= from.unit));
}

const Expr *operand_bare(const Expr *expr) {
    while (is_lossless(expr) && expr->type.unit == expr->operands[0]->type.unit)
        expr = expr->operands[0];
    return expr;
}

bool fails_by_itself(const Expr *expr) {
    return expr->overload && expr->overload->can_fail && expr->overload->can_fail(expr);
}

// Whether a failure of `part` is always one of `expr`.
static bool depends_on(const Expr *expr, const Expr *part, uint32_t *budget) {
    if (expr->depth <= part->depth || !expr->can_fail || operator_of(expr)->guards)
        return expr_equal(expr, part);
    for (uint32_t i = 0; *budget && i < expr->operand_count; i++) {
        --*budget;
        if (depends_on(expr->operands[i], part, budget))
            return true;
    }
    return false;
}

static bool is_shielded(const Sides *sides, const Expr *expr) {
    uint32_t budget = MOST_PARTS_SEEN;
    bool shielded = sides->has_keys;
    for (uint32_t i = 0; !shielded && i < sides->terms.count; i++)
        shielded = !depends_on(sides->terms.parts[i], expr, &budget);
    return shielded;
}

static bool is_never_negative(const Expr *expr, uint32_t *budget) {
    double value = 0;
    if (!*budget || expr->kind != EXPR_CALL)
        return is_lossless(expr) ? is_never_negative(expr->operands[0], budget)
                                 : constant_value(expr, &value) && value >= 0;
    --*budget;
    const Expr *const *operands = expr->operands;
    switch (expr->op) {
    case OP_ABS: return true;
    case OP_POWER: return constant_value(operands[1], &value) && value == 2;
    case OP_MULTIPLY:
    case OP_ADD:
        return (expr->op == OP_MULTIPLY && expr_equal(operands[0], operands[1])) ||
               (is_never_negative(operands[0], budget) && is_never_negative(operands[1], budget));
    default: return false;
    }
}

// Whether a call that can fail in general cannot with these operands.
static bool is_harmless(const Expr *call, uint32_t *budget) {
    const Expr *const *operands = call->operands;
    TimeSpan span = SPAN_DAY;
    switch (call->op) {
    case OP_SQRT: return is_never_negative(operands[0], budget);
    case OP_EPOCH_MS:
    case OP_EPOCH_US:
    case OP_EPOCH_NS: return operands[0]->type.unit >= UNIT_SECOND + (call->op - OP_EPOCH);
    case OP_DATE_DIFF:
        (void)span_find(operands[0]->value.string, &span);
        return span > SPAN_SECOND || (expr_is_value(operands[1]) && operands[1]->value.integer == 0 &&
                                      span_length(span) >= unit_nanoseconds(operands[2]->type.unit));
    default: return false;
    }
}

// The same arithmetic in a type where it cannot overflow. Rounding a float32 by way of a float64 gives the same bits.
static const Expr *by_wider_type(Arena *arena, const Expr *call, const Expr **operands) {
    const Type wider = scalar_type(call->type.kind == TYPE_FLOAT32 ? TYPE_FLOAT64 : TYPE_INT128);
    for (uint32_t i = 0; i < call->operand_count; i++)
        operands[i] = expr_convert(arena, operands[i], wider, CONVERT_CAST);
    return expr_convert(arena, expr_call(arena, call->op, operands, call->operand_count), call->type, CONVERT_TRY);
}

// `expr` over other operands, and NULL where it would overflow.
static const Expr *soft_call(Arena *arena, const Expr *expr, const Expr **operands, uint32_t *budget) {
    if (expr->kind == EXPR_CONVERT)
        return !fails_by_itself(expr) ? expr_convert(arena, operands[0], expr->type, expr->mode)
               : is_lossless(expr)    ? expr_convert(arena, operands[0], expr->type, CONVERT_OR_NULL)
                                      : NULL;
    if (!fails_by_itself(expr) || is_harmless(expr, budget))
        return expr_call(arena, expr->op, operands, expr->operand_count);
    switch (expr->op) {
    case OP_SIN:
    case OP_COS:
        return expr_unary(arena, expr->op,
                          expr_binary(arena, OP_CASE, expr_unary(arena, OP_IS_FINITE, operands[0]), operands[0]));
    case OP_ADD:
    case OP_SUBTRACT:
    case OP_MULTIPLY:
    case OP_DIVIDE:
    case OP_NEGATE:
    case OP_ABS: {
        bool is_plain = type_is(expr->type, CLASS_FLOAT) || expr->type.kind == TYPE_INT64;
        for (uint32_t i = 0; i < expr->operand_count; i++)
            is_plain &= type_is(operands[i]->type, CLASS_INTEGER | CLASS_FLOAT);
        return is_plain ? by_wider_type(arena, expr, operands) : NULL;
    }
    default: return NULL;
    }
}

// A row for which `expr` fails is in no pair that the join gives, so any value will do for it.
static const Expr *softened(const Sides *sides, const Expr *expr, uint32_t *budget) {
    if (!expr_can_fail(expr) || !is_shielded(sides, expr))
        return expr;
    if (!*budget)
        return NULL;
    --*budget;
    const Expr **operands = ARENA_NEW(sides->arena, const Expr *, expr->operand_count);
    for (uint32_t i = 0; operands && i < expr->operand_count; i++)
        if (!(operands[i] = softened(sides, expr->operands[i], budget)))
            return NULL;
    return operands ? soft_call(sides->arena, expr, operands, budget) : NULL;
}

const Expr *operand_computable(const Sides *sides, const Expr *expr) {
    uint32_t budget = MOST_PARTS_SEEN;
    const Expr *soft = expr ? softened(sides, expr, &budget) : NULL;
    return soft || !sides->chooses ? soft : expr;
}

const Expr *operand_guarded(const Sides *sides, Side side, const Expr *expr) {
    return expr && sides->guards[side] ? expr_binary(sides->arena, OP_CASE, sides->guards[side], expr) : expr;
}

const Expr *real_constant(Arena *arena, double value) {
    return expr_constant(arena, TYPE_FLOAT64, (Value){.real = value});
}

const Expr *real_times(Arena *arena, const Expr *expr, double factor) {
    if (expr && type_is_time(expr->type)) {
        factor *= (double)SECOND_NANOSECONDS / (double)unit_nanoseconds(expr->type.unit);
        expr = expr_unary(arena, OP_EPOCH, expr);
    }
    expr = expr_convert(arena, expr, scalar_type(TYPE_FLOAT64), CONVERT_CAST);
    return factor == 1 ? expr : expr_binary(arena, OP_MULTIPLY, expr, real_constant(arena, factor));
}

bool constant_value(const Expr *expr, double *value) {
    if (!expr_is_value(expr) || !kind_is_number(expr->type.kind))
        return false;
    *value = kind_is_float(expr->type.kind) ? expr->value.real : (double)expr->value.integer;
    return true;
}
