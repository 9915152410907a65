// Any two inequalities make a valid band, since each edge holds by itself. A band is tight when they bound one axis
// from its two ends, which shared operands show, or else the likeness of the operands' names.
#include "plan/near/bands.h"

#include "types/time_convert.h"

#include <math.h>

// A search by two single edges still prunes. A third seldom does.
enum { MOST_SINGLE_EDGES = 2, SHARED_OPERAND_SCORE = 1 << 16, CROSSED_NAME_SCORE = 1 << 8 };

// The least rounding of a band that rounds at all, which covers that of its own sums.
static const double LEAST_ROUNDING = 0x1p-50;

// Far beyond any sum of operands, and within an int128.
static const double FARTHEST_OFFSET = 0x1p125;

static bool is_exact_term(const Term *term) {
    return !kind_is_float(term->expr->type.kind) && term->error == 0;
}

// Among integers, an offset rounds to the next that can make a difference.
static void reduce_integers(Inequality *sum) {
    int64_t divisor = 0;
    for (uint32_t i = 0; i < sum->count; i++)
        divisor = (int64_t)common_divisor((uint64_t)fabs(sum->terms[i].factor), (uint64_t)divisor);
    for (uint32_t i = 0; i < sum->count; i++)
        sum->terms[i].factor /= (double)divisor;
    const double real = fmax(-FARTHEST_OFFSET, fmin(sum->real, FARTHEST_OFFSET));
    const int128 whole = sum->whole + (int128)(sum->is_strict ? floor(real) : ceil(real));
    const int128 rest = divisor ? whole % divisor : 0;
    sum->whole = divisor ? whole / divisor + (sum->is_strict ? -(rest < 0) : rest > 0) : whole;
    sum->real = 0;
}

static bool tidy(Arena *arena, Inequality *sum) {
    bool is_exact = true;
    for (uint32_t i = 0; i < sum->count; i++) {
        Term *term = &sum->terms[i];
        if (fabs(term->factor) != 1 && (!is_whole(term->factor) || kind_is_float(term->expr->type.kind))) {
            if (!(term->expr = real_times(arena, term->expr, fabs(term->factor))))
                return false;
            term->factor = copysign(1, term->factor);
            term->error += 4 * DBL_EPSILON;
            sum->is_strict = false;
        }
        is_exact &= is_exact_term(term);
    }
    if (is_exact)
        reduce_integers(sum);
    return true;
}

const Term *term_with(const Inequality *sum, const Expr *operand) {
    for (uint32_t i = 0; i < sum->count; i++)
        if (expr_equal(sum->terms[i].expr, operand))
            return &sum->terms[i];
    return NULL;
}

static bool has_terms_of(const Inequality *a, const Inequality *b) {
    for (uint32_t i = 0; i < b->count; i++) {
        const Term *like = term_with(a, b->terms[i].expr);
        if (!like || like->factor != b->terms[i].factor)
            return false;
    }
    return true;
}

bool have_same_terms(const Inequality *a, const Inequality *b) {
    return a->count == b->count && has_terms_of(a, b) && has_terms_of(b, a);
}

bool inequalities_tidy(Arena *arena, Findings *findings) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < findings->count; i++) {
        Inequality *sum = &findings->inequalities[i];
        if (!tidy(arena, sum))
            return false;
        Inequality *like = findings->inequalities;
        while (like < findings->inequalities + kept && !have_same_terms(like, sum))
            like++;
        const double gain = inequality_constant(sum) - inequality_constant(like);
        if (like == findings->inequalities + kept)
            findings->inequalities[kept++] = *sum;
        else if (gain > 0 || (gain == 0 && sum->is_strict))
            *like = *sum;
    }
    findings->count = kept;
    return true;
}

static bool is_wide(const Term *term) {
    return !kind_is_float(term->expr->type.kind) && kind_size(term->expr->type.kind) >= sizeof(int64_t);
}

// Whether integers place the rows of both sides. Floats then only add to their reach.
static bool is_of_integers(const Inequality *sum) {
    Reads placed = READS_NOTHING;
    for (uint32_t i = 0; i < sum->count; i++)
        placed |= is_exact_term(&sum->terms[i]) ? sum->terms[i].reads : READS_NOTHING;
    return placed == READS_BOTH;
}

