// A comparison x <= y starts as the inequality x - y <= 0. Terms that read both sides are replaced by lower bounds of
// themselves until none is left, or only a distance. Where a term has several lower bounds, as abs() and greatest()
// have, each gives an inequality of its own, and all of them hold.
//
// The difference of the two sides is taken apart last. Its factor and its error can then move to the bound, so that a
// difference of integers stays exact however it is scaled.
#include "plan/near/solve.h"

#include "plan/near/linear.h"
#include "types/time_convert.h"

#include <math.h>

// For each comparison. Expressions share their parts, and every branch takes some stack.
enum { MOST_STEPS = 512, DEEPEST_BRANCH = 8, DEEPEST_DIFFERENCE = 6 };

typedef struct {
    const Sides *sides;
    Findings *findings;
    const Expr *lesser, *greater; // as the comparison has them
    uint32_t steps_left;
    uint32_t depth;
} Solver;

static void solve(Solver *solver, Inequality sum);

// Solves `rest` with `part` in the place of `term`.
static void branch(Solver *solver, Inequality rest, const Term *term, const Expr *part, double multiple) {
    if (solver->depth == DEEPEST_BRANCH || !inequality_add_part(solver->sides, &rest, term, part, multiple))
        return;
    solver->depth++;
    solve(solver, rest);
    solver->depth--;
}

static bool holds_difference(const Sides *sides, const Expr *expr, uint32_t depth_left) {
    if (!depth_left || expr->operand_count > MOST_TERMS || reads_sides(sides, expr) != READS_BOTH)
        return false;
    bool holds = expr_is_call(expr, OP_SUBTRACT) || expr_is_call(expr, OP_DATE_DIFF) ||
                 expr_is_call(expr, OP_DISTANCE) || expr_is_call(expr, OP_SKY_DISTANCE) ||
                 expr_is_call(expr, OP_EARTH_DISTANCE);
    for (uint32_t i = 0; !holds && i < expr->operand_count; i++)
        holds = holds_difference(sides, expr->operands[i], depth_left - 1);
    return holds;
}

// Operands first, and differences last. `sum->count` when all are settled.
static uint32_t next_term(const Sides *sides, const Inequality *sum) {
    uint32_t next = sum->count;
    for (uint32_t i = 0; i < sum->count; i++) {
        const Term *term = &sum->terms[i];
        if (!term->is_settled && !holds_difference(sides, term->expr, DEEPEST_DIFFERENCE))
            return i;
        next = term->is_settled || next < i ? next : i;
    }
    return next;
}

// An operand stays whole, unless its parts are cheaper to send or cannot fail.
static bool is_worth_expanding(const Expr *operand) {
    if (operand->kind == EXPR_CONVERT)
        return is_lossless(operand);
    const bool is_sum = operand->op == OP_ADD || operand->op == OP_SUBTRACT;
    if (operand->op >= OP_EPOCH_MS && operand->op <= OP_EPOCH_NS)
        return operand->operands[0]->type.unit <= UNIT_SECOND + (operand->op - OP_EPOCH);
    if (operand->op == OP_DATE_DIFF)
        return false;
    return operand->op == OP_NEGATE || (fails_by_itself(operand) && !kind_is_float(operand->type.kind)) ||
           (is_sum && (expr_is_value(operand->operands[0]) || expr_is_value(operand->operands[1])));
}

static Value extreme_value(Type type, bool is_greatest) {
    const int sign = is_greatest ? 1 : -1;
    if (kind_is_float(type.kind))
        return (Value){.real = sign * (double)INFINITY};
    const size_t bits = 8 * kind_size(type.kind) - !kind_is_unsigned(type.kind);
    const int128 most = type.unit == UNIT_DAY ? DATE_LIMIT : (int128)(((uint128)1 << bits) - 1);
    // The least int64 is no time.
    return (Value){.integer = is_greatest ? most : kind_is_unsigned(type.kind) ? 0 : -most - !type_is_time(type)};
}

