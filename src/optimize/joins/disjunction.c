#include "optimize/joins/disjunction.h"

#include "optimize/estimate/join_input.h"
#include "optimize/joins/near_join.h"
#include "plan/build.h"

// Past these, keys and tests would be too wide or too deep an expression.
enum { MOST_BRANCHES = LIMIT_COLUMNS, MOST_TERMS = 256, DEEPEST_BRANCH = EXPR_MAX_DEPTH / 4 };

// Each of these is a join of its own.
enum { MOST_NEAR_BRANCHES = 16 };

static bool is_of(Arena *arena, const Expr *expr, const Node *const *inputs, Side side) {
    return expr_reads_only(arena->ctx, expr, &inputs[side]->schema);
}

static bool add_term(Arena *arena, Conjuncts *list, const Expr *term) {
    list->parts = arena_grow(arena, list->parts, list->count, sizeof(const Expr *));
    return list->parts && (list->parts[list->count++] = term);
}

// The terms of one branch, sorted by what they read.
typedef struct {
    Conjuncts hashed[2]; // the operands of its equalities
    Conjuncts guards[2];
    Conjuncts residual; // the terms about both sides that are no equalities
    bool is_guarded;
} Terms;

static bool sort_term(Arena *arena, const Node *const *inputs, const Expr *term, Terms *terms) {
    for (Side side = LEFT; side <= RIGHT; side++) {
        if (is_of(arena, term, inputs, side)) {
            terms->is_guarded = true;
            return add_term(arena, &terms->guards[side], term);
        }
    }
    const bool swapped = expr_is_equality(term) && !is_of(arena, term->operands[0], inputs, LEFT);
    if (!expr_is_equality(term) || !is_of(arena, term->operands[swapped], inputs, LEFT) ||
        !is_of(arena, term->operands[!swapped], inputs, RIGHT))
        return add_term(arena, &terms->residual, term);
    for (Side side = LEFT; side <= RIGHT; side++) {
        const Expr *operand = term->operands[swapped == (side == LEFT)];
        // hash() is never NULL, but a NULL equals nothing.
        if (!add_term(arena, &terms->hashed[side], operand) ||
            (term->op == OP_EQUAL &&
             !add_term(arena, &terms->guards[side], expr_unary(arena, OP_NOT, expr_unary(arena, OP_IS_NULL, operand)))))
            return false;
    }
    return true;
}

static const Expr *key_of(Arena *arena, const Terms *terms, Side side) {
    const Conjuncts *hashed = &terms->hashed[side];
    const Expr *key = hashed->count ? expr_call(arena, OP_HASH, hashed->parts, hashed->count)
                                    : expr_constant(arena, TYPE_UINT64, (Value){0});
    // One guard at a time, so that each keeps the next from failing.
    for (uint32_t i = terms->guards[side].count; i > 0; i--)
        key = expr_binary(arena, OP_CASE, terms->guards[side].parts[i - 1], key);
    return key;
}

// Clears `narrows` for a branch that has to try every pair of its rows.
static bool add_branches(Arena *arena, const Node *const *inputs, const Expr *condition, Disjunction *found,
                         bool *narrows) {
    if (expr_is_call(condition, OP_OR)) {
        for (uint32_t i = 0; *narrows && i < condition->operand_count; i++)
            if (!add_branches(arena, inputs, condition->operands[i], found, narrows))
                return false;
        return true;
    }
    Conjuncts all = {0};
    Terms terms = {0};
    bool ok = conjuncts_add(arena, &all, condition);
    *narrows = all.count <= MOST_TERMS && found->count < MOST_BRANCHES && condition->depth <= DEEPEST_BRANCH;
    for (uint32_t i = 0; ok && *narrows && i < all.count; i++)
        ok = sort_term(arena, inputs, all.parts[i], &terms);
    const bool has_equality = terms.hashed[LEFT].count > 0;
    const bool encloses =
        found->count < MOST_NEAR_BRANCHES &&
        condition_encloses(arena, inputs[LEFT], inputs[RIGHT], conjuncts_join(arena, &terms.residual), true);
    *narrows &= has_equality || encloses || !terms.residual.count;
    found->has_equality |= has_equality;
    found->is_near |= encloses;
    found->needs_nearness |= encloses && !has_equality;
    found->branches = arena_grow(arena, found->branches, found->count, sizeof(Branch));
    if (!ok || !found->branches)
        return false;
    found->branches[found->count++] =
        (Branch){condition, {key_of(arena, &terms, LEFT), key_of(arena, &terms, RIGHT)}, terms.is_guarded};
    return !failed(arena->ctx);
}

// Takes the first disjunction of `all` that can be hashed, or searched by nearness if `may_search`.
static bool find_among(Arena *arena, const Node *const *inputs, const Conjuncts *all, bool may_search,
                       Disjunction *disjunction) {
    *disjunction = (Disjunction){0};
    bool ok = true;
    for (uint32_t i = 0; ok && i < all->count; i++) {
        bool narrows = disjunction->count == 0 && expr_is_call(all->parts[i], OP_OR);
        Disjunction found = {.rest = disjunction->rest};
        ok = !narrows || add_branches(arena, inputs, all->parts[i], &found, &narrows);
        found.is_near &= may_search && found.count <= MOST_NEAR_BRANCHES;
        if (narrows && (found.is_near || (found.has_equality && !found.needs_nearness)))
            *disjunction = found;
        else
            ok = ok && add_term(arena, &disjunction->rest, all->parts[i]);
    }
    return ok;
}

