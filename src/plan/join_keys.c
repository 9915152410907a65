#include "plan/join_keys.h"

#include "plan/conjuncts.h"

static bool is_of_side(Context *ctx, const Expr *expr, const Node *join, Side side) {
    return expr->kind != EXPR_CONSTANT && expr_reads_only(ctx, expr, &join->inputs[side]->schema);
}

// Adds a pair of keys if `condition` equates something of one side with something of the other.
static bool take_as_keys(Arena *arena, const Node *join, const Expr *condition, JoinKeys *keys) {
    if (condition->kind != EXPR_CALL || (condition->op != OP_EQUAL && condition->op != OP_NOT_DISTINCT))
        return false;
    const bool swapped = !is_of_side(arena->ctx, condition->operands[0], join, LEFT);
    const Expr *pair[2] = {condition->operands[swapped], condition->operands[!swapped]};
    Type type;
    if (!is_of_side(arena->ctx, pair[LEFT], join, LEFT) || !is_of_side(arena->ctx, pair[RIGHT], join, RIGHT) ||
        !type_meet(pair[LEFT]->type, pair[RIGHT]->type, &type) || type.kind == TYPE_NULL)
        return false;
    const bool nulls_match = condition->op == OP_NOT_DISTINCT;
    if (nulls_match && (type.length || !type_holds(type, pair[LEFT]->type) || !type_holds(type, pair[RIGHT]->type)))
        return false;
    for (Side side = LEFT; side <= RIGHT; side++) {
        const Expr **added = &keys->exprs[side][keys->count];
        added[0] = expr_convert(arena, pair[side], type, CONVERT_OR_NULL);
        if (nulls_match) {
            const Value filler = type.kind == TYPE_STRING ? (Value){.string = {"", 0}} : (Value){0};
            added[1] = expr_unary(arena, OP_IS_NULL, pair[side]);
            added[0] =
                expr_convert(arena, expr_binary(arena, OP_COALESCE, added[0], expr_typed_constant(arena, type, filler)),
                             type, CONVERT_EXACT);
        }
    }
    keys->count += nulls_match ? 2 : 1;
    return true;
}

bool join_keys_find(Arena *arena, const Node *join, JoinKeys *keys) {
    Conjuncts all = {0};
    Conjuncts rest = {0};
    *keys = (JoinKeys){0};
    if (!conjuncts_add(arena, &all, join->join.condition))
        return false;
    for (Side side = LEFT; side <= RIGHT; side++)
        keys->exprs[side] = ARENA_NEW(arena, const Expr *, 2 * (size_t)all.count);
    for (uint32_t i = 0; !failed(arena->ctx) && i < all.count; i++)
        if (!take_as_keys(arena, join, all.parts[i], keys))
            conjuncts_add(arena, &rest, all.parts[i]);
    keys->residual = conjuncts_join(arena, &rest);
    return !failed(arena->ctx);
}
