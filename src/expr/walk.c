// Walks over expressions. Parts may be shared, so each walk has a memo or a budget.
#include "expr/memo.h"
#include "expr/typing.h"

// After this many parts the answer is "nullable", which is always safe.
enum { NULLABLE_BUDGET = 1 << 16 };

static bool nullable(const Expr *expr, const Schema *input, uint32_t *budget) {
    if (expr->kind == EXPR_CONSTANT)
        return expr->is_null;
    if (!*budget)
        return true;
    --*budget;
    if (expr->kind == EXPR_COLUMN) {
        const uint32_t position = schema_position(input, expr->column);
        return position == input->count || input->fields[position].nullable;
    }
    const NullRule rule = operator_of(expr)->nulls;
    if (rule == NULLS_NEVER || (expr->overload->makes_nulls && expr->overload->makes_nulls(expr)))
        return rule != NULLS_NEVER;
    // An array that coalesce takes may lack some of its items.
    const bool needs_all = rule == NULLS_ALL && !expr->type.length;
    const uint32_t count = call_operand_count(expr);
    for (uint32_t i = 0; i < count; i++) {
        const bool is_condition = rule == NULLS_CHOSEN && i % 2 == 0 && i + 1 < count;
        if (!is_condition && nullable(expr->operands[i], input, budget) != needs_all)
            return !needs_all;
    }
    return needs_all;
}

bool expr_nullable(const Expr *expr, const Schema *input) {
    uint32_t budget = NULLABLE_BUDGET;
    return nullable(expr, input, &budget);
}

typedef struct {
    Arena *arena;
    const Expr *(*replace)(void *state, const Expr *part);
    void *state;
    Memo done;
} Replacer;

// While the types are as they were, the typing rules are not applied again: a constant that takes the place of a column
// is no literal, and must not be rounded or change the type of the result.
static const Expr *rebuild(Arena *arena, const Expr *expr, const Expr *const *operands) {
    bool changed = false;
    bool retype = operator_of(expr)->reads_constants;
    for (uint32_t i = 0; i < expr->operand_count; i++) {
        changed |= operands[i] != expr->operands[i];
        retype |= !type_equal(operands[i]->type, expr->operands[i]->type);
        retype |= i >= call_operand_count(expr) && !expr_is_value(operands[i]);
    }
    if (!changed)
        return expr;
    if (!retype)
        return build_node(arena, *expr, operands, expr->operand_count);
    if (expr->kind == EXPR_CALL)
        return expr_call(arena, expr->op, operands, expr->operand_count);
    return (expr->is_implicit ? build_implicit : expr_convert)(arena, operands[0], expr->type, expr->mode);
}

static const Expr *replace_part(Replacer *replacer, const Expr *expr) {
    const Expr *result = memo_find(&replacer->done, (uintptr_t)expr);
    if (result)
        return result;
    result = replacer->replace(replacer->state, expr);
    if (failed(replacer->arena->ctx))
        return NULL;
    if (!result && !expr->operand_count)
        return expr;
    if (!result) {
        const Expr **operands = ARENA_NEW(replacer->arena, const Expr *, expr->operand_count);
        if (!operands)
            return NULL;
        for (uint32_t i = 0; i < expr->operand_count; i++) {
            operands[i] = replace_part(replacer, expr->operands[i]);
            if (!operands[i])
                return NULL;
        }
        result = rebuild(replacer->arena, expr, operands);
    }
    return result && memo_add(&replacer->done, (uintptr_t)expr, result) ? result : NULL;
}

const Expr *expr_replace(Arena *arena, const Expr *expr, const Expr *(*replace)(void *state, const Expr *part),
                         void *state) {
    Replacer replacer = {arena, replace, state, {.ctx = arena->ctx}};
    const Expr *result = expr ? replace_part(&replacer, expr) : NULL;
    memo_free(&replacer.done);
    return result;
}

static bool visit_part(Memo *seen, const Expr *expr, bool (*visit)(void *state, const Expr *column), void *state) {
    if (expr->kind == EXPR_COLUMN)
        return visit(state, expr);
    if (expr->kind == EXPR_CONSTANT || memo_find(seen, expr_fingerprint(expr)))
        return true;
    for (uint32_t i = 0; i < expr->operand_count; i++)
        if (!visit_part(seen, expr->operands[i], visit, state))
            return false;
    return memo_add(seen, expr_fingerprint(expr), expr);
}

bool expr_visit_columns(Context *ctx, const Expr *expr, bool (*visit)(void *state, const Expr *column), void *state) {
    Memo seen = {.ctx = ctx};
    const bool finished = visit_part(&seen, expr, visit, state);
    memo_free(&seen);
    return finished;
}
