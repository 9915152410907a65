// Calls of aggregates.
#include "front/bind/bind_state.h"
#include "types/scale.h"

bool syntax_is_aggregate(const Syntax *syntax) {
    AggregateFunction function = AGGREGATE_COUNT;
    return syntax->kind == SYNTAX_FUNCTION && !syntax->over && aggregate_find(syntax->name, &function);
}

static bool is_extreme(AggregateFunction function) {
    return function == AGGREGATE_MIN || function == AGGREGATE_MAX;
}

// Whether it gives one of its first argument's values, and chooses by their order.
static bool picks_by_order(AggregateFunction function, Type type) {
    // For mode() the order only settles ties, so it does without one that is not known.
    if (function == AGGREGATE_MODE)
        return scale_is(type.scale, SCALE_LABELS) && type.scale->label_count;
    return is_extreme(function) || (function == AGGREGATE_ANY_VALUE && !type_is_list(type)) ||
           function == AGGREGATE_QUANTILE_DISC;
}

static const char *other_form(const Syntax *syntax, AggregateFunction function) {
    if (syntax->operand_count > 1 && is_extreme(function))
        return "; least() and greatest() take several";
    return syntax->operand_count > 1 && syntax->distinct ? "; count the rows of a SELECT DISTINCT a, b" : "";
}

static bool check_form(Context *ctx, const Syntax *syntax, AggregateFunction function) {
    const bool takes_pair = aggregate_info(function)->takes_pair;
    if (syntax->within_group)
        return fail(ctx, STATUS_USAGE, "%s() takes no WITHIN GROUP", syntax->name);
    if (syntax->operand_count != 1U + takes_pair)
        return fail(ctx, STATUS_USAGE, "%s() takes %s%s", syntax->name,
                    takes_pair ? "two expressions" : "one expression", other_form(syntax, function));
    // No other aggregate here can tell the order of its rows.
    if (syntax->order_count &&
        (function == AGGREGATE_ANY_VALUE || function == AGGREGATE_ARG_MIN || function == AGGREGATE_ARG_MAX))
        return fail(ctx, STATUS_USAGE, "%s() takes no ORDER BY; write arg_min(x, key), or DISTINCT ON for several keys",
                    syntax->name);
    if (syntax->ignores_nulls || (syntax->distinct && takes_pair))
        return fail(ctx, STATUS_USAGE, "%s() takes no %s", syntax->name,
                    syntax->ignores_nulls ? "IGNORE NULLS, since it skips them anyway" : "DISTINCT");
    return true;
}

const Expr *bind_aggregated(const Binder *arguments, const Syntax *syntax) {
    const Expr *value = bind_expression(arguments, syntax);
    return value && value->type.kind == TYPE_NULL ? expr_null(arguments->arena, scalar_type(TYPE_INT32)) : value;
}

static bool bind_ordinary(const Binder *arguments, const Syntax *syntax, AggregateCall *call) {
    Arena *arena = arguments->arena;
    const Expr **values = ARENA_NEW(arena, const Expr *, syntax->operand_count);
    if (!values || !check_form(arena->ctx, syntax, call->function))
        return false;
    call->arguments = values;
    call->argument_count = syntax->operand_count;
    for (uint32_t i = 0; i < syntax->operand_count; i++) {
        values[i] = bind_aggregated(arguments, syntax->operands[i]);
        if (!values[i])
            return false;
    }
    for (uint32_t i = 0; i < syntax->order_count; i++)
        if (syntax->order[i].expression && !bind_expression(arguments, syntax->order[i].expression))
            return false;
    return true;
}

