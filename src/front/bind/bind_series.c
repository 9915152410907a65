// Rows from a row: unnest(), range() and generate_series(). In FROM they are the items of a SELECT without FROM.
#include "front/bind/bind_state.h"
#include "types/time_convert.h"

#include <strings.h>

static bool is_call_of(const Syntax *syntax, const char *name) {
    return syntax->kind == SYNTAX_FUNCTION && strcasecmp(syntax->name, name) == 0;
}

static bool is_range(const Syntax *syntax) {
    return is_call_of(syntax, "range") || is_call_of(syntax, "generate_series");
}

bool syntax_is_series(const Syntax *syntax) {
    return is_range(syntax) || is_call_of(syntax, "unnest");
}

static const Expr *whole(Arena *arena, int64_t value) {
    return expr_constant(arena, TYPE_INT64, (Value){.integer = value});
}

static const Expr *placeholder_for(const Binder *binder, const Syntax *syntax, const SeriesCall *call) {
    Block *block = binder->clause->block;
    Binding *binding = block->place.binding;
    Pending pending = {.offset = syntax->offset, .reads.columns = true};
    uint128 key = fingerprint_add((uintptr_t)&block->series, call->kind);
    for (uint32_t i = 0; i < SERIES_ARGUMENTS && i < series_argument_count(call->kind); i++) {
        if (!call->arguments[i])
            return NULL;
        key = fingerprint_add(key, expr_fingerprint(call->arguments[i]));
        reads_add(&pending.reads, expr_reads(binding, call->arguments[i]));
    }
    const Pending *kept = block->calls.ctx ? memo_find(&block->calls, key) : NULL;
    if (kept)
        return kept->placeholder;
    if (block->series_count == LIMIT_COLUMNS) {
        record_failure(binder->arena->ctx, STATUS_USAGE, "a SELECT is past the limit of %d series", LIMIT_COLUMNS);
        return NULL;
    }
    pending.series = arena_copy(binder->arena, call, sizeof *call);
    kept = pending.series ? pending_add(binding, pending, type_unnested(call->arguments[0]->type), "unnest") : NULL;
    return kept && pending_list_add(binder->arena, &block->series, &block->series_count, kept) &&
                   (!block->calls.ctx || memo_add(&block->calls, key, kept))
               ? kept->placeholder
               : NULL;
}

// The numbers from 0 up to `count`.
static const Expr *places_below(const Binder *binder, const Syntax *syntax, const Expr *count) {
    Arena *arena = binder->arena;
    return placeholder_for(binder, syntax, &(SeriesCall){SERIES_RANGE, {whole(arena, 0), count, whole(arena, 1)}});
}

static const Expr *as_whole_number(const Binder *binder, const Syntax *call, const Expr *bound) {
    const Type type = scalar_type(TYPE_INT64);
    const Expr *number = type_is(bound->type, CLASS_NULL | CLASS_INTEGER | CLASS_FLOAT)
                             ? expr_convert(binder->arena, bound, type, CONVERT_EXACT)
                             : NULL;
    if (number && (bound->kind != EXPR_CONSTANT || number->kind == EXPR_CONSTANT))
        return number;
    record_failure(binder->arena->ctx, STATUS_USAGE,
                   "%s() takes whole numbers that fit in an int64, or two times and an INTERVAL", call->name);
    return NULL;
}

