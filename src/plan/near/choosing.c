#include "plan/near/choosing.h"

#include "plan/near/bands.h"
#include "types/time_convert.h"
#include "types/time_read.h"

#include <math.h>

static const Expr *as_place(Arena *arena, const Expr *value) {
    value = operand_bare(value);
    const TypeKind kind = value->type.kind;
    if (kind == TYPE_BOOL || kind == TYPE_INT128)
        return expr_convert(arena, value, scalar_type(TYPE_INT64), CONVERT_EXACT);
    const char *text = kind_is_number(kind) ? NULL : expr_text(arena, value);
    if (text)
        record_failure(arena->ctx, STATUS_USAGE, "ASOF orders by a number or a time, but %s is %s", text,
                       type_name(value->type).text);
    return kind_is_number(kind) ? value : NULL;
}

// The right operand must count as it is stored, so the left one comes to its unit. Where that is coarser it is rounded,
// which keeps the order but for its strictness.
static bool order_as_inequality(const Sides *sides, const Expr *order, Inequality *sum) {
    Arena *arena = sides->arena;
    const Expr *left = order->operands[LEFT];
    left = left->type.kind == TYPE_INT128 ? left : as_place(arena, left);
    const Expr *right = left ? as_place(arena, order->operands[RIGHT]) : NULL;
    if (!right)
        return false;
    const double sign = order->op >= OP_GREATER ? 1 : -1;
    *sum = (Inequality){.count = 2, .is_strict = order->op == OP_LESS || order->op == OP_GREATER};
    int64_t ratio = 1;
    if (left->type.unit > right->type.unit) {
        left = expr_convert(arena, left, time_type(right->type.meaning, right->type.unit), CONVERT_CAST);
        sum->is_strict = false;
    } else {
        ratio = unit_ratio(left->type.unit, right->type.unit);
    }
    sum->terms[LEFT] = (Term){left, -sign * (double)ratio, 0, READS_LEFT, true};
    sum->terms[RIGHT] = (Term){right, sign, 0, READS_RIGHT, true};
    return left != NULL;
}

bool describe_as_of(const Sides *sides, const Expr *order, const Findings *findings, Nearness *nearness) {
    Arena *arena = sides->arena;
    Inequality latest;
    Band *band = ARENA_NEW(arena, Band, 1);
    if (!band || !order_as_inequality(sides, order, &latest))
        return false;
    const Term *place = &latest.terms[RIGHT];
    const Inequality *earliest = NULL;
    for (uint32_t i = 0; i < findings->count; i++) {
        const Inequality *sum = &findings->inequalities[i];
        const Term *like = term_with(sum, place->expr);
        if (like && like->factor == -place->factor && inequality_count(sum, READS_RIGHT) == 1 &&
            (like->error == 0 || kind_is_float(like->expr->type.kind)))
            earliest = sum;
    }
    nearness->bands = band;
    nearness->band_count = 1;
    band->is_real = kind_is_float(place->expr->type.kind);
    return edge_of(arena, &latest, RIGHT, band->is_real, &band->edges[RIGHT]) &&
           (!earliest || edge_of(arena, earliest, LEFT, band->is_real, &band->edges[LEFT]));
}

static bool is_positive(const Expr *expr) {
    double value = 0;
    return constant_value(expr, &value) && value > 0 && isnormal(value);
}

// The operand of a function that rises with it and keeps 0, or NULL. `is_unsigned` tells that the sign of that operand
// is lost further up.
static const Expr *rising_part(const Expr *expr, bool *is_unsigned) {
    const Expr *const *operands = expr->operands;
    if (expr->kind == EXPR_CONVERT)
        return is_lossless(expr) || (kind_is_float(expr->type.kind) && type_is_linear(operands[0]->type)) ? operands[0]
                                                                                                          : NULL;
    if (expr->kind != EXPR_CALL)
        return NULL;
    if (squared_part(expr) || expr->op == OP_ABS) {
        *is_unsigned = true;
        return operands[0];
    }
    const bool is_real = kind_is_float(expr->type.kind);
    switch (expr->op) {
    case OP_MULTIPLY:
        return type_is_time(expr->type)   ? NULL
               : is_positive(operands[0]) ? operands[1]
               : is_positive(operands[1]) ? operands[0]
                                          : NULL;
    case OP_DIVIDE: return is_real && is_positive(operands[1]) ? operands[0] : NULL;
    case OP_DEGREES:
    case OP_RADIANS:
    case OP_EPOCH:
    case OP_EPOCH_NS: return operands[0];
    default: return rooted_part(expr);
    }
}

