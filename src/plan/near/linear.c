#include "plan/near/linear.h"

#include "types/time_convert.h"
#include "types/time_read.h"

#include <math.h>

enum { SHORTEST_MONTH = 28, LONGEST_MONTH = 31, MOST_DIGITS = 15 };

// How many of the unit of `to` one count of `from` is. A number beside a date counts days.
static double units_in(Type from, TimeUnit to) {
    return type_is_time(from) && to != UNIT_NONE ? (double)unit_nanoseconds(from.unit) / (double)unit_nanoseconds(to)
                                                 : 1;
}

static bool is_multiplier(const Expr *expr) {
    double value = 0;
    return constant_value(expr, &value) && isnormal(value) && type_is_linear(expr->type);
}

static bool adds_months(const Expr *sum) {
    return sum->operands[1]->type.unit == UNIT_MONTH;
}

// The step to which a call such as round() rounds, or 0.
static double rounding_step(const Expr *call) {
    double digits = 0;
    const bool is_known =
        call->operand_count == 1 || (constant_value(call->operands[1], &digits) && fabs(digits) <= MOST_DIGITS);
    return is_known ? pow(10, -digits) : 0;
}

bool is_linear(const Sides *sides, const Expr *expr) {
    if (expr->kind == EXPR_COLUMN || expr->kind == EXPR_CONSTANT)
        return false;
    const Expr *const *operands = expr->operands;
    if (expr->kind == EXPR_CONVERT)
        return is_lossless(expr) || (expr->mode == CONVERT_CAST && type_is_linear(operands[0]->type));
    switch (expr->op) {
    case OP_ADD:
    case OP_SUBTRACT: return !adds_months(expr) || expr_is_value(operands[1]);
    case OP_MULTIPLY: return is_multiplier(operands[0]) || is_multiplier(operands[1]);
    case OP_DIVIDE:
    case OP_INTEGER_DIVIDE: return is_multiplier(operands[1]);
    case OP_DATE_DIFF:
        return reads_sides(sides, operands[1]) != READS_BOTH && reads_sides(sides, operands[2]) != READS_BOTH;
    case OP_FLOOR:
    case OP_CEIL:
    case OP_TRUNC:
    case OP_ROUND: return rounding_step(expr) > 0;
    case OP_NEGATE:
    case OP_DEGREES:
    case OP_RADIANS:
    case OP_EPOCH:
    case OP_EPOCH_MS:
    case OP_EPOCH_US:
    case OP_EPOCH_NS: return true;
    default: return false;
    }
}

double linear_error(const Expr *expr) {
    if (is_lossless(expr) || expr_is_call(expr, OP_NEGATE))
        return 0;
    // An interval is scaled by way of a float.
    const bool has_float = expr->operand_count == 2 && kind_is_float(expr->operands[1]->type.kind);
    return 2 * fmax(rounding_of(expr->type), has_float ? DBL_EPSILON : 0);
}

// A result that is rounded to a whole number, or one that underflows, is off by an amount and not by a share.
static bool add_scaled(const Sides *sides, Inequality *sum, const Term *term, const Expr *part, double multiple,
                       bool is_rounded) {
    const TypeKind kind = term->expr->type.kind;
    if (is_rounded || (kind_is_float(kind) && fabs(multiple) < 1) || (kind == TYPE_FLOAT32 && term->error > 0))
        inequality_allow(sum, term, is_rounded ? 1 : kind == TYPE_FLOAT32 ? FLT_MIN : DBL_MIN);
    return inequality_add_part(sides, sum, term, part, multiple);
}

static bool expand_sum(const Sides *sides, Inequality *sum, const Term *term) {
    const Expr *const *operands = term->expr->operands;
    const TimeUnit unit = term->expr->type.unit;
    const double sign = term->expr->op == OP_ADD ? 1 : -1;
    if (!inequality_add_part(sides, sum, term, operands[0], units_in(operands[0]->type, unit)))
        return false;
    if (!adds_months(term->expr))
        return inequality_add_part(sides, sum, term, operands[1], sign * units_in(operands[1]->type, unit));
    const int128 months = operands[1]->value.integer;
    const int128 days = months * (term->factor * sign * (double)months > 0 ? SHORTEST_MONTH : LONGEST_MONTH);
    return inequality_add_part(sides, sum, term, expr_constant(sides->arena, TYPE_INT128, (Value){.integer = days}),
                               sign * units_in(date_type(), unit));
}

