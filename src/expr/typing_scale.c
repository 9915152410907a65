// What a scale asks of an operator is spelt out here in other operators, so that nothing later needs to know of it.
// Their constant operands hold all that they need: a rewrite may put a column without the scale in their place.
#include "expr/typing.h"

const Expr *typing_like_last(ResolvedCall *call) {
    return build_call(call, call->operands[call->count - 1]->type);
}

// A word has no number, and so would compare as NULL. The equality stays a term of its own, which a join can hash.
const Expr *build_numeral_equality(Arena *arena, Operator op, const Expr *numerals, const Expr *number) {
    const TypeKind kind = number->type.kind;
    const Expr *value = expr_binary(arena, OP_NUMERAL, numerals, expr_constant(arena, kind, (Value){0}));
    const Expr *is_number = expr_binary(arena, OP_CONVERTS, numerals, value);
    const Expr *equal = op == OP_NOT_DISTINCT
                            ? expr_binary(arena, OP_AND, expr_binary(arena, op, value, number), is_number)
                            : expr_binary(arena, OP_AND, expr_binary(arena, OP_EQUAL, value, number),
                                          expr_binary(arena, OP_OR, is_number, expr_unary(arena, OP_IS_NULL, number)));
    return op == OP_NOT_EQUAL ? expr_unary(arena, OP_NOT, equal) : equal;
}

static const Expr *order_constant(Arena *arena, const Scale *order) {
    return expr_typed_constant(arena, (Type){.kind = TYPE_STRING, .scale = order},
                               (Value){.string = bytes_of(order->text)});
}

const Expr *build_label_place(Arena *arena, const Expr *label, const Scale *order) {
    if (!label || order->label_count)
        return expr_binary(arena, OP_LABEL_PLACE, label, order_constant(arena, order));
    const char *text = expr_text(arena, label);
    if (text && order->kind == SCALE_NUMERALS)
        record_failure(arena->ctx, STATUS_USAGE,
                       "%s holds numerals of several widths that keep their spelling, as 9, 100 and 07 do; order them "
                       "as numbers with --type COLUMN=int64 or a CAST, or as text with --type COLUMN=string",
                       text);
    else if (text && order->kind == SCALE_AMOUNTS)
        record_failure(
            arena->ctx, STATUS_USAGE,
            "%s holds amounts such as $5 or 12%%; order them as numbers with CAST(trim(x, '$%%') AS DOUBLE), "
            "or as text with --type COLUMN=string",
            text);
    else if (text)
        record_failure(arena->ctx, STATUS_USAGE,
                       "the order of the categories of %s is not known, since its sources list them differently or "
                       "there are too many; to order them as text, use CAST(x AS VARCHAR) or --type COLUMN=string",
                       text);
    return NULL;
}

const Expr *build_label_at(Arena *arena, const Expr *place, const Scale *order) {
    return expr_binary(arena, OP_LABEL_AT, place, order_constant(arena, order));
}

const Expr *expr_sort_value(Arena *arena, const Expr *expr) {
    if (type_is_list(expr->type)) {
        const char *text = expr_text(arena, expr);
        if (text)
            record_failure(arena->ctx, STATUS_USAGE, "%s is a list, and lists have no order; " LIST_REMEDY, text);
        return NULL;
    }
    return scale_has_own_order(expr->type.scale) ? build_label_place(arena, expr, expr->type.scale) : expr;
}

const Expr *expr_of_sort_value(Arena *arena, const Expr *sorted, Type type) {
    return scale_is(type.scale, SCALE_LABELS) ? build_label_at(arena, sorted, type.scale) : sorted;
}

const char *count_remedy(Arena *arena, const Scale *scale) {
    return arena_printf(arena, "numbers that count \"%s\" are no times; compare them and compute with them as numbers",
                        scale->count);
}