// date_diff() in the unit that both times have is their difference.
static const Expr *as_difference(Arena *arena, const Expr *expr) {
    TimeSpan span = SPAN_DAY;
    if (!expr_is_call(expr, OP_DATE_DIFF) || !span_find(expr->operands[0]->value.string, &span) || span > SPAN_DAY)
        return expr;
    const Expr *const *times = expr->operands + 1;
    return unit_nanoseconds(finer_unit(times[0]->type.unit, times[1]->type.unit)) >= span_length(span)
               ? expr_binary(arena, OP_SUBTRACT, times[1], times[0])
               : expr;
}

// Whether `expr` rises with a distance that a ball can have.
static bool find_ordering(const Sides *sides, const Expr *expr, Distance *distance) {
    bool is_unsigned = false;
    double rounding = 0;
    for (; expr; expr = rising_part(expr, &is_unsigned)) {
        const bool has_squares = is_sum_of_squares(expr) && !squared_part(expr);
        const Expr *root = has_squares ? expr_unary(sides->arena, OP_SQRT, expr) : expr;
        const Expr *difference = is_unsigned ? as_difference(sides->arena, expr) : NULL;
        if ((root && distance_find(sides, root, distance)) ||
            (difference && distance_on_line(sides, difference, distance))) {
            distance->ball.rounding += rounding;
            return true;
        }
        rounding += 2 * rounding_of(expr->type);
    }
    return false;
}

// If `sum` is sign * (left - right) + rest <= 0 for the positions of a ball of one axis, leaves the rest in it.
static bool take_difference(const Ball *ball, double sign, Inequality *sum) {
    for (Side side = LEFT; side <= RIGHT; side++) {
        const Term *term = term_with(sum, ball->positions[side][0]);
        if (!term || term->error > 0 || term->factor != (side == LEFT ? sign : -sign))
            return false;
        (void)inequality_take(sum, (uint32_t)(term - sum->terms));
    }
    return true;
}

// Two inequalities that bound the difference from both ends give the radius.
static bool bound_line(const Sides *sides, const Distance *distance, Findings *findings, Ball *ball) {
    for (uint32_t i = 0; i < findings->count; i++)
        for (uint32_t j = 0; j < findings->count; j++) {
            Inequality above = findings->inequalities[i];
            Inequality below = findings->inequalities[j];
            if (!take_difference(ball, 1, &above) || !take_difference(ball, -1, &below) ||
                !have_same_terms(&above, &below))
                continue;
            const double lopsided = inequality_constant(&above) - inequality_constant(&below);
            Ball bounded;
            if (!ball_within(sides, distance, lopsided < 0 ? &above : &below, &bounded))
                continue;
            *ball = bounded;
            if (lopsided == 0) {
                findings->inequalities[max_u64(i, j)] = findings->inequalities[--findings->count];
                findings->inequalities[min_u64(i, j)] = findings->inequalities[--findings->count];
            }
            return true;
        }
    return !failed(sides->arena->ctx);
}

// The same for a difference that the condition keeps from being negative, as in b.t - a.t ON a.t < b.t.
static bool find_signed_ordering(const Sides *sides, const Expr *expr, const Findings *findings, Distance *distance) {
    if (!expr_is_call(expr, OP_SUBTRACT) || !distance_on_line(sides, expr, distance) || distance->ball.axes != 1)
        return false;
    const double sign = reads_sides(sides, expr->operands[0]) == READS_LEFT ? -1 : 1;
    for (uint32_t i = 0; i < findings->count; i++) {
        Inequality rest = findings->inequalities[i];
        if (take_difference(&distance->ball, sign, &rest) && rest.count == 0 && inequality_constant(&rest) >= 0)
            return true;
    }
    return false;
}

bool describe_nearest(const Sides *sides, Findings *findings, Nearness *nearness) {
    Distance distance;
    Ball *ball = &nearness->ball;
    if (find_ordering(sides, nearness->distance, &distance) ||
        find_signed_ordering(sides, nearness->distance, findings, &distance)) {
        bool is_bounded = false;
        for (uint32_t i = 0; !is_bounded && i < findings->ball_count; i++)
            if ((is_bounded = balls_have_one_metric(&findings->balls[i], &distance.ball))) {
                *ball = findings->balls[i];
                ball->rounding += distance.ball.rounding;
            }
        // Another distance that the condition bounds is the better ball, as a row may have no candidate at all.
        nearness->ball_orders = distance.is_whole && (is_bounded || !findings->ball_count);
        if (nearness->ball_orders && !is_bounded) {
            *ball = distance.ball;
            if (ball->axes == 1 && !ball->box && !bound_line(sides, &distance, findings, ball))
                return false;
        }
    }
    return !failed(sides->arena->ctx) && bands_choose(sides->arena, findings, nearness);
}