// greatest() is at least each of its operands, and least() at most each. But both skip NULL, and least() skips NaN,
// for which an operand gets the value that bounds nothing.
static void branch_on_extreme(Solver *solver, const Inequality *rest, const Term *term) {
    const Sides *sides = solver->sides;
    const Expr *call = term->expr;
    const bool is_least = call->op == OP_LEAST;
    for (uint32_t i = 0;
         solver->steps_left && i<call->operand_count; i++, solver->steps_left -= solver->steps_left> 0) {
        const Expr *part = call->operands[i];
        const bool may_be_nan = is_least && kind_is_float(operand_bare(part)->type.kind);
        if (may_be_nan || sides_nullable(sides, part)) {
            if (reads_sides(sides, part) == READS_BOTH)
                continue;
            part = expr_binary(sides->arena, call->op, part,
                               expr_typed_constant(sides->arena, call->type, extreme_value(call->type, is_least)));
        }
        branch(solver, *rest, term, part, 1);
    }
}

// The parts of which `expr` is the Euclidean norm, or some of them: each of their magnitudes is a lower bound.
static void branch_on_legs(Solver *solver, const Inequality *rest, Term term, const Expr *expr, bool is_squared) {
    const Sides *sides = solver->sides;
    if (!solver->steps_left || reads_sides(sides, expr) != READS_BOTH)
        return;
    solver->steps_left--;
    term.error += 2 * rounding_of(expr->type);
    const bool passes = expr->kind == EXPR_CONVERT && kind_is_float(expr->type.kind) && is_linear(sides, expr);
    if (passes || (is_squared ? expr_is_call(expr, OP_ADD) : expr_is_call(expr, OP_HYPOT))) {
        for (uint32_t i = 0; i < expr->operand_count; i++) {
            const Expr *part = expr->operands[i];
            const Expr *norm = is_squared ? expr_unary(sides->arena, OP_SQRT, part) : part;
            Distance distance;
            if (norm && distance_find(sides, norm, &distance) && distance.ball.axes > 1)
                branch(solver, *rest, &term, norm, 1);
            else
                branch_on_legs(solver, rest, term, part, is_squared);
        }
        return;
    }
    const Expr *leg = is_squared ? squared_part(operand_bare(expr)) : expr;
    Inequality widened = *rest;
    inequality_allow(&widened, &term, sqrt(expr->type.kind == TYPE_FLOAT32 ? FLT_MIN : DBL_MIN));
    for (int sign = 1; leg && sign >= -1; sign -= 2)
        branch(solver, widened, &term, leg, sign);
}

// 0 for NULL.
static const Expr *positive_part(Arena *arena, const Expr *expr) {
    return expr_binary(arena, OP_GREATEST, real_times(arena, expr, 1), real_constant(arena, 0));
}

static const Expr *root_of(Arena *arena, const Expr *expr) {
    return expr_binary(arena, OP_POWER, positive_part(arena, expr), real_constant(arena, 0.5));
}

