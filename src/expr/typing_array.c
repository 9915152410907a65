// The typing of arrays and their functions.
#include "expr/typing.h"

const Expr *typing_array(ResolvedCall *call) {
    Context *ctx = call->arena->ctx;
    if (call->count > EXPR_MAX_ITEMS) {
        record_failure(ctx, STATUS_USAGE, "an array of %u items is past the limit of %d", call->count, EXPR_MAX_ITEMS);
        return NULL;
    }
    Type type;
    if (!build_united(call->arena, call->op, call->operands, call->count, &type))
        return NULL;
    if (type.length || type.kind == TYPE_STRING) {
        record_failure(ctx, STATUS_USAGE, "an array holds numbers, bools or times, and not %s",
                       type.length ? "other arrays" : "strings");
        return NULL;
    }
    type.length = type.kind == TYPE_NULL ? 0 : call->count;
    type.scale = NULL;
    return build_call(call, type);
}

const Expr *typing_item(ResolvedCall *call) {
    Context *ctx = call->arena->ctx;
    const Expr *array = call->operands[0];
    if (array->type.kind == TYPE_NULL)
        return array;
    const Expr *index = call->operands[1] = build_operand(call, call->operands[1], &INDEX);
    if (!index)
        return NULL;
    const uint32_t length = array->type.length;
    if (length && (!expr_is_value(index) || (index->value.integer >= 0 && index->value.integer < length)))
        return build_call(call, type_of_item(array->type));
    const char *text = expr_text(call->arena, array);
    if (text && length)
        record_failure(ctx, STATUS_USAGE, "%s[%lld] is out of range: the items of %s are numbered 0 to %u", text,
                       (long long)index->value.integer, text, length - 1);
    else if (text)
        record_failure(ctx, STATUS_USAGE, "%s is %s and not an array, so it has no items", text,
                       type_name(array->type).text);
    return NULL;
}

const Expr *typing_array_length(ResolvedCall *call) {
    const Expr *array = call->operands[0];
    return build_null_where(call->arena, expr_unary(call->arena, OP_IS_NULL, array),
                            expr_constant(call->arena, TYPE_INT64, (Value){.integer = array->type.length}));
}
