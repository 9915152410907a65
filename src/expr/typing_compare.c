// The typing of comparisons and IN. Only constants are converted, so a column is compared in its own type.
#include "expr/typing.h"

static bool check_comparable(Arena *arena, Operator op, const Expr *left, const Expr *right) {
    const Type a = left->type;
    const Type b = right->type;
    const char *remedy = NULL;
    if (a.kind == TYPE_NULL || b.kind == TYPE_NULL)
        return true;
    if (a.length != b.length || (a.length && op != OP_EQUAL && op != OP_NOT_EQUAL && op != OP_NOT_DISTINCT))
        remedy = "arrays compare only by = and <> with arrays of their length; take one item, such as [0]";
    else if (!type_same_meaning(a, b))
        remedy = "their values mean different things";
    else if ((a.kind == TYPE_STRING) != (b.kind == TYPE_STRING))
        remedy = "a string and a number need a cast, such as CAST(x AS DOUBLE) or CAST(x AS VARCHAR)";
    else
        return true;
    const char *left_text = expr_text(arena, left);
    const char *right_text = expr_text(arena, right);
    return left_text && right_text &&
           fail(arena->ctx, STATUS_USAGE, "cannot compare %s (%s) with %s (%s): %s", left_text, type_name(a).text,
                right_text, type_name(b).text, remedy);
}

// Whether a constant should take the type of `other`. Of two literals neither is rounded.
static bool leads(const Expr *other) {
    return other->kind != EXPR_CONSTANT || other->is_cast;
}

const Expr *typing_comparison(ResolvedCall *call) {
    Arena *arena = call->arena;
    const Operator op = call->op;
    const Expr *left = call->operands[0];
    const Expr *right = call->operands[1];
    if (!check_comparable(arena, op, left, right))
        return NULL;
    if (op == OP_NOT_DISTINCT && (left->is_null || right->is_null))
        return expr_unary(arena, OP_IS_NULL, left->is_null ? right : left);
    if (leads(left) && expr_is_value(right))
        call->operands[1] = build_adapted(arena, right, left->type);
    else if (leads(right))
        call->operands[0] = build_adapted(arena, left, right->type);
    return build_call(call, scalar_type(call->overload->result));
}

const Expr *typing_between(ResolvedCall *call) {
    Arena *arena = call->arena;
    const Expr *const *operands = call->operands;
    return expr_binary(arena, OP_AND, expr_binary(arena, OP_GREATER_EQUAL, operands[0], operands[1]),
                       expr_binary(arena, OP_LESS_EQUAL, operands[0], operands[2]));
}

// The constants of the subject's type stay as one list. Any other item becomes an equality beside it.
const Expr *typing_in(ResolvedCall *call) {
    Arena *arena = call->arena;
    const Expr **operands = call->operands;
    const uint32_t count = call->count;
    const Expr *subject = operands[0];
    const Expr **terms = ARENA_NEW(arena, const Expr *, count);
    if (!terms)
        return NULL;
    uint32_t listed = 1;
    uint32_t term_count = 1;
    for (uint32_t i = 1; i < count; i++) {
        const Expr *item = operands[i];
        if (!check_comparable(arena, OP_EQUAL, subject, item))
            return NULL;
        if (!expr_is_value(item) || subject->kind == EXPR_CONSTANT) {
            terms[term_count++] = expr_binary(arena, OP_EQUAL, subject, item);
            continue;
        }
        item = build_adapted(arena, item, subject->type);
        if (!item)
            return NULL;
        if (item->type.kind == subject->type.kind) // else no value of the subject equals it
            operands[listed++] = item;
    }
    const bool has_list = listed > 1 || term_count < count;
    call->count = listed;
    terms[0] = has_list ? build_call(call, scalar_type(call->overload->result))
                        : expr_constant(arena, TYPE_BOOL, (Value){.integer = 0});
    return expr_call(arena, OP_OR, terms, term_count);
}