// Whether the condition compares an integer that a float64 may not hold, and rounds nothing.
static bool compares_wide_integer(const Inequality *sum) {
    bool has_wide = false;
    for (uint32_t i = 0; i < sum->count; i++) {
        if (sum->terms[i].error > 0)
            return false;
        has_wide |= is_wide(&sum->terms[i]);
    }
    return has_wide && sum->count == 2;
}

bool edge_of(Arena *arena, const Inequality *sum, Side own, bool is_real, Edge *edge) {
    *edge = (Edge){.exists = true, .is_strict = sum->is_strict};
    const double constant = inequality_constant(sum);
    bool rounds = sum->count > 2 || constant != 0;
    for (uint32_t i = 0; i < sum->count; i++) {
        Term term = sum->terms[i];
        rounds |= is_wide(&term) || fabs(term.factor) != 1 || term.error > 0;
        if (is_real) {
            edge->rounding = fmax(edge->rounding, 2 * term.error);
        } else if (term.error > 0) {
            term.expr = term_floor(arena, &term);
            term.factor = 1;
        }
        const Side side = side_read(term.reads);
        Addends *addends = &edge->sums[side];
        addends->terms[addends->count++] = (Addend){term.expr, (int64_t)(side == own ? term.factor : -term.factor)};
    }
    if (!is_real) {
        edge->offset.integer = sum->whole + (int128)floor(fmax(-FARTHEST_OFFSET, fmin(sum->real, FARTHEST_OFFSET)));
    } else if (rounds) {
        edge->offset.real = fmin(constant, DBL_MAX);
        edge->rounding = fmax(edge->rounding, LEAST_ROUNDING);
        edge->is_strict = false;
    }
    return !failed(arena->ctx);
}

// The nanoseconds in one count of an inequality of times, or 0.
static double unit_of(const Inequality *sum) {
    for (uint32_t i = 0; i < sum->count; i++)
        if (type_is_time(sum->terms[i].expr->type) && sum->terms[i].error == 0)
            return (double)unit_nanoseconds(sum->terms[i].expr->type.unit) / fabs(sum->terms[i].factor);
    return 0;
}

// Brings an inequality to a finer unit, if it can do so exactly.
static void refine(Inequality *sum, double multiple) {
    bool is_exact = multiple > 1 && is_whole(multiple) && sum->real == 0 && fabs((double)sum->whole) < 0x1p70;
    for (uint32_t i = 0; i < sum->count; i++)
        is_exact &= is_exact_term(&sum->terms[i]) && is_whole(sum->terms[i].factor * multiple);
    for (uint32_t i = 0; is_exact && i < sum->count; i++)
        sum->terms[i].factor *= multiple;
    sum->whole *= is_exact ? (int64_t)multiple : 1;
}

// The term that places the rows of a side in `sum`, if `other` is the band's other edge or NULL.
static const Term *leading_term(const Inequality *sum, const Inequality *other, Side side) {
    const Term *leading = sum->terms; // each side has one
    int best = 0;
    for (uint32_t i = 0; i < sum->count; i++) {
        const Term *term = &sum->terms[i];
        const Term *like = other ? term_with(other, term->expr) : NULL;
        const int merit = !like ? 2 : like->factor * term->factor < 0 ? 3 : 1;
        if (term->reads == reads_of(side) && merit > best) {
            leading = term;
            best = merit;
        }
    }
    return leading;
}

static void lead_with_places(Inequality *sum, const Inequality *other) {
    for (Side side = LEFT; side <= RIGHT; side++) {
        const Term term = inequality_take(sum, (uint32_t)(leading_term(sum, other, side) - sum->terms));
        memmove(sum->terms + 1, sum->terms, sum->count++ * sizeof term);
        sum->terms[0] = term;
    }
}

static bool band_of(Arena *arena, const Inequality *const edges[2], Band *band) {
    *band = (Band){0};
    for (Side side = LEFT; side <= RIGHT; side++)
        band->is_real |= edges[side] && !is_of_integers(edges[side]) && !compares_wide_integer(edges[side]);
    for (Side side = LEFT; side <= RIGHT; side++) {
        if (!edges[side])
            continue;
        Inequality sum = *edges[side];
        const Inequality *other = edges[other_side(side)];
        lead_with_places(&sum, other);
        if (other && unit_of(other) > 0)
            refine(&sum, unit_of(&sum) / unit_of(other));
        if (!edge_of(arena, &sum, side, band->is_real, &band->edges[side]))
            return false;
    }
    return true;
}