// For a term with a negative factor. Adds operands whose sum is at least the magnitude of `expr`, or its root.
static bool add_magnitude(Solver *solver, Inequality *sum, Term term, const Expr *expr, bool takes_root) {
    const Sides *sides = solver->sides;
    Arena *arena = sides->arena;
    if (!solver->steps_left || !type_is_linear(expr->type) || type_is_time(expr->type))
        return false;
    solver->steps_left--;
    term.error += 2 * fmax(rounding_of(expr->type), DBL_EPSILON);
    const Expr *const *operands = expr->operands;
    if (takes_root && squared_part(expr)) {
        inequality_allow(sum, &term, sqrt(expr->type.kind == TYPE_FLOAT32 ? FLT_MIN : DBL_MIN));
        return add_magnitude(solver, sum, term, squared_part(expr), false);
    }
    if (reads_sides(sides, expr) != READS_BOTH) {
        // hypot() of infinity and NaN is infinite, so NaN must not rule a row out.
        const Expr *size = takes_root ? root_of(arena, expr) : expr_unary(arena, OP_ABS, real_times(arena, expr, 1));
        const Expr *parts[] = {expr_unary(arena, OP_IS_NAN, size), real_constant(arena, 0), size};
        return inequality_add_part(sides, sum, &term, expr_call(arena, OP_CASE, parts, COUNT_OF(parts)), 1);
    }
    double value = 0;
    if (expr->kind == EXPR_CONVERT)
        return (is_lossless(expr) || kind_is_float(expr->type.kind)) &&
               add_magnitude(solver, sum, term, operands[0], takes_root);
    if (expr->op == OP_ADD || (!takes_root && expr->op == OP_HYPOT))
        return add_magnitude(solver, sum, term, operands[0], takes_root) &&
               add_magnitude(solver, sum, term, operands[1], takes_root);
    if (!takes_root && rooted_part(expr))
        return add_magnitude(solver, sum, term, operands[0], true);
    for (uint32_t i = expr->op == OP_DIVIDE; (expr->op == OP_MULTIPLY || expr->op == OP_DIVIDE) && i < 2; i++)
        if (constant_value(operands[i], &value) && value > 0) {
            value = expr->op == OP_DIVIDE ? 1 / value : value;
            term.factor *= takes_root ? sqrt(value) : value;
            return add_magnitude(solver, sum, term, operands[!i], takes_root);
        }
    return false;
}

// For a term with a negative factor: greatest() is at most the sum of its operands that are positive.
static bool add_positive_parts(const Sides *sides, Inequality *sum, Term term) {
    const Expr *call = term.expr;
    term.error += 4 * DBL_EPSILON;
    bool added = !type_is(call->type, CLASSES_INSTANT);
    for (uint32_t i = 0; added && i < call->operand_count; i++)
        added = reads_sides(sides, call->operands[i]) != READS_BOTH &&
                inequality_add_part(sides, sum, &term, positive_part(sides->arena, call->operands[i]), 1);
    return added;
}

// The result of a CASE that bounds least, if all are constants. NULL passes no comparison.
static const Expr *loosest_result(const Expr *expr, bool is_added) {
    const Expr *loosest = NULL;
    double bound = 0;
    for (uint32_t i = 0; expr_is_call(expr, OP_CASE) && i < expr->operand_count; i++) {
        const Expr *result = expr->operands[i];
        double value = 0;
        if ((i % 2 == 0 && i + 1 < expr->operand_count) || (result->kind == EXPR_CONSTANT && result->is_null))
            continue;
        if (!constant_value(result, &value) || !(fabs(value) < 0x1p53) || !type_equal(result->type, expr->type))
            return NULL;
        if (!loosest || (is_added ? value < bound : value > bound)) {
            loosest = result;
            bound = value;
        }
    }
    return loosest;
}

// The operand of a product or a quotient that weighs the other, which reads both sides. NULL if there is none.
static const Expr *weight_of(const Sides *sides, const Expr *expr, const Expr **weighed) {
    const bool is_product = expr_is_call(expr, OP_MULTIPLY);
    if ((!is_product && !expr_is_call(expr, OP_DIVIDE)) || type_is_time(expr->operands[0]->type))
        return NULL;
    const uint32_t place = !is_product || holds_difference(sides, expr->operands[0], DEEPEST_DIFFERENCE);
    *weighed = expr->operands[!place];
    const Expr *weight = expr->operands[place];
    return holds_difference(sides, *weighed, DEEPEST_DIFFERENCE) &&
                   !holds_difference(sides, weight, DEEPEST_DIFFERENCE) && !expr_is_value(weight)
               ? weight
               : NULL;
}