static bool expand_product(const Sides *sides, Inequality *sum, const Term *term) {
    const Expr *expr = term->expr;
    const uint32_t place = is_multiplier(expr->operands[1]); // of the constant
    const Expr *constant = expr->operands[place];
    const Expr *part = expr->operands[!place];
    double value = 0;
    (void)constant_value(constant, &value);
    // The result is in the unit of the one time, or else it is the ratio of two.
    const double units = units_in(part->type, type_is_time(expr->type) ? expr->type.unit : constant->type.unit);
    if (expr->op != OP_MULTIPLY) {
        Term divided = *term;
        divided.error += 2 * DBL_EPSILON;
        return add_scaled(sides, sum, &divided, part, units / value,
                          expr->op == OP_INTEGER_DIVIDE || type_is_time(expr->type));
    }
    const bool has_float = kind_is_float(constant->type.kind) || kind_is_float(part->type.kind);
    return add_scaled(sides, sum, term, part, value * units * units_in(constant->type, expr->type.unit),
                      has_float && type_is_time(expr->type));
}

// It is the difference of two counts from 1970, but for weeks, which are seven days from any day.
static bool expand_date_diff(const Sides *sides, Inequality *sum, const Term *term) {
    Arena *arena = sides->arena;
    const Expr *const *operands = term->expr->operands;
    TimeSpan span = SPAN_DAY;
    (void)span_find(operands[0]->value.string, &span);
    const int64_t length = span_length(span);
    if (span == SPAN_WEEK)
        inequality_allow(sum, term, 2);
    for (uint32_t i = 1; i <= 2; i++) {
        const Expr *time = operands[i];
        const double sign = i == 1 ? -1 : 1;
        const int64_t own = unit_nanoseconds(time->type.unit);
        const bool is_counted = span >= SPAN_MONTH || (own < length && span != SPAN_WEEK);
        const Expr *from_1970[] = {operands[0], expr_typed_constant(arena, date_type(), (Value){0}), time};
        if (!inequality_add_part(sides, sum, term, is_counted ? expr_call(arena, OP_DATE_DIFF, from_1970, 3) : time,
                                 is_counted ? sign : sign * (double)own / (double)length))
            return false;
    }
    return true;
}

bool expand_linear(const Sides *sides, Inequality *sum, const Term *term) {
    const Expr *expr = term->expr;
    const Expr *part = expr->operands[0];
    if (expr->kind == EXPR_CONVERT)
        return add_scaled(sides, sum, term, part, units_in(part->type, expr->type.unit),
                          !is_lossless(expr) && !kind_is_float(expr->type.kind));
    switch (expr->op) {
    case OP_ADD:
    case OP_SUBTRACT: return expand_sum(sides, sum, term);
    case OP_MULTIPLY:
    case OP_DIVIDE:
    case OP_INTEGER_DIVIDE: return expand_product(sides, sum, term);
    case OP_DATE_DIFF: return expand_date_diff(sides, sum, term);
    case OP_NEGATE: return inequality_add_part(sides, sum, term, part, -1);
    case OP_DEGREES: return add_scaled(sides, sum, term, part, 180 / M_PI, false);
    case OP_RADIANS: return add_scaled(sides, sum, term, part, M_PI / 180, false);
    case OP_EPOCH:
    case OP_EPOCH_MS:
    case OP_EPOCH_US:
    case OP_EPOCH_NS: {
        const double units = units_in(part->type, (TimeUnit)(UNIT_SECOND + (expr->op - OP_EPOCH)));
        return add_scaled(sides, sum, term, part, units, expr->op != OP_EPOCH && units < 1);
    }
    default: inequality_allow(sum, term, rounding_step(expr)); return inequality_add_part(sides, sum, term, part, 1);
    }
}
