#include "plan/near/distance.h"

#include "expr/space.h"

// A distance rounds once for each axis, and this often besides.
enum { FURTHER_ROUNDINGS = 16, DEEPEST_SUM = 2 * MOST_AXES };

// The axes that have been found so far.
typedef struct {
    const Sides *sides;
    const Expr **positions[2];
    const Expr *boxes[MOST_AXES]; // by operand; NULL for an open axis
    uint32_t operand_count;
    uint32_t axes;
    uint32_t items; // also those that are left out
    double rounding;
    bool is_whole;
} Axes;

static bool has_exponent(const Expr *expr, double wanted) {
    double exponent = 0;
    return expr_is_call(expr, OP_POWER) && constant_value(expr->operands[1], &exponent) && exponent == wanted;
}

const Expr *squared_part(const Expr *expr) {
    const bool is_product = expr_is_call(expr, OP_MULTIPLY) && expr_equal(expr->operands[0], expr->operands[1]);
    return is_product || has_exponent(expr, 2) ? expr->operands[0] : NULL;
}

const Expr *rooted_part(const Expr *expr) {
    return expr_is_call(expr, OP_SQRT) || has_exponent(expr, 0.5) ? expr->operands[0] : NULL;
}

// Without the conversions that keep a value or round it to a float. Notes the coarsest float on the way.
static const Expr *unconverted(const Expr *expr, double *rounding) {
    *rounding = fmax(*rounding, rounding_of(expr->type));
    const bool rounds = expr->kind == EXPR_CONVERT && expr->mode == CONVERT_CAST && kind_is_float(expr->type.kind) &&
                        kind_is_number(expr->operands[0]->type.kind);
    return rounds || operand_bare(expr) != expr ? unconverted(expr->operands[0], rounding) : expr;
}

static bool sums_squares(const Expr *expr, uint32_t *budget) {
    expr = unconverted(expr, &(double){0});
    if (!*budget)
        return false;
    --*budget;
    if (expr_is_call(expr, OP_ADD))
        return sums_squares(expr->operands[0], budget) && sums_squares(expr->operands[1], budget);
    return squared_part(expr_is_call(expr, OP_LIST_SUM) ? unconverted(expr->operands[0], &(double){0}) : expr) != NULL;
}

bool is_sum_of_squares(const Expr *expr) {
    return sums_squares(expr, &(uint32_t){2 * DEEPEST_SUM});
}

static Axes begin_axes(const Sides *sides) {
    Arena *arena = sides->arena;
    return (Axes){sides,
                  {ARENA_NEW(arena, const Expr *, MOST_AXES), ARENA_NEW(arena, const Expr *, MOST_AXES)},
                  .rounding = DBL_EPSILON,
                  .is_whole = true};
}

static const Expr *item_of(Arena *arena, const Expr *array, uint32_t item) {
    if (!array || !array->type.length)
        return array;
    if (array->kind == EXPR_CONVERT && array->operands[0]->type.length)
        return expr_convert(arena, item_of(arena, array->operands[0], item), type_of_item(array->type), array->mode);
    return expr_is_call(array, OP_ARRAY)
               ? array->operands[item]
               : expr_binary(arena, OP_ITEM, array, expr_constant(arena, TYPE_INT64, (Value){.integer = item}));
}

static bool is_written_out(const Expr *array) {
    return expr_is_call(array->kind == EXPR_CONVERT ? array->operands[0] : array, OP_ARRAY);
}

// Two scalars, or two arrays of one length. The box of an array may be a scalar.
static bool add_axes(Axes *axes, const Expr *a, const Expr *b, const Expr *box) {
    const Sides *sides = axes->sides;
    Arena *arena = sides->arena;
    if (!a || !b || failed(arena->ctx) || a->type.length != b->type.length)
        return false;
    const uint32_t length = a->type.length;
    if (length && (is_written_out(a) || is_written_out(b) || axes->axes + length > MOST_AXES)) {
        const uint32_t taken = (uint32_t)min_u64(length, MOST_AXES - axes->axes);
        bool found = true;
        for (uint32_t i = 0; found && i < taken; i++)
            found = add_axes(axes, item_of(arena, a, i), item_of(arena, b, i), item_of(arena, box, i));
        axes->items += length - taken;
        axes->is_whole &= taken == length;
        return found;
    }
    axes->items += (uint32_t)type_items(a->type);
    if (axes->axes == MOST_AXES) {
        axes->is_whole = false;
        return true;
    }
    const Reads reads[] = {reads_sides(sides, a), reads_sides(sides, b)};
    const bool swapped = reads[0] == READS_RIGHT || reads[1] == READS_LEFT;
    for (Side side = LEFT; side <= RIGHT; side++) {
        const uint32_t place = swapped == (side == LEFT);
        const Expr *position = operand_bare(place ? b : a);
        if ((reads[place] & reads_of(other_side(side))) || !type_is_linear(type_of_item(position->type)))
            return false;
        axes->positions[side][axes->operand_count] = position;
    }
    axes->boxes[axes->operand_count++] = box;
    axes->axes += (uint32_t)type_items(a->type);
    return true;
}