// x / w <= c says x <= c * w where w is positive, and x * w <= c says x <= c / w. Other rows get no bound.
static bool move_weight(Solver *solver, Inequality *rest, Term term, const Expr *weighed, const Expr *weight) {
    const Sides *sides = solver->sides;
    Arena *arena = sides->arena;
    const bool divides = term.expr->op == OP_DIVIDE;
    term.error += 2 * fmax(rounding_of(term.expr->type), DBL_EPSILON);
    inequality_allow(rest, &term, term.expr->type.kind == TYPE_FLOAT32 ? FLT_MIN : DBL_MIN);
    if (rest->count || !inequality_isolate(rest, &term) || inequality_constant(rest) == 0)
        return false;
    const double limit = -inequality_constant(rest);
    *rest = (Inequality){0};
    if (!inequality_add(sides, rest, weighed, term.factor, 0))
        return false;
    if (reads_sides(sides, weight) == READS_BOTH) {
        const Expr *squares = rooted_part(operand_bare(weight));
        return divides && limit > 0 && (squares ? is_sum_of_squares(squares) : expr_is_call(weight, OP_HYPOT)) &&
               inequality_add(sides, rest, weight, -limit, 4 * DBL_EPSILON);
    }
    const Expr *real = real_times(arena, weight, 1);
    const Expr *zero = real_constant(arena, 0);
    // Of the two zeros, only the positive one is a divisor that keeps the sign.
    const Expr *is_unbounded =
        divides ? expr_binary(
                      arena, OP_OR, expr_binary(arena, OP_LESS, real, zero),
                      expr_binary(arena, OP_LESS, expr_binary(arena, OP_DIVIDE, real_constant(arena, 1), real), zero))
                : expr_binary(arena, OP_LESS_EQUAL, real, zero);
    const Expr *parts[] = {is_unbounded, real_constant(arena, INFINITY),
                           divides ? real_times(arena, real, limit)
                                   : expr_binary(arena, OP_DIVIDE, real_constant(arena, limit), real)};
    return inequality_add(sides, rest, expr_call(arena, OP_CASE, parts, COUNT_OF(parts)), -1, 4 * DBL_EPSILON);
}

// Replaces a term by its parts. False if that ends the work on this inequality, perhaps in favour of branches.
static bool expand(Solver *solver, Inequality *sum, uint32_t position) {
    const Sides *sides = solver->sides;
    const Expr *expr = sum->terms[position].expr;
    const bool is_operand = sum->terms[position].reads != READS_BOTH;
    const bool is_added = sum->terms[position].factor > 0;
    const bool is_alone = inequality_count(sum, READS_BOTH) == 1 && holds_difference(sides, expr, DEEPEST_DIFFERENCE);
    const bool is_plain = is_linear(sides, expr) && (!is_operand || is_worth_expanding(expr));
    const Expr *weighed = NULL;
    const Expr *weight = is_alone && !is_plain ? weight_of(sides, expr, &weighed) : NULL;
    const bool is_extreme = expr_is_call(expr, OP_GREATEST) || expr_is_call(expr, OP_LEAST);
    const bool is_root = rooted_part(expr) || expr_is_call(expr, OP_HYPOT);
    const Expr *result = is_operand ? NULL : loosest_result(expr, is_added);
    if (result) {
        const Term choice = inequality_take(sum, position);
        return inequality_add_part(sides, sum, &choice, result, 1);
    }
    if (is_operand ? !is_plain
                   : (is_added && is_sum_of_squares(expr)) ||
                         !(is_plain || weight || is_extreme || (is_added ? expr_is_call(expr, OP_ABS) : is_root)))
        return sum->terms[position].is_settled = true;
    Term term = inequality_take(sum, position);
    if (is_plain) {
        term.error += linear_error(expr);
        return (!is_alone || (term.error == 0 && is_whole(term.factor)) || inequality_isolate(sum, &term)) &&
               expand_linear(sides, sum, &term);
    }
    if (weight)
        return move_weight(solver, sum, term, weighed, weight);
    if (is_root)
        return add_magnitude(solver, sum, term, expr, false);
    if (!is_extreme)
        for (int sign = 1; sign >= -1; sign -= 2)
            branch(solver, *sum, &term, expr->operands[0], sign);
    else if (is_added == (expr->op == OP_GREATEST))
        branch_on_extreme(solver, sum, &term);
    else
        return !is_added && add_positive_parts(sides, sum, term);
    return false;
}