// Months differ in length, so value number k is first + k * step, and the series counts those.
static const Expr *months_from(const Binder *binder, const Syntax *syntax, const SeriesCall *range) {
    Arena *arena = binder->arena;
    const Expr *first = range->arguments[0];
    const Expr *end = range->arguments[1];
    const Expr *step = range->arguments[2];
    const Expr *month = expr_constant(arena, TYPE_STRING, (Value){.string = bytes_of("month")});
    const Expr *span = expr_call(arena, OP_DATE_DIFF, (const Expr *const[]){month, first, end}, 3);
    const Expr *stride =
        expr_call(arena, OP_DATE_DIFF, (const Expr *const[]){month, first, expr_binary(arena, OP_ADD, first, step)}, 3);
    const Expr *steps = expr_binary(arena, OP_INTEGER_DIVIDE, span, stride);
    const Expr *last = expr_binary(arena, OP_ADD, first, expr_binary(arena, OP_MULTIPLY, step, steps));
    const Operator before = range->kind == SERIES_CLOSED_RANGE ? OP_LESS_EQUAL : OP_LESS;
    const Expr *const has_last[] = {expr_binary(arena, OP_GREATER, stride, whole(arena, 0)),
                                    expr_binary(arena, before, last, end), expr_binary(arena, before, end, last)};
    const Expr *count = expr_binary(arena, OP_ADD, steps, expr_call(arena, OP_CASE, has_last, COUNT_OF(has_last)));
    // The step of the count is 0 where that of the months is, and then fails alike.
    const SeriesCall places = {SERIES_RANGE,
                               {whole(arena, 0), expr_binary(arena, OP_COALESCE, count, whole(arena, 0)),
                                expr_convert(arena, expr_binary(arena, OP_NOT_EQUAL, stride, whole(arena, 0)),
                                             scalar_type(TYPE_INT64), CONVERT_CAST)}};
    return expr_binary(arena, OP_ADD, first,
                       expr_binary(arena, OP_MULTIPLY, step, placeholder_for(binder, syntax, &places)));
}

// Brings two times and an interval to the finest of their units.
static bool unite_times(Arena *arena, const Syntax *call, const Expr **bounds) {
    TimeUnit unit = UNIT_SECOND;
    for (uint32_t i = 0; i < SERIES_ARGUMENTS; i++) {
        if (i < 2 && bounds[i]->type.kind == TYPE_STRING)
            bounds[i] = expr_convert(arena, bounds[i], timestamp_type(UNIT_NONE), CONVERT_CAST);
        if (!bounds[i])
            return false;
        if (i < 2 && !type_is(bounds[i]->type, CLASS_NULL | CLASSES_INSTANT))
            return fail(arena->ctx, STATUS_USAGE,
                        "with an INTERVAL as its step, %s() takes dates or timestamps, not %s", call->name,
                        type_name(bounds[i]->type).text);
        unit = finer_unit(unit, bounds[i]->type.unit);
    }
    for (uint32_t i = 0; i < SERIES_ARGUMENTS; i++)
        if (bounds[i]->type.unit != UNIT_MONTH)
            bounds[i] =
                expr_convert(arena, bounds[i], i < 2 ? timestamp_type(unit) : interval_type(unit), CONVERT_EXACT);
    return !failed(arena->ctx);
}

static bool bind_bounds(const Binder *binder, const Syntax *call, SeriesCall *range) {
    Arena *arena = binder->arena;
    *range = (SeriesCall){is_call_of(call, "range") ? SERIES_RANGE : SERIES_CLOSED_RANGE,
                          {whole(arena, 0), NULL, whole(arena, 1)}};
    const Expr **bounds = range->arguments;
    if (call->operand_count == 0 || call->operand_count > SERIES_ARGUMENTS || !syntax_is_plain_call(call))
        return fail(arena->ctx, STATUS_USAGE, "%s takes (end), (first, end) or (first, end, step)", call->name);
    for (uint32_t i = 0; !failed(arena->ctx) && i < call->operand_count; i++)
        bounds[call->operand_count == 1 ? 1 : i] = bind_expression(binder, call->operands[i]);
    if (failed(arena->ctx))
        return false;
    const bool is_of_times = type_is(bounds[2]->type, CLASS_INTERVAL);
    for (uint32_t i = 0; !is_of_times && i < SERIES_ARGUMENTS; i++)
        bounds[i] = as_whole_number(binder, call, bounds[i]);
    if (failed(arena->ctx) || (is_of_times && !unite_times(arena, call, bounds)))
        return false;
    return !expr_is_value(bounds[2]) || bounds[2]->value.integer || fail_zero_step(arena->ctx, STATUS_USAGE);
}

