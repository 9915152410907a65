// The typing of comparisons and IN. Only constants are converted, so a column is compared in its own type, unless it
// has a scale that says otherwise.
#include "expr/typing.h"

static bool is_equality(Operator op) {
    return op == OP_EQUAL || op == OP_NOT_EQUAL || op == OP_NOT_DISTINCT;
}

static bool is_numeral_for(Type text, Type number) {
    return is_numerals(text) && type_is(number, CLASS_INTEGER | CLASS_FLOAT);
}

bool types_compare(Type a, Type b) {
    Type united;
    return type_unite(a, b, &united) || is_numeral_for(a, b) || is_numeral_for(b, a);
}

const char *types_remedy(Arena *arena, Type a, Type b) {
    if (type_is_list(a) && type_is_list(b))
        return "no type holds the items of both; CAST one, as to DOUBLE[]";
    if (type_is_list(a) || type_is_list(b))
        return "a list mixes only with lists; " LIST_REMEDY;
    if (a.length && b.length && a.length != b.length)
        return "the arrays have unequal lengths";
    if (a.length != b.length)
        return "an array mixes only with arrays of its length; take one item, such as [0]";
    if (!scales_mix(a.scale, b.scale))
        return arena_printf(
            arena, "one counts %s, and the other %s; bring them to one count, after a CAST of each to a number",
            a.scale->count, b.scale->count);
    if (scale_is(a.scale, SCALE_COUNT) || scale_is(b.scale, SCALE_COUNT))
        return count_remedy(arena, scale_is(a.scale, SCALE_COUNT) ? a.scale : b.scale);
    if (a.meaning == MEANING_INTERVAL && b.meaning == MEANING_INTERVAL)
        return "months have no length in days or seconds; add each interval to a date, and use those";
    if (type_is_time(a) && type_is_time(b))
        return "an interval is a length of time, and no point in it";
    if ((type_is_time(a) || type_is_time(b)) && a.kind != TYPE_STRING && b.kind != TYPE_STRING)
        return "a time does not mix with a number; write one such as '2020-03-04' or INTERVAL 5 DAY, or read it as it "
               "is stored with --type COLUMN=int64";
    if (type_is_time(a) || type_is_time(b))
        return "a time and a string need a cast, such as CAST(x AS TIMESTAMP), or --type COLUMN=string";
    return "a string and a number need a cast, such as CAST(x AS DOUBLE) or CAST(x AS VARCHAR), or in a text file "
           "--type COLUMN=string";
}

static bool check_comparable(Arena *arena, Operator op, const Expr *left, const Expr *right) {
    const Type a = left->type;
    const Type b = right->type;
    const bool orders_arrays = (a.length || b.length) && (!a.length || !b.length || !is_equality(op));
    const bool orders_lists = (type_is_list(a) || type_is_list(b)) && !is_equality(op);
    if (a.kind == TYPE_NULL || b.kind == TYPE_NULL || (!orders_arrays && !orders_lists && types_compare(a, b)))
        return true;
    const char *remedy = orders_lists ? "lists compare only by = and <>; " LIST_REMEDY
                         : orders_arrays
                             ? "arrays compare only by = and <> with arrays of their length; take one item, such as [0]"
                             : types_remedy(arena, a, b);
    const char *left_text = expr_text(arena, left);
    const char *right_text = expr_text(arena, right);
    return remedy && left_text && right_text &&
           fail(arena->ctx, STATUS_USAGE, "cannot compare %s (%s) with %s (%s): %s", left_text, type_name(a).text,
                right_text, type_name(b).text, remedy);
}

// A word among the numerals is then an error, since it is neither above nor below a number.
static const Expr *numerals_to_order(Arena *arena, const Expr *operand, Type other) {
    return is_numeral_for(operand->type, other)
               ? build_implicit(arena, operand, scalar_type(TYPE_FLOAT64), CONVERT_CAST)
               : operand;
}

bool expr_make_comparable(Arena *arena, Operator op, const Expr **left, const Expr **right) {
    if (!(*left = build_list_beside(arena, *left, (*right)->type)) ||
        !(*right = build_list_beside(arena, *right, (*left)->type)))
        return false;
    const Type a = (*left)->type;
    const Type b = (*right)->type;
    *left = build_time_literal(arena, *left, times_like(b));
    *right = build_time_literal(arena, *right, times_like(a));
    if (!*left || !*right || !check_comparable(arena, op, *left, *right))
        return false;
    if (is_equality(op))
        return true;
    const Scale *scale = scales_united(a.scale, b.scale);
    const bool has_labels = scale_has_own_order(scale) && !is_numeral_for(a, b) && !is_numeral_for(b, a);
    *left = has_labels ? build_label_place(arena, *left, scale) : numerals_to_order(arena, *left, b);
    *right = has_labels ? build_label_place(arena, *right, scale) : numerals_to_order(arena, *right, a);
    return *left && *right;
}

// Whether a constant should take the type of `other`. Of two literals neither is rounded.
static bool leads(const Expr *other) {
    return !other->is_null && !is_literal(other);
}

const Expr *typing_comparison(ResolvedCall *call) {
    Arena *arena = call->arena;
    const Operator op = call->op;
    if (!expr_make_comparable(arena, op, &call->operands[0], &call->operands[1]))
        return NULL;
    const Expr *left = call->operands[0];
    const Expr *right = call->operands[1];
    if (op == OP_NOT_DISTINCT && (left->is_null || right->is_null))
        return expr_unary(arena, OP_IS_NULL, left->is_null ? right : left);
    if (is_numeral_for(left->type, right->type))
        return build_numeral_equality(arena, op, left, right);
    if (is_numeral_for(right->type, left->type))
        return build_numeral_equality(arena, op, right, left);
    if (leads(left) && (expr_is_value(right) || expr_is_constant_array(right)))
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
        const Expr *compared = subject;
        if (!expr_make_comparable(arena, OP_EQUAL, &compared, &item))
            return NULL;
        if (!expr_is_value(item) || subject->kind == EXPR_CONSTANT || is_numeral_for(subject->type, item->type) ||
            type_is_list(subject->type)) {
            terms[term_count++] = expr_binary(arena, OP_EQUAL, subject, item);
            continue;
        }
        item = build_adapted(arena, item, subject->type);
        if (!item)
            return NULL;
        if (type_equal(item->type, subject->type)) // else no value of the subject equals it
            operands[listed++] = item;
    }
    const bool has_list = listed > 1 || term_count < count;
    call->count = listed;
    terms[0] = has_list ? build_call(call, scalar_type(call->overload->result))
                        : expr_constant(arena, TYPE_BOOL, (Value){.integer = 0});
    return expr_call(arena, OP_OR, terms, term_count);
}