// Without what stands in for its NULL or its NaN.
static const char *name_of(Arena *arena, const Expr *operand) {
    while (expr_is_call(operand, OP_CASE) || expr_is_call(operand, OP_LEAST) || expr_is_call(operand, OP_GREATEST))
        operand = operand->operands[operand->op == OP_CASE ? operand->operand_count - 1 : 0];
    const char *text = expr_text(arena, operand);
    return text ? text : "";
}

// The characters that they share at their starts and at their ends, as min_x and max_x do.
static size_t likeness(const char *a, const char *b) {
    const size_t lengths[] = {strlen(a), strlen(b)};
    const size_t shorter = min_u64(lengths[0], lengths[1]);
    size_t start = 0;
    size_t end = 0;
    while (start < shorter && a[start] == b[start])
        start++;
    while (start + end < shorter && a[lengths[0] - 1 - end] == b[lengths[1] - 1 - end])
        end++;
    return min_u64(start + end, CROSSED_NAME_SCORE / 4);
}

// 0 if they do not bound one axis from its two ends.
static size_t pair_score(Arena *arena, const Inequality *a, const Inequality *b) {
    size_t score = 1;
    for (uint32_t i = 0; i < a->count; i++) {
        const Term *like = term_with(b, a->terms[i].expr);
        score += like && like->factor * a->terms[i].factor < 0 ? SHARED_OPERAND_SCORE : 0;
    }
    const char *names[2][2];
    for (Side side = LEFT; side <= RIGHT; side++) {
        const Term *terms[] = {leading_term(a, b, side), leading_term(b, a, side)};
        if (terms[0]->factor * terms[1]->factor > 0 ||
            (score == 1 && type_is_time(terms[0]->expr->type) != type_is_time(terms[1]->expr->type)))
            return 0;
        names[side][0] = name_of(arena, terms[0]->expr);
        names[side][1] = name_of(arena, terms[1]->expr);
        score += likeness(names[side][0], names[side][1]);
    }
    for (size_t i = 0; i < 2; i++)
        score += strcmp(names[LEFT][i], names[RIGHT][!i]) == 0 ? CROSSED_NAME_SCORE : 0;
    return score;
}

// The axis points the way in which the left rows' values rise.
static bool add_band(Arena *arena, const Inequality *a, const Inequality *b, Band *band) {
    const bool is_left = leading_term(a, b, LEFT)->factor > 0;
    return band_of(arena, (const Inequality *[]){is_left ? a : b, is_left ? b : a}, band);
}

bool bands_choose(Arena *arena, const Findings *findings, Nearness *nearness) {
    const uint32_t count = findings->count;
    const Inequality *sums = findings->inequalities;
    Band *bands = ARENA_NEW(arena, Band, count);
    size_t *scores = ARENA_NEW(arena, size_t, (size_t)count * count);
    if (!bands || !scores)
        return false;
    for (uint32_t i = 0; i < count * count; i++)
        scores[i] = i / count < i % count ? pair_score(arena, &sums[i / count], &sums[i % count]) : 0;
    nearness->bands = bands;
    while (count && nearness->ball.axes + nearness->band_count < MOST_AXES) {
        uint32_t best = 0;
        for (uint32_t i = 1; i < count * count; i++)
            best = scores[i] > scores[best] ? i : best;
        if (!scores[best])
            break;
        const uint32_t a = best / count;
        const uint32_t b = best % count;
        for (uint32_t i = 0; i < count; i++)
            scores[a * count + i] = scores[i * count + a] = scores[b * count + i] = scores[i * count + b] = 0;
        if (!add_band(arena, &sums[a], &sums[b], &bands[nearness->band_count++]))
            return false;
    }
    const Ball *ball = &nearness->ball;
    const bool is_bounded = nearness->band_count || (ball->metric != METRIC_NONE && ball->radius < INFINITY);
    for (uint32_t i = 0; !is_bounded && i < min_u64(count, MOST_SINGLE_EDGES) && ball->axes + i < MOST_AXES; i++)
        if (!add_band(arena, &sums[i], NULL, &bands[nearness->band_count++]))
            return false;
    return !failed(arena->ctx);
}
