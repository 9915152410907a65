#include "plan/near/recognise.h"

#include "plan/near/bands.h"
#include "plan/near/choosing.h"

// Terms past these are only tested on the candidates.
enum { MOST_TERMS_STUDIED = 256, DEEPEST_TERM = 8 };

static bool is_false_or_null(const Expr *expr) {
    return expr->kind == EXPR_CONSTANT && (expr->is_null || !expr->value.integer);
}

// Whether it is coalesce(x, false) or x IS TRUE.
static bool tests_truth(const Expr *call) {
    const Expr *other = call->operands[call->operand_count - 1];
    return call->op == OP_NOT_DISTINCT
               ? other->type.kind == TYPE_BOOL && expr_is_value(other) && !other->type.length && other->value.integer
               : call->op == OP_COALESCE && call->operand_count == 2 && is_false_or_null(other);
}

// Adds terms that all hold where `condition` is true, or where it is false if `is_negated`.
static bool add_terms(Arena *arena, const Expr *condition, bool is_negated, uint32_t depth_left, Conjuncts *terms) {
    const Expr *const *operands = condition->operands;
    if (depth_left && terms->count < MOST_TERMS_STUDIED && condition->kind == EXPR_CALL) {
        if (condition->op == OP_NOT)
            return add_terms(arena, operands[0], !is_negated, depth_left - 1, terms);
        if (!is_negated && condition->operand_count && tests_truth(condition))
            return add_terms(arena, operands[0], false, depth_left - 1, terms);
        if (condition->op == (is_negated ? OP_OR : OP_AND)) {
            for (uint32_t i = 0; i < condition->operand_count; i++)
                if (!add_terms(arena, operands[i], is_negated, depth_left - 1, terms))
                    return false;
            return true;
        }
    }
    return conjuncts_add(arena, terms, is_negated ? expr_unary(arena, OP_NOT, condition) : condition);
}

// A term about one side guards that side's operands, unless it could fail itself.
static bool sort_terms(Sides *sides, const Expr *residual) {
    Arena *arena = sides->arena;
    Conjuncts all = {0};
    Conjuncts guards[2] = {{0}, {0}};
    bool going = !residual || add_terms(arena, residual, false, DEEPEST_TERM, &all);
    for (uint32_t i = 0; going && i < all.count; i++) {
        const Expr *term = all.parts[i];
        const Reads reads = i < MOST_TERMS_STUDIED && !expr_can_fail(term) ? reads_sides(sides, term) : READS_BOTH;
        going = conjuncts_add(
            arena, reads == READS_LEFT || reads == READS_RIGHT ? &guards[side_read(reads)] : &sides->terms, term);
    }
    for (Side side = LEFT; side <= RIGHT; side++)
        sides->guards[side] = conjuncts_join(arena, &guards[side]);
    return !failed(arena->ctx);
}

// One with more axes, then one whose radius is the same for all rows, and then the smaller.
static bool is_better(const Ball *a, const Ball *b) {
    const int varies[] = {a->radii[LEFT] || a->radii[RIGHT], b->radii[LEFT] || b->radii[RIGHT]};
    return a->axes != b->axes ? a->axes > b->axes : varies[0] != varies[1] ? varies[1] : a->radius < b->radius;
}

static bool guard_ball(const Sides *sides, Ball *ball) {
    for (Side side = LEFT; side <= RIGHT; side++) {
        const Expr **positions = ARENA_NEW(sides->arena, const Expr *, ball->operand_count);
        for (uint32_t i = 0; positions && i < ball->operand_count; i++)
            positions[i] = operand_guarded(sides, side, ball->positions[side][i]);
        ball->positions[side] = positions;
        ball->radii[side] = operand_guarded(sides, side, ball->radii[side]);
        if (ball->box && reads_sides(sides, ball->box) == reads_of(side))
            ball->box = operand_guarded(sides, side, ball->box);
    }
    return !failed(sides->arena->ctx);
}

static bool guard_bands(const Sides *sides, Nearness *nearness) {
    Band *bands = ARENA_NEW(sides->arena, Band, nearness->band_count);
    for (uint32_t i = 0; bands && i < nearness->band_count; i++) {
        bands[i] = nearness->bands[i];
        for (Side own = LEFT; own <= RIGHT; own++)
            for (Side side = LEFT; side <= RIGHT; side++) {
                Addends *sum = &bands[i].edges[own].sums[side];
                for (uint32_t j = 0; j < sum->count; j++)
                    sum->terms[j].operand = operand_guarded(sides, side, sum->terms[j].operand);
            }
    }
    nearness->bands = bands;
    return !failed(sides->arena->ctx);
}

static bool describe(const Sides *sides, const Nearest *nearest, Findings *findings, Nearness *nearness) {
    for (uint32_t i = 0; i < min_u64(sides->terms.count, MOST_TERMS_STUDIED); i++)
        if (!solve_term(sides, sides->terms.parts[i], findings))
            return false;
    if (!inequalities_tidy(sides->arena, findings))
        return false;
    if (nearest && nearest->order)
        return describe_as_of(sides, nearest->order, findings, nearness);
    for (uint32_t i = 0; i < findings->ball_count; i++)
        if (i == 0 || is_better(&findings->balls[i], &nearness->ball))
            nearness->ball = findings->balls[i];
    return nearest ? describe_nearest(sides, findings, nearness) : bands_choose(sides->arena, findings, nearness);
}

bool nearness_recognise(Arena *arena, const Schema *const columns[2], const Expr *residual, bool has_keys,
                        const Nearest *nearest, Nearness *nearness) {
    *nearness = !nearest ? (Nearness){0}
                         : (Nearness){.choosing = nearest->order ? CHOOSE_LATEST : CHOOSE_NEAREST,
                                      .count = nearest->count,
                                      .distance = nearest->distance,
                                      .ties = nearest->ties};
    if (!residual && !nearest)
        return true;
    Sides sides = {arena, {columns[LEFT], columns[RIGHT]}, has_keys, .chooses = nearest != NULL};
    Findings *findings = allocate_zeroed(arena->ctx, 1, sizeof *findings);
    const bool described = findings && sort_terms(&sides, residual) && describe(&sides, nearest, findings, nearness);
    free(findings);
    return described && guard_ball(&sides, &nearness->ball) && guard_bands(&sides, nearness);
}

bool nearness_encloses(const Nearness *nearness) {
    const Band *first = nearness->bands;
    return nearness->ball.metric != METRIC_NONE ||
           (nearness->band_count && first->edges[LEFT].exists && first->edges[RIGHT].exists);
}