static const Expr *range_value(const Binder *binder, const Syntax *syntax, const SeriesCall *range) {
    return range->arguments[2]->type.unit == UNIT_MONTH ? months_from(binder, syntax, range)
                                                        : placeholder_for(binder, syntax, range);
}

static const Expr *items_of(const Binder *binder, const Syntax *syntax, const Expr *array) {
    if (array && type_is(array->type, CLASS_ARRAY | CLASS_LIST))
        return placeholder_for(binder, syntax, &(SeriesCall){SERIES_ITEMS, {array}});
    if (array && array->type.kind == TYPE_NULL)
        return places_below(binder, syntax, whole(binder->arena, 0)) ? array : NULL;
    const char *text = array ? expr_text(binder->arena, array) : NULL;
    if (text)
        record_failure(binder->arena->ctx, STATUS_USAGE, "unnest() takes an array or a list, but %s is %s", text,
                       type_name(array->type).text);
    return NULL;
}

// The items of [x, y, z] are picked by their places, so they may be strings or arrays, or all be NULL.
static const Expr *items_of_list(const Binder *binder, const Syntax *list) {
    Arena *arena = binder->arena;
    const uint32_t count = list->operand_count;
    const Expr **items = ARENA_NEW(arena, const Expr *, count);
    const Expr **choice = ARENA_NEW(arena, const Expr *, 2 * (size_t)count);
    bool are_numbers = true;
    for (uint32_t i = 0; !failed(arena->ctx) && i < count; i++) {
        items[i] = bind_expression(binder, list->operands[i]);
        are_numbers &= items[i] && expr_is_value(items[i]) && type_is(items[i]->type, CLASSES_NUMERIC);
    }
    if (failed(arena->ctx))
        return NULL;
    if (are_numbers)
        return items_of(binder, list, expr_call(arena, OP_ARRAY, items, count));
    if (count > LIMIT_COLUMNS) {
        record_failure(arena->ctx, STATUS_USAGE, "this list is past the limit of %d items; use VALUES", LIMIT_COLUMNS);
        return NULL;
    }
    const Expr *place = places_below(binder, list, whole(arena, count));
    for (size_t i = 0; i < count; i++) {
        choice[2 * i] = expr_binary(arena, OP_EQUAL, place, whole(arena, (int64_t)i));
        choice[2 * i + 1] = items[i];
    }
    return expr_call(arena, OP_CASE, choice, 2 * count);
}

// For an argument of unnest().
static const Expr *bind_values(const Binder *binder, const Syntax *syntax) {
    SeriesCall range;
    if (is_range(syntax))
        return bind_bounds(binder, syntax, &range) ? range_value(binder, syntax, &range) : NULL;
    if (syntax->kind == SYNTAX_OPERATOR && syntax->op == OP_ARRAY)
        return items_of_list(binder, syntax);
    return items_of(binder, syntax, bind_expression(binder, syntax));
}

const Expr *bind_unnest(const Binder *binder, const Syntax *syntax) {
    Context *ctx = binder->arena->ctx;
    if (is_range(syntax))
        record_failure(ctx, STATUS_USAGE, "%s() stands in FROM; for an item of SELECT, write unnest(%s(...))",
                       syntax->name, syntax->name);
    else if (!binder->clause || !binder->clause->series)
        record_failure(ctx, STATUS_USAGE, "unnest() cannot be used in %s; %s",
                       binder->clause ? binder->clause->name : binder->source->label,
                       binder->clause ? "put it in FROM" : "use `relmr sql`");
    else if (syntax->operand_count != 1 || !syntax_is_plain_call(syntax))
        record_failure(ctx, STATUS_USAGE, "as an item, unnest() takes one array and nothing else");
    if (!binder->clause || failed(ctx))
        return NULL;
    Clause inside = *binder->clause;
    inside.name = "another unnest()";
    inside.series = false;
    const Binder argument = clause_binder(&inside);
    return bind_values(&argument, syntax->operands[0]);
}

