#include "plan/near/inequality.h"

#include <math.h>

// What real_times() and a sum of all terms can lose.
static const double OWN_ROUNDING = (MOST_TERMS + 4) * DBL_EPSILON;

bool is_whole(double value) {
    return fabs(value) < 0x1p53 && value == floor(value);
}

static double lowered(double value, double share) {
    return value * (value > 0 ? 1 - share : 1 + share);
}

static void add_real(Inequality *sum, double value) {
    sum->real = sum->real == 0 ? value : lowered(sum->real + value, 2 * DBL_EPSILON);
}

static bool add_constant(Inequality *sum, const Expr *expr, double factor, double error) {
    double value = 0;
    if (!constant_value(expr, &value))
        return false;
    // A whole number leaves room for the terms in 128 bits.
    const bool is_real = kind_is_float(expr->type.kind);
    if (error == 0 && is_whole(factor) && (!is_real || is_whole(value)) && fabs(value * factor) < 0x1p112) {
        sum->whole += (int64_t)factor * (is_real ? (int64_t)value : expr->value.integer);
        return true;
    }
    const bool is_exact = error == 0 && is_real && fabs(factor) == 1;
    add_real(sum, is_exact ? value * factor : lowered(value * factor, error + 4 * DBL_EPSILON));
    return !isnan(sum->real);
}

bool inequality_add(const Sides *sides, Inequality *sum, const Expr *expr, double factor, double error) {
    if (!expr || !type_is_linear(expr->type) || !isnormal(factor))
        return false;
    sum->is_strict &= error == 0;
    const Reads reads = reads_sides(sides, expr);
    if (reads == READS_NOTHING)
        return add_constant(sum, expr, factor, error);
    if (sum->count == MOST_TERMS)
        return false;
    sum->terms[sum->count++] = (Term){expr, factor, error, reads, false};
    return true;
}

bool inequality_add_part(const Sides *sides, Inequality *sum, const Term *term, const Expr *expr, double multiple) {
    const double factor = term->factor * multiple;
    const bool is_exact = fabs(multiple) == 1 || (is_whole(term->factor) && is_whole(multiple) && is_whole(factor));
    return inequality_add(sides, sum, expr, factor, term->error + (is_exact ? 0 : 2 * DBL_EPSILON));
}

void inequality_allow(Inequality *sum, const Term *term, double slack) {
    const double amount = fabs(term->factor) * slack;
    if (term->error == 0 && is_whole(term->factor) && is_whole(slack) && is_whole(amount))
        sum->whole -= (int64_t)amount;
    else
        add_real(sum, lowered(-amount, term->error + 2 * DBL_EPSILON));
}

Term inequality_take(Inequality *sum, uint32_t position) {
    const Term term = sum->terms[position];
    sum->count--;
    memmove(&sum->terms[position], &sum->terms[position + 1], (sum->count - position) * sizeof term);
    return term;
}

double inequality_constant(const Inequality *sum) {
    const double whole = (double)sum->whole;
    const double at_most = is_whole(whole) ? whole : lowered(whole, 2 * DBL_EPSILON);
    return at_most == 0 || sum->real == 0 ? at_most + sum->real : lowered(at_most + sum->real, 2 * DBL_EPSILON);
}

bool inequality_isolate(Inequality *rest, Term *term) {
    const double divisor = fabs(term->factor);
    if (divisor == 1 && term->error == 0)
        return true;
    const double error = 2 * term->error + 4 * DBL_EPSILON;
    rest->real = lowered(inequality_constant(rest) / divisor, error);
    rest->whole = 0;
    rest->is_strict = false;
    bool is_finite = rest->real < INFINITY;
    for (uint32_t i = 0; i < rest->count; i++) {
        rest->terms[i].factor /= divisor;
        rest->terms[i].error += error;
        is_finite &= isnormal(rest->terms[i].factor) != 0;
    }
    term->factor /= divisor;
    term->error = 0;
    return is_finite;
}

uint32_t inequality_count(const Inequality *sum, Reads reads) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < sum->count; i++)
        count += sum->terms[i].reads == reads;
    return count;
}

// Two products, since an infinite value less a share of its magnitude would be NaN.
const Expr *term_floor(Arena *arena, const Term *term) {
    const double error = term->error + OWN_ROUNDING;
    return expr_binary(arena, OP_LEAST, real_times(arena, term->expr, term->factor * (1 - error)),
                       real_times(arena, term->expr, term->factor * (1 + error)));
}

const Expr *inequality_limit(Arena *arena, const Inequality *rest, Side side, double constant) {
    const Expr *limit = real_constant(arena, -lowered(constant, OWN_ROUNDING));
    for (uint32_t i = 0; i < rest->count; i++)
        if (rest->terms[i].reads == reads_of(side))
            limit = expr_binary(arena, OP_SUBTRACT, limit, term_floor(arena, &rest->terms[i]));
    return limit;
}