// From squares + rest <= 0 to sqrt(squares) <= the sum of the roots of what bounds them.
static void take_root(Solver *solver, Inequality rest, Term squares) {
    const Sides *sides = solver->sides;
    Arena *arena = sides->arena;
    if (!inequality_isolate(&rest, &squares))
        return;
    const double constant = inequality_constant(&rest);
    Inequality roots = {.real = -sqrt(fmax(-constant, 0)) * (1 + 2 * DBL_EPSILON)};
    for (uint32_t i = 0; i < rest.count; i++) {
        Term term = rest.terms[i];
        const Expr *expr = term.factor < 0 ? term.expr : real_times(arena, term.expr, -1);
        term.factor = -sqrt(fabs(term.factor));
        if (!expr || !add_magnitude(solver, &roots, term, expr, true))
            return;
    }
    branch(solver, roots, &squares, expr_unary(arena, OP_SQRT, squares.expr), 1);
}

static bool refuse_radius(Arena *arena, const Expr *radius) {
    const char *text = expr_text(arena, radius);
    return text && fail(arena->ctx, STATUS_USAGE, "a radius cannot be negative, but it is %s", text);
}

static void add_ball(Solver *solver, Inequality rest, Term term, const Distance *distance) {
    const Sides *sides = solver->sides;
    Findings *findings = solver->findings;
    double written = 0;
    if (distance->is_function && constant_value(solver->greater, &written) && written < 0 && !rest.count &&
        inequality_constant(&rest) > 0) {
        (void)refuse_radius(sides->arena, solver->greater);
        return;
    }
    const Reads reads = reads_sides(sides, solver->greater);
    const bool is_written = distance->is_function && term.expr == solver->lesser &&
                            (reads == READS_LEFT || reads == READS_RIGHT) && operand_computable(sides, solver->greater);
    if (is_written) {
        rest = (Inequality){.count = 1, .terms = {{operand_bare(solver->greater), -1, 0, reads, true}}};
        term = (Term){term.expr, 1, 0, READS_BOTH, true};
    }
    Ball *ball = &findings->balls[findings->ball_count];
    if (findings->ball_count < MOST_BALLS && inequality_isolate(&rest, &term) &&
        ball_within(sides, distance, &rest, ball)) {
        ball->refuses_negative = is_written;
        findings->ball_count++;
    }
}

// For a term that reads both sides and has not been taken apart, while no other such term is added.
static void solve_measure(Solver *solver, const Inequality *rest, const Term *term) {
    const Expr *expr = term->expr;
    const Expr *squares = rooted_part(expr);
    Distance distance;
    if (is_sum_of_squares(expr))
        take_root(solver, *rest, *term);
    else if (inequality_count(rest, READS_BOTH))
        return;
    else if (distance_find(solver->sides, expr, &distance) && (distance.is_function || distance.ball.axes > 1))
        add_ball(solver, *rest, *term, &distance);
    else if (squares ? is_sum_of_squares(squares) : expr_is_call(expr, OP_HYPOT))
        branch_on_legs(solver, rest, *term, squares ? squares : expr, squares != NULL);
}

static bool is_measure(const Term *term) {
    const Expr *expr = term->expr;
    return term->reads == READS_BOTH && term->factor > 0 &&
           (is_sum_of_squares(expr) || rooted_part(expr) || expr_is_call(expr, OP_HYPOT) ||
            expr_is_call(expr, OP_DISTANCE) || expr_is_call(expr, OP_SKY_DISTANCE) ||
            expr_is_call(expr, OP_EARTH_DISTANCE));
}

static void add_inequality(const Solver *solver, Inequality *sum) {
    Findings *findings = solver->findings;
    const uint32_t counts[] = {inequality_count(sum, READS_LEFT), inequality_count(sum, READS_RIGHT)};
    bool fits = findings->count < MOST_INEQUALITIES && inequality_constant(sum) > -DBL_MAX;
    for (Side side = LEFT; side <= RIGHT; side++)
        fits &= counts[side] > 0 && counts[side] <= MOST_ADDENDS;
    for (uint32_t i = 0; fits && i < sum->count; i++)
        fits = (sum->terms[i].expr = operand_computable(solver->sides, sum->terms[i].expr)) != NULL;
    if (fits)
        findings->inequalities[findings->count++] = *sum;
}

