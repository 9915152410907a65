// Calls of holistic aggregates, whose constants and orders become their options.
#include "front/bind/bind_state.h"

static bool check_form(Context *ctx, const Syntax *syntax, AggregateFunction function) {
    const char *name = syntax->name;
    const uint32_t count = syntax->operand_count;
    if (syntax->ignores_nulls)
        return fail(ctx, STATUS_USAGE, "%s() takes no IGNORE NULLS, since it skips them anyway", name);
    for (uint32_t i = 0; i < syntax->order_count; i++)
        if (!syntax->order[i].expression)
            return fail(ctx, STATUS_USAGE, "%s() takes no ORDER BY ALL", name);
    if (function == AGGREGATE_STRING_AGG)
        return (count > syntax->within_group && count <= 2U + syntax->within_group) ||
               fail(ctx, STATUS_USAGE, "%s() takes an expression, and perhaps a separator", name);
    if (syntax->order_count && !syntax->within_group)
        return fail(ctx, STATUS_USAGE, "%s() takes an ORDER BY only in WITHIN GROUP (ORDER BY x)", name);
    if (function == AGGREGATE_MEDIAN || function == AGGREGATE_MODE)
        return count == 1 || fail(ctx, STATUS_USAGE, "%s() takes one expression", name);
    return count == 2 || fail(ctx, STATUS_USAGE, "%s() takes %sa fraction, such as 0.9", name,
                              syntax->within_group ? "" : "an expression and ");
}

static bool read_fraction(Arena *arena, const char *name, const Expr *given, double *fraction) {
    const bool is_number = expr_is_value(given) && type_is(given->type, CLASS_INTEGER | CLASS_FLOAT);
    *fraction = !is_number ? -1 : kind_is_float(given->type.kind) ? given->value.real : (double)given->value.integer;
    if (*fraction >= 0 && *fraction <= 1)
        return true;
    const char *text = expr_text(arena, given);
    return text && fail(arena->ctx, STATUS_USAGE, "the fraction of %s() must be a %snumber between 0 and 1, not %s",
                        name, given->kind == EXPR_CONSTANT ? "" : "constant ", text);
}

static bool bind_fractions(const Binder *arguments, const Syntax *syntax, AggregateOptions *options) {
    const Expr *given = bind_expression(arguments, syntax->operands[1]);
    if (!given)
        return false;
    options->gives_array = given->kind == EXPR_CALL && given->op == OP_ARRAY;
    options->fraction_count = options->gives_array ? given->operand_count : 1;
    double *fractions = ARENA_NEW(arguments->arena, double, options->fraction_count);
    options->fractions = fractions;
    for (uint32_t i = 0; fractions && i < options->fraction_count; i++)
        if (!read_fraction(arguments->arena, syntax->name, options->gives_array ? given->operands[i] : given,
                           &fractions[i]))
            return false;
    return fractions != NULL;
}

static bool bind_by_order(const Binder *arguments, const Syntax *syntax, AggregateCall *call,
                          AggregateOptions *options) {
    static const SortKey descending = {.descending = true};
    static const double half = 0.5;
    const Expr *value =
        holistic_argument(arguments->arena, call->function, bind_aggregated(arguments, syntax->operands[0]));
    call->arguments = value ? arena_copy(arguments->arena, &value, sizeof(const Expr *)) : NULL;
    call->argument_count = 1;
    if (!call->arguments)
        return false;
    if (syntax->order_count && syntax->order->descending)
        *options = (AggregateOptions){.order = &descending, .order_count = 1};
    // A label may be ordered by a number, which must not be interpolated.
    if (call->function == AGGREGATE_MEDIAN && type_is(value->type, CLASS_TEXT)) {
        call->function = AGGREGATE_QUANTILE_DISC;
        options->fractions = &half;
        options->fraction_count = 1;
    }
    return syntax->operand_count == 1 || bind_fractions(arguments, syntax, options);
}

// A NULL separator makes the text NULL.
static bool bind_separator(const Binder *arguments, const Syntax *syntax, const Expr **text, Bytes *separator) {
    Arena *arena = arguments->arena;
    *separator = bytes_of(",");
    if (syntax->operand_count < 2U + syntax->within_group)
        return true;
    const Expr *given = bind_expression(arguments, syntax->operands[syntax->operand_count - 1]);
    if (!given)
        return false;
    if (given->kind != EXPR_CONSTANT || !type_is(given->type, CLASS_TEXT | CLASS_NULL))
        return fail(arena->ctx, STATUS_USAGE, "the separator of %s() must be a constant string", syntax->name);
    if (given->is_null)
        *text = expr_null(arena, scalar_type(TYPE_STRING));
    else
        *separator = given->value.string;
    return true;
}

// The arguments are as in reduce/holistic/string_agg.h. FILTER has wrapped the first operand, which after WITHIN GROUP
// is the key.
static bool bind_string_agg(const Binder *arguments, const Syntax *syntax, AggregateCall *call,
                            AggregateOptions *options) {
    Arena *arena = arguments->arena;
    const Syntax *first = syntax->operands[0];
    const Expr *plain = bind_aggregated(arguments, syntax->within_group ? syntax->operands[1]
                                                   : syntax->filtered   ? first->operands[1]
                                                                        : first);
    const Expr *value =
        syntax->filtered ? expr_binary(arena, OP_CASE, bind_expression(arguments, first->operands[0]), plain) : plain;
    const Expr **values = ARENA_NEW(arena, const Expr *, (size_t)syntax->order_count + 2);
    SortKey *order = ARENA_NEW(arena, SortKey, syntax->order_count);
    if (!value || !values || !order)
        return false;
    const bool is_text = value->type.length || value->type.kind == TYPE_STRING; // an array is refused later
    values[0] = is_text ? value : expr_convert(arena, value, scalar_type(TYPE_STRING), CONVERT_CAST);
    for (uint32_t i = 0; i < syntax->order_count; i++) {
        const OrderItem *item = &syntax->order[i];
        const Expr *key = bind_aggregated(arguments, item->expression);
        if (key && call->distinct && !expr_equal(key, plain))
            return fail(arena->ctx, STATUS_USAGE, "with DISTINCT, %s() can only be ordered by its value", syntax->name);
        values[i + 1] = key ? expr_sort_value(arena, key) : NULL;
        order[i] = (SortKey){i + 1, item->descending, item->nulls_first};
    }
    call->arguments = values;
    call->argument_count = 1 + syntax->order_count;
    if (!is_text)
        values[call->argument_count++] = plain;
    *options = (AggregateOptions){.order = order, .order_count = syntax->order_count};
    return !failed(arena->ctx) && bind_separator(arguments, syntax, &values[0], &options->separator) && values[0];
}

bool bind_holistic(const Binder *arguments, const Syntax *syntax, AggregateCall *call) {
    AggregateOptions *options = ARENA_NEW(arguments->arena, AggregateOptions, 1);
    call->options = options;
    return options && check_form(arguments->arena->ctx, syntax, call->function) &&
           (call->function == AGGREGATE_STRING_AGG ? bind_string_agg : bind_by_order)(arguments, syntax, call, options);
}
