#include "optimize/joins/disjunction.h"

#include "plan/build.h"

// Past these, keys and tests would be too wide or too deep an expression.
enum { MOST_BRANCHES = LIMIT_COLUMNS, MOST_TERMS = 256, DEEPEST_BRANCH = EXPR_MAX_DEPTH / 4 };

static bool is_of(Arena *arena, const Expr *expr, const Node *join, Side side) {
    return expr_reads_only(arena->ctx, expr, &join->inputs[side]->schema);
}

static bool add_term(Arena *arena, Conjuncts *list, const Expr *term) {
    list->parts = arena_grow(arena, list->parts, list->count, sizeof(const Expr *));
    return list->parts && (list->parts[list->count++] = term);
}

// The terms of one branch, sorted by what they read.
typedef struct {
    Conjuncts hashed[2]; // the operands of its equalities
    Conjuncts guards[2];
    bool is_guarded;
    bool has_residual; // a term about both sides that is no equality
} Terms;

static bool sort_term(Arena *arena, const Node *join, const Expr *term, Terms *terms) {
    for (Side side = LEFT; side <= RIGHT; side++) {
        if (is_of(arena, term, join, side)) {
            terms->is_guarded = true;
            return add_term(arena, &terms->guards[side], term);
        }
    }
    const bool swapped = expr_is_equality(term) && !is_of(arena, term->operands[0], join, LEFT);
    if (!expr_is_equality(term) || !is_of(arena, term->operands[swapped], join, LEFT) ||
        !is_of(arena, term->operands[!swapped], join, RIGHT)) {
        terms->has_residual = true;
        return !failed(arena->ctx);
    }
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

// Clears `hashes` for a branch that has to try every pair of its rows.
static bool add_branches(Arena *arena, const Node *join, const Expr *condition, Disjunction *found, bool *hashes,
                         bool *has_equality) {
    if (expr_is_call(condition, OP_OR)) {
        for (uint32_t i = 0; *hashes && i < condition->operand_count; i++)
            if (!add_branches(arena, join, condition->operands[i], found, hashes, has_equality))
                return false;
        return true;
    }
    Conjuncts all = {0};
    Terms terms = {0};
    bool ok = conjuncts_add(arena, &all, condition);
    *hashes = all.count <= MOST_TERMS && found->count < MOST_BRANCHES && condition->depth <= DEEPEST_BRANCH;
    for (uint32_t i = 0; ok && *hashes && i < all.count; i++)
        ok = sort_term(arena, join, all.parts[i], &terms);
    *hashes &= terms.hashed[LEFT].count > 0 || !terms.has_residual;
    *has_equality |= terms.hashed[LEFT].count > 0;
    found->branches = arena_grow(arena, found->branches, found->count, sizeof(Branch));
    if (!ok || !found->branches)
        return false;
    found->branches[found->count++] =
        (Branch){condition, {key_of(arena, &terms, LEFT), key_of(arena, &terms, RIGHT)}, terms.is_guarded};
    return !failed(arena->ctx);
}

bool disjunction_find(Arena *arena, const Node *join, Disjunction *disjunction) {
    Conjuncts all = {0};
    *disjunction = (Disjunction){0};
    bool ok = conjuncts_add(arena, &all, join->join.condition);
    for (uint32_t i = 0; ok && i < all.count; i++) {
        bool hashes = disjunction->count == 0 && expr_is_call(all.parts[i], OP_OR);
        bool has_equality = false;
        Disjunction found = {.rest = disjunction->rest};
        ok = !hashes || add_branches(arena, join, all.parts[i], &found, &hashes, &has_equality);
        if (hashes && has_equality)
            *disjunction = found;
        else
            ok = ok && add_term(arena, &disjunction->rest, all.parts[i]);
    }
    return ok;
}

static const Expr *with_rest(Arena *arena, const Disjunction *disjunction, const Expr *const *terms, uint32_t count) {
    const Expr *own = expr_call(arena, OP_AND, terms, count);
    return disjunction->rest.count ? expr_binary(arena, OP_AND, conjuncts_join(arena, &disjunction->rest), own) : own;
}

const Node *disjunction_pairs(Planner *planner, const Node *join, const Disjunction *disjunction) {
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
    Arena *arena = planner->arena;
    const Branch *own = &disjunction->branches[branch];
    // Under coalesce(), its equalities do not become keys that no guard protects.
    const Expr *const guarded[] = {
        expr_binary(arena, OP_EQUAL, own->keys[LEFT], own->keys[RIGHT]),
        expr_binary(arena, OP_COALESCE, own->condition, expr_constant(arena, TYPE_BOOL, (Value){0}))};
    const Expr *condition = own->is_guarded ? with_rest(arena, disjunction, guarded, COUNT_OF(guarded))
                                            : with_rest(arena, disjunction, &own->condition, 1);
    return condition ? plan_join(planner, kind, rows, other, condition) : NULL;
}