static bool add_difference(Axes *axes, const Expr *expr) {
    expr = unconverted(expr, &axes->rounding);
    if (expr_is_call(expr, OP_ABS) || expr_is_call(expr, OP_NEGATE))
        return add_difference(axes, expr->operands[0]);
    if (!expr_is_call(expr, OP_SUBTRACT) || reads_sides(axes->sides, expr) != READS_BOTH)
        return false;
    const Expr *a = expr->operands[0];
    const Expr *b = expr->operands[1];
    Type united;
    if (type_is_time(a->type) != type_is_time(b->type))
        return false;
    if (a->type.unit != b->type.unit) {
        if (!type_unite(a->type, b->type, &united))
            return false;
        a = expr_convert(axes->sides->arena, a, united, CONVERT_EXACT);
        b = expr_convert(axes->sides->arena, b, united, CONVERT_EXACT);
    }
    return add_axes(axes, a, b, NULL);
}

// For one that is_sum_of_squares().
static bool add_squares(Axes *axes, const Expr *expr) {
    expr = unconverted(expr, &axes->rounding);
    if (expr_is_call(expr, OP_ADD))
        return add_squares(axes, expr->operands[0]) && add_squares(axes, expr->operands[1]);
    if (expr_is_call(expr, OP_LIST_SUM)) // which skips NULL items
        return !sides_nullable(axes->sides, expr->operands[0]) && add_squares(axes, expr->operands[0]);
    return add_difference(axes, squared_part(expr));
}

static bool add_legs(Axes *axes, const Expr *expr, uint32_t *budget) {
    expr = unconverted(expr, &axes->rounding);
    if (!expr_is_call(expr, OP_HYPOT) || !*budget)
        return add_difference(axes, expr);
    --*budget;
    return add_legs(axes, expr->operands[0], budget) && add_legs(axes, expr->operands[1], budget);
}

// Each axis of a function of distance stays with the other of its position.
static bool add_sphere(Axes *axes, const Expr *call) {
    const Expr *const *operands = call->operands;
    const Reads first = reads_sides(axes->sides, operands[0]) | reads_sides(axes->sides, operands[1]);
    const Reads second = reads_sides(axes->sides, operands[2]) | reads_sides(axes->sides, operands[3]);
    return first != READS_BOTH && second != READS_BOTH && add_axes(axes, operands[0], operands[2], NULL) &&
           add_axes(axes, operands[1], operands[3], NULL);
}

// A query that names a function of the sky or of a box has its positions computed for every row in any case.
static bool finish(const Axes *axes, const Expr *box, bool is_eager, Distance *distance) {
    for (Side side = LEFT; side <= RIGHT && !is_eager; side++)
        for (uint32_t i = 0; i < axes->operand_count; i++)
            if (!(axes->positions[side][i] = operand_computable(axes->sides, axes->positions[side][i])))
                return false;
    *distance = (Distance){.ball = {.metric = METRIC_SPACE,
                                    .operand_count = axes->operand_count,
                                    .positions = {axes->positions[LEFT], axes->positions[RIGHT]},
                                    .axes = axes->axes,
                                    .box = box,
                                    .radius = INFINITY,
                                    .rounding = axes->rounding * (axes->items + FURTHER_ROUNDINGS)},
                           .slack = sqrt(axes->rounding > DBL_EPSILON ? FLT_MIN : DBL_MIN),
                           .is_whole = axes->is_whole};
    return !failed(axes->sides->arena->ctx);
}

