// Checks a call against its operator's row, and chooses the overload.
#include "expr/typing.h"

#include <assert.h>

static const char *advice_for(Arena *arena, Type type) {
    if (type_is_list(type))
        return LIST_REMEDY;
    if (type.length)
        return "take one item of it, such as [0]";
    if (scale_is(type.scale, SCALE_COUNT))
        return count_remedy(arena, type.scale);
    return type_is_time(type) ? "epoch() gives a time's seconds and strftime() its text, and --type COLUMN=int64 or "
                                "--type COLUMN=string reads it as it is stored"
                              : "use CAST to convert it";
}

const Expr *refuse_operand(const ResolvedCall *call, const Expr *operand, const char *wanted) {
    const char *text = expr_text(call->arena, operand);
    const bool lacks_array = type_is(operand->type, CLASSES_SCALAR) &&
                             call->overload->parameters[0]->takes == (CLASS_NULL | CLASS_ARRAY | CLASS_LIST);
    const char *advice = lacks_array ? "[x, y, z] makes one" : advice_for(call->arena, operand->type);
    if (text && advice)
        record_failure(call->arena->ctx, STATUS_USAGE, "%s needs %s, but %s is %s; %s", operator_label(call->op),
                       wanted, text, type_name(operand->type).text, advice);
    return NULL;
}

const Expr *build_operand(const ResolvedCall *call, const Expr *operand, const Parameter *parameter) {
    if (!(parameter->takes & CLASS_TEXT) && !(operand = build_time_literal(call->arena, operand, parameter->takes)))
        return NULL;
    // A padded month, such as 06. A CAST straight to an integer would round a fraction.
    if (parameter == &INDEX && is_numerals(operand->type))
        return build_implicit(call->arena,
                              build_implicit(call->arena, operand, scalar_type(TYPE_FLOAT64), CONVERT_CAST),
                              scalar_type(TYPE_INT64), CONVERT_EXACT);
    if (!type_is(operand->type, parameter->takes))
        return refuse_operand(call, operand, parameter->wanted);
    return parameter->becomes == TYPE_NULL
               ? operand
               : build_implicit(call->arena, operand, scalar_type(parameter->becomes), parameter->mode);
}

static bool check_count(Context *ctx, Operator op, uint32_t count) {
    const OperatorInfo *info = operator_info(op);
    if (count >= info->fewest && count <= info->most)
        return true;
    const char *label = info->names[0] ? info->names[0] : info->symbol;
    if (info->most == info->fewest + 1)
        return fail(ctx, STATUS_USAGE, "%s takes %u or %u arguments, not %u", label, info->fewest, info->most, count);
    return fail(ctx, STATUS_USAGE, "%s takes %s%u argument%s, not %u", label,
                info->most > info->fewest ? "at least " : "", info->fewest, info->fewest == 1 ? "" : "s", count);
}

static const Parameter *parameter_at(const Overload *overload, uint32_t position) {
    size_t at = min_u64(position, MOST_PARAMETERS - 1);
    while (!overload->parameters[at])
        at--;
    return overload->parameters[at];
}

static bool overload_takes(const Overload *overload, const Expr *const *operands, uint32_t count) {
    bool has_needed = !overload->needs;
    for (uint32_t i = 0; i < count; i++) {
        if (!type_is(operands[i]->type, parameter_at(overload, i)->takes))
            return false;
        has_needed |= type_is(operands[i]->type, overload->needs);
    }
    return has_needed;
}

// The last one when none fits, so that its parameters say what is wrong.
static const Overload *choose_overload(Operator op, const Expr *const *operands, uint32_t count) {
    const Overload *overload = operator_info(op)->overloads;
    while (overload[1].parameters[0] && !overload_takes(overload, operands, count))
        overload++;
    assert(overload[1].parameters[0] || !overload->needs);
    return overload;
}

const Expr *expr_call(Arena *arena, Operator op, const Expr *const *operands, uint32_t count) {
    bool has_array = false;
    bool has_time = false;
    for (uint32_t i = 0; i < count; i++) {
        if (!operands[i])
            return NULL;
        has_array |= operands[i]->type.length > 0;
        has_time |= type_is_time(operands[i]->type);
    }
    if (!check_count(arena->ctx, op, count))
        return NULL;
    if (has_array && !has_time && operator_info(op)->by_item)
        return build_by_item(arena, op, operands, count);
    const Overload *overload = choose_overload(op, operands, count);
    ResolvedCall call = {arena, op, overload, ARENA_NEW(arena, const Expr *, count), count};
    if (!call.operands)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        call.operands[i] = build_operand(&call, operands[i], parameter_at(overload, i));
        if (!call.operands[i])
            return NULL;
    }
    const Expr *typed = overload->typing ? overload->typing(&call) : build_call(&call, scalar_type(overload->result));
    return build_exact(arena, typed, op, operands, count);
}

const Expr *expr_unary(Arena *arena, Operator op, const Expr *operand) {
    return expr_call(arena, op, &operand, 1);
}

const Expr *expr_binary(Arena *arena, Operator op, const Expr *left, const Expr *right) {
    return expr_call(arena, op, (const Expr *[]){left, right}, 2);
}
