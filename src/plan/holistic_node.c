// Builds aggregations with holistic calls. The calls are sorted into parts, each of which reads the input for itself,
// and the parts' results are put side by side. All ordinary calls are one part, and so are all quantiles of one
// argument.
//
// Quantiles of values that have ordinals, and string_agg(), have stages of their own. The others are spelled out:
//
//     mode(x)              arg_max(x, n) over SELECT k, x, count(x) n GROUP BY k, x
//     quantile_disc(x, f)  max(x) FILTER (WHERE row_number() OVER (PARTITION BY k ORDER BY x) = ceil(f * count(x) OVER
//     ...))
#include "expr/memo.h"
#include "plan/build.h"
#include "plan/window_node.h"
#include "reduce/holistic/ordinal.h"
#include "reduce/holistic/quantile.h"

typedef struct {
    Planner *planner;
    AggregateCall *calls;
    uint32_t count;
    uint32_t key_count;
    const Node *rows;     // has the keys, and then the calls' arguments
    const Expr **columns; // of those rows
} Part;

static const Expr *number(const Part *part, int64_t value) {
    return expr_constant(part->planner->arena, TYPE_INT64, (Value){.integer = value});
}

static bool set_rows(Part *part, const Node *rows) {
    part->rows = rows;
    part->columns = rows ? column_exprs(part->planner->arena, &rows->schema) : NULL;
    return part->columns != NULL;
}

static bool read_arguments(Part *part, const Node *input, const Expr *const *keys) {
    Arena *arena = part->planner->arena;
    const AggregateCall *call = part->calls;
    const uint32_t width = part->key_count + call->argument_count;
    const Expr **exprs = ARENA_NEW(arena, const Expr *, width);
    const char **names = ARENA_NEW(arena, const char *, width);
    if (!exprs || !names)
        return false;
    for (uint32_t i = 0; i < width; i++) {
        exprs[i] = i < part->key_count ? keys[i] : call->arguments[i - part->key_count];
        if (i == part->key_count)
            exprs[i] = holistic_argument(arena, call->function, exprs[i]);
        names[i] = aggregate_input_name(arena, exprs[i]);
    }
    const Node *rows = plan_project(part->planner, input, exprs, names, width);
    if (!set_rows(part, call->distinct ? plan_distinct(part->planner, rows) : rows))
        return false;
    for (uint32_t i = 0; i < part->count; i++) {
        part->calls[i].arguments = part->columns + part->key_count;
        part->calls[i].distinct = false;
    }
    return true;
}

// Adds to the rows each one's number in its group by `order`, and if `total` is given, the count of the group's values.
static const Expr *number_rows(Part *part, const OrderColumn *order, uint32_t order_count, const Expr **total) {
    const uint32_t keys = part->key_count;
    OrderColumn *all = ARENA_NEW(part->planner->arena, OrderColumn, (size_t)keys + order_count);
    if (!all)
        return NULL;
    for (uint32_t i = 0; i < keys + order_count; i++)
        all[i] = i < keys ? (OrderColumn){.column = part->columns[i]} : order[i - keys];
    const Type whole = scalar_type(TYPE_INT64);
    const WindowUse uses[] = {{.function = WINDOW_ROW_NUMBER,
                               .keys = all,
                               .partition_count = keys,
                               .key_count = keys + order_count,
                               .result = {.name = "row_number", .type = whole}},
                              {.function = WINDOW_AGGREGATE,
                               .call = call_of(AGGREGATE_COUNT, part->columns + keys),
                               .keys = all,
                               .partition_count = keys,
                               .key_count = keys,
                               .result = {.name = "count", .type = whole}}};
    const Expr *results[COUNT_OF(uses)] = {NULL};
    part->rows = plan_windows(part->planner, part->rows, uses, total ? 2 : 1, results);
    if (total)
        *total = results[1];
    return part->rows ? results[0] : NULL;
}