static void solve(Solver *solver, Inequality sum) {
    for (uint32_t next = 0; (next = next_term(solver->sides, &sum)) < sum.count;
         solver->steps_left -= solver->steps_left > 0)
        if (!solver->steps_left || !expand(solver, &sum, next))
            return;
    if (!inequality_count(&sum, READS_BOTH)) {
        add_inequality(solver, &sum);
        return;
    }
    // No measure is negative, so each is bounded without the others.
    Inequality rest = sum;
    for (uint32_t i = sum.count; i-- > 0;)
        if (is_measure(&sum.terms[i]))
            (void)inequality_take(&rest, i);
    for (uint32_t i = 0; i < sum.count && !failed(solver->sides->arena->ctx); i++)
        if (is_measure(&sum.terms[i]))
            solve_measure(solver, &rest, &sum.terms[i]);
}

static void solve_order(const Sides *sides, const Expr *lesser, const Expr *greater, bool is_strict, Findings *found) {
    if (!lesser || !greater)
        return;
    const TimeUnit unit = finer_unit(lesser->type.unit, greater->type.unit);
    Inequality sum = {.is_strict = is_strict};
    Solver solver = {sides, found, lesser, greater, MOST_STEPS, 0};
    if (type_is_linear(lesser->type) && type_is_linear(greater->type) &&
        inequality_add(sides, &sum, lesser, (double)unit_ratio(lesser->type.unit, unit), 0) &&
        inequality_add(sides, &sum, greater, -(double)unit_ratio(greater->type.unit, unit), 0))
        solve(&solver, sum);
}

// The negation of a comparison also holds beside NaN, which then stands for the value that bounds nothing.
static const Expr *without_nan(const Sides *sides, const Expr *expr, double instead) {
    Arena *arena = sides->arena;
    if (!kind_is_float(expr->type.kind) || expr->type.length)
        return expr;
    const Expr *parts[] = {expr_unary(arena, OP_IS_NAN, expr), real_constant(arena, instead), expr};
    return reads_sides(sides, expr) == READS_BOTH ? NULL : expr_call(arena, OP_CASE, parts, COUNT_OF(parts));
}

// NaN equals itself, and has no place on an axis.
static bool may_be_nan(const Expr *expr) {
    double value = 0;
    return kind_is_float(expr->type.kind) && !(constant_value(expr, &value) && !isnan(value));
}

bool solve_term(const Sides *sides, const Expr *term, Findings *findings) {
    const bool is_negated = expr_is_call(term, OP_NOT);
    const Expr *test = is_negated ? term->operands[0] : term;
    if (test->kind != EXPR_CALL || test->op < OP_EQUAL || test->op > OP_GREATER_EQUAL)
        return true;
    const Expr *const *operands = test->operands;
    if (test->op <= OP_NOT_EQUAL) {
        const bool equates = is_negated == (test->op == OP_NOT_EQUAL);
        for (uint32_t i = 0; equates && !(may_be_nan(operands[0]) && may_be_nan(operands[1])) && i < 2; i++)
            solve_order(sides, operands[i], operands[!i], false, findings);
        return !failed(sides->arena->ctx);
    }
    const uint32_t place = (test->op >= OP_GREATER) != is_negated; // of the lesser operand
    const bool is_strict = (test->op == OP_LESS || test->op == OP_GREATER) != is_negated;
    if (is_negated && (may_be_nan(operands[0]) || may_be_nan(operands[1]))) {
        // An integer can lie no further out than infinity, so one side's NaN needs nothing of the other.
        solve_order(sides, without_nan(sides, operands[place], -INFINITY),
                    without_nan(sides, operands[!place], INFINITY), false, findings);
    } else {
        solve_order(sides, operands[place], operands[!place], is_strict, findings);
    }
    return !failed(sides->arena->ctx);
}