bool terms_enclose(Arena *arena, const Node *left, const Node *right, const Conjuncts *terms, bool has_keys) {
    Disjunction disjunction;
    return condition_encloses(arena, left, right, conjuncts_join(arena, terms), has_keys) ||
           (find_among(arena, (const Node *const[]){left, right}, terms, true, &disjunction) && disjunction.is_near);
}

// A join for each branch does not pay where the other terms leave few pairs.
static bool rest_leaves_many(Arena *arena, const Node *join) {
    JoinKeys keys;
    return join_keys_find(arena, join, &keys) && !join->varies && join_has_many_rows(arena, join) &&
           !condition_encloses(arena, join->inputs[LEFT], join->inputs[RIGHT], keys.residual, keys.count > 0) &&
           (!keys.count || keys_are_crowded(arena, join, &keys));
}

bool disjunction_find(Arena *arena, const Node *join, Disjunction *disjunction) {
    Conjuncts all = {0};
    if (!conjuncts_add(arena, &all, join->join.condition) || !find_among(arena, join->inputs, &all, true, disjunction))
        return false;
    return !disjunction->is_near || rest_leaves_many(arena, join) ||
           (!failed(arena->ctx) && find_among(arena, join->inputs, &all, false, disjunction));
}

static const Expr *with_rest(Arena *arena, const Disjunction *disjunction, const Expr *const *terms, uint32_t count) {
    const Expr *own = expr_call(arena, OP_AND, terms, count);
    return disjunction->rest.count ? expr_binary(arena, OP_AND, conjuncts_join(arena, &disjunction->rest), own) : own;
}

static const Expr *is_true(Arena *arena, const Expr *condition) {
    return expr_binary(arena, OP_COALESCE, condition, expr_constant(arena, TYPE_BOOL, (Value){0}));
}

// `earlier` is NULL, or a condition whose pairs are left out.
static const Expr *branch_condition(Arena *arena, const Disjunction *disjunction, uint32_t branch,
                                    const Expr *earlier) {
    const Branch *own = &disjunction->branches[branch];
    const Expr *terms[3];
    uint32_t count = 0;
    if (own->is_guarded)
        terms[count++] = expr_binary(arena, OP_EQUAL, own->keys[LEFT], own->keys[RIGHT]);
    if (earlier)
        terms[count++] = expr_unary(arena, OP_NOT, is_true(arena, earlier));
    // Under coalesce(), its equalities do not become keys that no guard protects.
    terms[count++] = own->is_guarded ? is_true(arena, own->condition) : own->condition;
    return with_rest(arena, disjunction, terms, count);
}

static const Node *pairs_by_branch(Planner *planner, const Node *join, const Disjunction *disjunction) {
    Arena *arena = planner->arena;
    const Node *parts[MOST_NEAR_BRANCHES];
    const Expr *earlier = NULL;
    for (uint32_t i = 0; i < disjunction->count; i++) {
        const Expr *condition = branch_condition(arena, disjunction, i, earlier);
        parts[i] =
            condition ? plan_join(planner, JOIN_INNER, join->inputs[LEFT], join->inputs[RIGHT], condition) : NULL;
        const Expr *own = disjunction->branches[i].condition;
        earlier = earlier ? expr_binary(arena, OP_OR, earlier, own) : own;
    }
    return node_concatenated(planner, &join->schema, parts, disjunction->count);
}

const Node *disjunction_pairs(Planner *planner, const Node *join, const Disjunction *disjunction) {
    if (disjunction->is_near)
        return pairs_by_branch(planner, join, disjunction);
    Arena *arena = planner->arena;
    const uint32_t count = disjunction->count;
    const Expr **exprs = ARENA_NEW(arena, const Expr *, 2 * (size_t)count);
    const uint32_t *slots = ARENA_NEW(arena, uint32_t, count);
    if (!exprs || !slots)
        return NULL;
    const Node *copies[2];
    const Expr *numbers[2];
    const Expr *keys[2];
    for (Side side = LEFT; side <= RIGHT; side++) {
        for (uint32_t i = 0; i < count; i++)
            exprs[i] = disjunction->branches[i].keys[side];
        copies[side] = node_expanded(planner, join->inputs[side], exprs, slots, count);
        if (!copies[side])
            return NULL;
        const Field *added = copies[side]->schema.fields + join->inputs[side]->schema.count;
        numbers[side] = expr_column(arena, &added[0]);
        keys[side] = expr_column(arena, &added[1]);
    }
    for (size_t i = 0; i < count; i++) {
        exprs[2 * i] = disjunction->branches[i].condition;
        exprs[2 * i + 1] = expr_constant(arena, TYPE_INT32, (Value){.integer = (int128)i});
    }
    const Expr *is_first = expr_binary(arena, OP_EQUAL, expr_call(arena, OP_CASE, exprs, 2 * count), numbers[LEFT]);
    const Expr *const terms[] = {expr_binary(arena, OP_EQUAL, numbers[LEFT], numbers[RIGHT]),
                                 expr_binary(arena, OP_EQUAL, keys[LEFT], keys[RIGHT]), is_first};
    return plan_join(planner, JOIN_INNER, copies[LEFT], copies[RIGHT],
                     with_rest(arena, disjunction, terms, COUNT_OF(terms)));
}

const Node *disjunction_filter(Planner *planner, const Disjunction *disjunction, uint32_t branch, JoinKind kind,
                               const Node *rows, const Node *other) {
    const Expr *condition = branch_condition(planner->arena, disjunction, branch, NULL);
    return condition ? plan_join(planner, kind, rows, other, condition) : NULL;
}