// The value in the row of that number, and else NULL.
static const Expr *value_if(const Part *part, const Expr *row_number, const Expr *wanted) {
    Arena *arena = part->planner->arena;
    return expr_binary(arena, OP_CASE, expr_binary(arena, OP_EQUAL, row_number, wanted),
                       part->columns[part->key_count]);
}

// Gives each call the greatest of its pick, which has a value in one row of each group.
static const Node *pick_values(const Part *part, const Expr *const *picks) {
    for (uint32_t i = 0; i < part->count; i++)
        part->calls[i] = call_of(AGGREGATE_MAX, &picks[i]);
    return failed(part->planner->arena->ctx)
               ? NULL
               : plan_aggregate(part->planner, part->rows, part->columns, part->key_count, part->calls, part->count);
}

static const Node *plan_mode(Part *part) {
    const uint32_t keys = part->key_count;
    const AggregateCall counting = call_of(AGGREGATE_COUNT, part->columns + keys);
    if (!set_rows(part, plan_aggregate(part->planner, part->rows, part->columns, keys + 1, &counting, 1)))
        return NULL;
    // Among ties, arg_max() takes the least.
    if (!options_descend(part->calls->options))
        return plan_aggregate(part->planner, part->rows, part->columns, keys,
                              &(AggregateCall){AGGREGATE_ARG_MAX, 2, part->columns + keys, false, NULL}, 1);
    const OrderColumn order[] = {{part->columns[keys + 1], true, false}, {part->columns[keys], true, false}};
    const Expr *pick = value_if(part, number_rows(part, order, COUNT_OF(order), NULL), number(part, 1));
    return pick_values(part, &pick);
}

// As quantile_places(), counted from 1.
static const Expr *wanted_row(const Part *part, const Quantile *quantile, double fraction, const Expr *total) {
    Arena *arena = part->planner->arena;
    const Expr *share = expr_constant(arena, TYPE_FLOAT64, (Value){.real = quantile_share(fraction)});
    const Expr *ceiling = expr_unary(arena, OP_CEIL, expr_binary(arena, OP_MULTIPLY, total, share));
    const Expr *row = expr_binary(arena, OP_GREATEST, number(part, 1),
                                  expr_convert(arena, ceiling, scalar_type(TYPE_INT64), CONVERT_CAST));
    return quantile->descending
               ? expr_binary(arena, OP_SUBTRACT, expr_binary(arena, OP_ADD, total, number(part, 1)), row)
               : row;
}

static const Node *plan_quantiles_by_sorting(Part *part) {
    Arena *arena = part->planner->arena;
    const Expr *value = part->columns[part->key_count];
    const Expr *total = NULL;
    const Expr *row_number = number_rows(part, &(OrderColumn){.column = value}, 1, &total);
    const Expr **picks = ARENA_NEW(arena, const Expr *, part->count);
    for (uint32_t i = 0; row_number && picks && i < part->count; i++) {
        const AggregateOptions *options = part->calls[i].options;
        const Quantile quantile = quantile_for(part->calls[i].function, options, value->type, value->type);
        const Expr **items = ARENA_NEW(arena, const Expr *, quantile.count);
        if (!items)
            return NULL;
        for (uint32_t item = 0; item < quantile.count; item++)
            items[item] = value_if(part, row_number, wanted_row(part, &quantile, quantile.fractions[item], total));
        picks[i] = options && options->gives_array ? expr_call(arena, OP_ARRAY, items, quantile.count) : items[0];
    }
    return row_number && picks ? pick_values(part, picks) : NULL;
}

// Gives the results of a part that was spelled out the names of its `calls`.
static const Node *named_after(const Part *part, const Node *results, const AggregateCall *calls) {
    uint32_t *positions = ARENA_NEW(part->planner->arena, uint32_t, part->count);
    for (uint32_t i = 0; positions && i < part->count; i++)
        positions[i] = part->key_count + i;
    return positions ? aggregates_in_order(part->planner, results, part->key_count, calls, positions, part->count)
                     : NULL;
}