static bool find_in_space(Axes *axes, const Expr *call, Distance *distance) {
    const Expr *box = call->operand_count > 2 ? call->operands[2] : NULL;
    if ((box && reads_sides(axes->sides, box) == READS_BOTH) ||
        !add_axes(axes, call->operands[0], call->operands[1], box))
        return false;
    if (box && box->type.length > axes->axes)
        box = expr_call(axes->sides->arena, OP_ARRAY, axes->boxes, axes->axes);
    return finish(axes, box, box != NULL, distance);
}

bool distance_find(const Sides *sides, const Expr *expr, Distance *distance) {
    const Expr *squares = rooted_part(expr);
    const bool is_sphere = expr_is_call(expr, OP_SKY_DISTANCE) || expr_is_call(expr, OP_EARTH_DISTANCE);
    if (!is_sphere && !expr_is_call(expr, OP_DISTANCE) && !expr_is_call(expr, OP_HYPOT) &&
        !(squares && is_sum_of_squares(squares)))
        return false;
    if (type_is_list(expr->operands[0]->type))
        return false;
    Axes axes = begin_axes(sides);
    if (squares || expr->op == OP_HYPOT)
        return (squares ? add_squares(&axes, squares) : add_legs(&axes, expr, &(uint32_t){DEEPEST_SUM})) &&
               finish(&axes, NULL, false, distance);
    if (is_sphere ? !add_sphere(&axes, expr) || !finish(&axes, NULL, true, distance)
                  : !find_in_space(&axes, expr, distance))
        return false;
    distance->is_function = true;
    if (is_sphere) {
        distance->ball.metric = METRIC_SKY;
        distance->ball.axes = 3;
        distance->ball.degrees = expr->op == OP_SKY_DISTANCE ? 1 : 180 / (M_PI * EARTH_RADIUS_METRES);
    }
    return true;
}

bool distance_on_line(const Sides *sides, const Expr *difference, Distance *distance) {
    Axes axes = begin_axes(sides);
    if (!add_difference(&axes, difference) || !finish(&axes, NULL, false, distance))
        return false;
    distance->slack = 0;
    return true;
}

bool balls_have_one_metric(const Ball *a, const Ball *b) {
    bool is_same = a->metric == b->metric && a->operand_count == b->operand_count && expr_equal(a->box, b->box);
    for (uint32_t i = 0; is_same && i < a->operand_count; i++) {
        // Only in an open space may the axes come in any order.
        bool is_found = false;
        for (uint32_t j = 0; j < a->operand_count; j++)
            is_found |= (i == j || (a->metric == METRIC_SPACE && !a->box)) &&
                        expr_equal(a->positions[LEFT][i], b->positions[LEFT][j]) &&
                        expr_equal(a->positions[RIGHT][i], b->positions[RIGHT][j]);
        is_same = is_found;
    }
    return is_same;
}

// One term needs no sum, and its error can be the distance's.
static const Expr *radius_of(Arena *arena, const Inequality *rest, Side side, double constant, double *rounding) {
    if (constant != 0 || inequality_count(rest, reads_of(side)) > 1)
        return inequality_limit(arena, rest, side, constant);
    const Term *term = rest->terms;
    while (term->reads != reads_of(side))
        term++;
    *rounding += 2 * term->error + 4 * DBL_EPSILON;
    return term->factor == -1 && kind_is_float(term->expr->type.kind) ? term->expr
                                                                      : real_times(arena, term->expr, -term->factor);
}

bool ball_within(const Sides *sides, const Distance *distance, const Inequality *rest, Ball *ball) {
    Inequality bound = *rest;
    for (uint32_t i = 0; i < bound.count; i++)
        if (!(bound.terms[i].expr = operand_computable(sides, bound.terms[i].expr)))
            return false;
    double constant = inequality_constant(rest);
    *ball = distance->ball;
    ball->radius = fmax(-constant, 0) + distance->slack;
    // What the constant takes off is kept with a side's radius.
    constant = fmax(constant, 0);
    for (Side side = LEFT; side <= RIGHT; side++)
        if (inequality_count(rest, reads_of(side))) {
            ball->radii[side] = radius_of(sides->arena, &bound, side, constant, &ball->rounding);
            constant = 0;
        }
    return !failed(sides->arena->ctx);
}