// The ranks share a range of constants, which is no row's. NULL, with no failure, for another range.
static const Node *shared_range(Planner *planner, const SeriesCall *range) {
    int64_t bounds[SERIES_ARGUMENTS];
    for (size_t i = 0; i < SERIES_ARGUMENTS; i++) {
        if (!expr_is_value(range->arguments[i]) || type_is_time(range->arguments[i]->type))
            return NULL;
        bounds[i] = (int64_t)range->arguments[i]->value.integer;
    }
    return (range->kind == SERIES_RANGE ? plan_range : plan_closed_range)(planner, bounds[0], bounds[1], bounds[2]);
}

static const Expr *place_in_range(Arena *arena, const Expr *value, const SeriesCall *range) {
    const Expr *distance = expr_binary(
        arena, OP_SUBTRACT, expr_convert(arena, value, scalar_type(TYPE_INT128), CONVERT_CAST), range->arguments[0]);
    const Expr *steps = expr_binary(arena, OP_INTEGER_DIVIDE, distance, range->arguments[2]);
    return expr_convert(arena, expr_binary(arena, OP_ADD, steps, whole(arena, 1)), scalar_type(TYPE_INT64),
                        CONVERT_EXACT);
}

// Fills in `count` values, and then the place, over the node that it returns.
static const Node *plan_series(const Place *place, const Syntax *call, const Expr **values, uint32_t count) {
    Planner *planner = place->binding->planner;
    Arena *arena = planner->arena;
    const char *name = arena_printf(arena, "%s()", call->name);
    Block block = {.place = *place, .from.scope.owner = name};
    const Clause clause = {.block = &block, .name = name, .subqueries = true};
    const Binder binder = clause_binder(&clause);
    SeriesCall range = {0};
    const bool counts = is_range(call);
    if (!name || (counts && !bind_bounds(&binder, call, &range)))
        return NULL;
    const Node *shared = counts ? shared_range(planner, &range) : NULL;
    if (shared) {
        values[0] = expr_column(arena, shared->schema.fields);
        values[1] = place_in_range(arena, values[0], &range);
        return values[1] ? shared : NULL;
    }
    for (uint32_t i = 0; !failed(arena->ctx) && i < count; i++)
        values[i] = counts ? range_value(&binder, call, &range) : bind_values(&binder, call->operands[i]);
    Rowset rowset = rowset_over(&block, plan_range(planner, 0, 1, 1));
    if (!failed(arena->ctx) && rowset_generate(&rowset, false)) {
        values[count] = expr_column(arena, &rowset.node->schema.fields[rowset.node->schema.count - 1]);
        for (uint32_t i = 0; i < count; i++)
            values[i] = rowset_express(&rowset, values[i]);
    }
    memo_free(&rowset.computed);
    return failed(arena->ctx) ? NULL : rowset.node;
}

bool bind_series_table(const Place *place, const From *from, Relation *relation) {
    Arena *arena = place->binding->arena;
    const Syntax *call = from->series.call;
    const uint32_t count = is_range(call) ? 1 : call->operand_count;
    const char *name = is_call_of(call, "range") ? "i" : is_range(call) ? "generate_series" : "unnest";
    const Expr **values = ARENA_NEW(arena, const Expr *, (size_t)count + 1);
    const Node *node = values ? plan_series(place, call, values, count) : NULL;
    Scope columns = {0};
    for (uint32_t i = 0; node && i < count + from->series.with_ordinality; i++)
        if (!scope_add(arena, &columns, &(ScopeColumn){.name = i < count ? name : "ordinality", .expr = values[i]}))
            return false;
    if (node && node->kind == NODE_RANGE && columns.count == 1)
        *relation = (Relation){node, columns};
    else if (!node || !relation_project(place->binding->planner, node, &columns, values, relation))
        return false;
    relation->scope.owner = arena_printf(arena, "%s()", call->name);
    // As in PostgreSQL, an alias without a list names the value too.
    const ScopeColumn value = {.name = from->alias.text, .expr = relation->scope.columns[0].expr, .hidden = true};
    const bool names_value = value.name && !from->columns.count && count == 1 && !is_call_of(call, "range") &&
                             !scope_has(&relation->scope, value.name);
    return relation->scope.owner && (!names_value || scope_add(arena, &relation->scope, &value));
}