bool bind_aggregate_call(const Binder *arguments, const Syntax *syntax, BoundAggregate *bound) {
    Arena *arena = arguments->arena;
    const Type count = scalar_type(TYPE_INT64);
    AggregateCall *call = &bound->call;
    *bound = (BoundAggregate){{.function = AGGREGATE_COUNT_ROWS}, count, count};
    AggregateFunction function = AGGREGATE_COUNT;
    (void)aggregate_find(syntax->name, &function);
    if (function == AGGREGATE_COUNT && syntax->operand_count == 0 && !syntax->distinct)
        return true;
    *call = (AggregateCall){.function = function, .distinct = syntax->distinct};
    if (!(aggregate_info(function)->is_holistic ? bind_holistic : bind_ordinary)(arguments, syntax, call) ||
        !aggregate_call_type(arena, call, &bound->value_type))
        return false;
    if (bound->value_type.length && bound->value_type.kind == TYPE_STRING)
        return fail(arena->ctx, STATUS_USAGE, "%s() cannot give an array of strings; call it once for each fraction",
                    syntax->name);
    const Expr **values = arena_copy(arena, call->arguments, call->argument_count * sizeof(const Expr *));
    if (!values)
        return false;
    call->arguments = values;
    if (picks_by_order(call->function, bound->value_type))
        values[0] = expr_sort_value(arena, values[0]);
    if (function == AGGREGATE_ARG_MIN || function == AGGREGATE_ARG_MAX)
        values[1] = expr_sort_value(arena, values[1]);
    return !failed(arena->ctx) && aggregate_call_type(arena, call, &bound->type);
}

const Expr *aggregate_value(Arena *arena, const BoundAggregate *bound, const Expr *result) {
    return picks_by_order(bound->call.function, bound->value_type)
               ? expr_of_sort_value(arena, result, bound->value_type)
               : result;
}

static uint128 options_fingerprint(const AggregateOptions *options) {
    uint128 key = fingerprint_add(fingerprint_add(options->fraction_count, options->gives_array), options->order_count);
    for (uint32_t i = 0; i < options->fraction_count; i++)
        key = fingerprint_add(key, load_little_endian((const char *)&options->fractions[i]));
    for (uint32_t i = 0; i < options->order_count; i++)
        key = fingerprint_add(key, 2U * options->order[i].descending + options->order[i].nulls_first);
    for (size_t i = 0; i < options->separator.size; i++)
        key = fingerprint_add(key, (uint8_t)options->separator.data[i]);
    return key;
}

uint128 aggregate_call_fingerprint(const AggregateCall *call) {
    uint128 key = fingerprint_add(fingerprint_add(call->function, call->distinct),
                                  call->options ? options_fingerprint(call->options) : 0);
    for (uint32_t i = 0; i < call->argument_count; i++)
        key = fingerprint_add(key, expr_fingerprint(call->arguments[i]));
    return key;
}

static const Expr *placeholder_for(const Binder *binder, const Syntax *syntax, const AggregateCall *call, Type type) {
    Block *block = binder->clause->block;
    const Pending pending = {.offset = syntax->offset, .call = *call, .reads.aggregates = true};
    const uint128 key = aggregate_call_fingerprint(call);
    const Pending *kept = memo_find(&block->calls, key);
    if (kept)
        return kept->placeholder;
    kept = pending_add(block->place.binding, pending, type, syntax->name);
    block->aggregates = arena_grow(binder->arena, block->aggregates, block->aggregate_count, sizeof(const Pending *));
    if (!kept || !block->aggregates || !memo_add(&block->calls, key, kept))
        return NULL;
    if (block->aggregate_count == LIMIT_COLUMNS) {
        record_failure(binder->arena->ctx, STATUS_USAGE, "a SELECT is past the limit of %d aggregates", LIMIT_COLUMNS);
        return NULL;
    }
    block->aggregates[block->aggregate_count++] = kept;
    block->grouped = true;
    return kept->placeholder;
}

const Expr *bind_aggregate(const Binder *binder, const Syntax *syntax) {
    // As in the standard, an aggregate of outer columns alone belongs to the query that has them.
    const Clause *clause = binder->clause;
    const OuterScope *owner = syntax_owner(binder, syntax);
    if (owner)
        return outer_reference(clause->block->place.binding->planner, owner->bindings,
                               bind_aggregate(owner->binder, syntax));
    if (!clause->aggregates) {
        record_failure(binder->arena->ctx, STATUS_USAGE, "the aggregate %s() cannot be used in %s%s", syntax->name,
                       clause->name, strcmp(clause->name, "WHERE") == 0 ? "; use HAVING, or a subquery" : "");
        return NULL;
    }
    const Clause inside = {.block = clause->block, .name = "another aggregate", .subqueries = true};
    const Binder arguments = clause_binder(&inside);
    BoundAggregate bound;
    return bind_aggregate_call(&arguments, syntax, &bound)
               ? aggregate_value(binder->arena, &bound, placeholder_for(binder, syntax, &bound.call, bound.type))
               : NULL;
}