static const Node *plan_part(Part *part, const Node *input, const Expr *const *keys) {
    const AggregateFunction function = part->calls->function;
    if (!aggregate_info(function)->is_holistic)
        return aggregate_together(part->planner, input, keys, part->key_count, part->calls, part->count);
    const AggregateCall *calls = arena_copy(part->planner->arena, part->calls, part->count * sizeof *calls);
    if (!calls || !read_arguments(part, input, keys))
        return NULL;
    if (function == AGGREGATE_MODE)
        return named_after(part, plan_mode(part), calls);
    if (aggregate_is_quantile(function) && !type_has_ordinals(part->columns[part->key_count]->type))
        return named_after(part, plan_quantiles_by_sorting(part), calls);
    return aggregate_together(part->planner, part->rows, part->columns, part->key_count, part->calls, part->count);
}

const Expr *holistic_argument(Arena *arena, AggregateFunction function, const Expr *value) {
    const bool interpolates = function == AGGREGATE_MEDIAN || function == AGGREGATE_QUANTILE_CONT;
    return value && interpolates && value->type.kind == TYPE_INT128
               ? expr_convert(arena, value, scalar_type(TYPE_FLOAT64), CONVERT_CAST)
               : value;
}

// The key that the calls of one part share.
static uint128 part_key(const AggregateCall *call, uint32_t position) {
    if (!aggregate_is_quantile(call->function))
        return aggregate_info(call->function)->is_holistic ? (uint128)position + 1 : 0;
    const Expr *value = call->arguments[0];
    const bool is_converted = value->type.kind == TYPE_INT128 && call->function != AGGREGATE_QUANTILE_DISC;
    return fingerprint_add(expr_fingerprint(value), 2U * call->distinct + is_converted);
}

// Gives each call's part and its place there, and returns the number of parts.
static uint32_t sort_calls(Planner *planner, const AggregateCall *calls, uint32_t count, Part *parts, Part **homes,
                           uint32_t *places) {
    Memo known = {.ctx = planner->arena->ctx};
    uint32_t part_count = 0;
    for (uint32_t i = 0; i < count && !failed(known.ctx); i++) {
        Part *part = homes[i] = memo_find(&known, part_key(&calls[i], i));
        if (!part) {
            part = homes[i] = &parts[part_count++];
            (void)memo_add(&known, part_key(&calls[i], i), part);
        }
        part->calls = arena_grow(planner->arena, part->calls, part->count, sizeof *calls);
        if (part->calls)
            part->calls[places[i] = part->count++] = calls[i];
    }
    memo_free(&known);
    return part_count;
}

const Node *aggregate_holistic(Planner *planner, const Node *input, const Expr *const *keys, uint32_t key_count,
                               const AggregateCall *calls, uint32_t call_count) {
    Arena *arena = planner->arena;
    Part *parts = ARENA_NEW(arena, Part, call_count);
    Part **homes = ARENA_NEW(arena, Part *, call_count);
    const Node **nodes = ARENA_NEW(arena, const Node *, call_count);
    uint32_t *positions = ARENA_NEW(arena, uint32_t, call_count);
    uint32_t *starts = ARENA_NEW(arena, uint32_t, call_count);
    if (!input || failed(arena->ctx))
        return NULL;
    const uint32_t count = sort_calls(planner, calls, call_count, parts, homes, positions);
    for (uint32_t i = 0, next = key_count; i < count && !failed(arena->ctx); next += parts[i++].count) {
        parts[i].planner = planner;
        parts[i].key_count = key_count;
        starts[i] = next;
        nodes[i] = plan_part(&parts[i], input, keys);
    }
    if (failed(arena->ctx))
        return NULL;
    for (uint32_t i = 0; i < call_count; i++)
        positions[i] += starts[homes[i] - parts];
    return count == 1 ? nodes[0]
                      : aggregates_in_order(planner, aggregates_side_by_side(planner, nodes, count, key_count),
                                            key_count, calls, positions, call_count);
}
