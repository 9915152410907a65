// Builds aggregations. A DISTINCT aggregate is a distinct stage and then an ordinary one; with several kinds of
// argument, each kind has a branch of its own, in which the other kinds' columns are NULL.
#include "plan/build.h"

#include <assert.h>

// Each branch reads the input, and has a column for every other.
enum { MOST_BRANCHES = 8 };

typedef struct {
    const Expr *expr;
    bool distinct;
} Argument;

typedef struct {
    Planner *planner;
    const Node *input;       // the rows to aggregate
    const Expr *const *keys; // over `input`
    uint32_t key_count;
    Argument *arguments; // those of the calls so far, each once
    uint32_t argument_count;
    const char **names; // of the keys and then the arguments
} Grouping;

// A column keeps its name, which as text would gain quotes each time.
const char *aggregate_input_name(Arena *arena, const Expr *expr) {
    return !expr ? NULL : expr->kind == EXPR_COLUMN ? expr->name : expr_text(arena, expr);
}

static uint32_t add_argument(Grouping *grouping, Argument argument) {
    uint32_t i = 0;
    while (i < grouping->argument_count && !(grouping->arguments[i].distinct == argument.distinct &&
                                             expr_equal(grouping->arguments[i].expr, argument.expr)))
        i++;
    grouping->arguments[i] = argument;
    grouping->argument_count += i == grouping->argument_count;
    return grouping->key_count + i;
}

// The rows for one distinct argument, or with `only` NULL for all the plain ones.
static const Node *branch(const Grouping *grouping, const Argument *only) {
    Planner *planner = grouping->planner;
    Arena *arena = planner->arena;
    const uint32_t keys = grouping->key_count;
    const uint32_t count = keys + grouping->argument_count;
    const Expr **exprs = ARENA_NEW(arena, const Expr *, count);
    const char **names = arena_copy(arena, grouping->names, count * sizeof(const char *));
    if (!exprs || !names)
        return NULL;
    for (uint32_t i = 0; i < keys; i++)
        exprs[i] = grouping->keys[i];
    const Node *input = grouping->input;
    const Expr *distinct_value = NULL;
    if (only) {
        exprs[keys] = only->expr;
        names[keys] = grouping->names[keys + (size_t)(only - grouping->arguments)];
        input = plan_distinct(planner, plan_project(planner, input, exprs, names, keys + 1));
        if (!input)
            return NULL;
        for (uint32_t i = 0; i < keys; i++)
            exprs[i] = expr_column(arena, &input->schema.fields[i]);
        distinct_value = expr_column(arena, &input->schema.fields[keys]);
    }
    for (uint32_t i = 0; i < grouping->argument_count; i++) {
        const Argument *argument = &grouping->arguments[i];
        exprs[keys + i] = argument == only             ? distinct_value
                          : only || argument->distinct ? expr_null(arena, argument->expr->type)
                                                       : argument->expr;
    }
    return plan_project(planner, input, exprs, grouping->names, count);
}

static const Node *all_branches(const Grouping *grouping) {
    const Node **branches = ARENA_NEW(grouping->planner->arena, const Node *, (size_t)grouping->argument_count + 1);
    if (!branches)
        return NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < grouping->argument_count; i++)
        if (grouping->arguments[i].distinct)
            branches[count++] = branch(grouping, &grouping->arguments[i]);
    if (count == 0 || count < grouping->argument_count)
        branches[count++] = branch(grouping, NULL);
    return count == 1 ? branches[0] : plan_set(grouping->planner, SET_UNION_ALL, branches, count);
}

static const char *list_arguments(Arena *arena, const AggregateCall *call, bool as_types) {
    const char *list = "";
    for (uint32_t i = 0; list && i < call->argument_count; i++) {
        const TypeName type = type_name(call->arguments[i]->type);
        const char *text = as_types ? type.text : expr_text(arena, call->arguments[i]);
        list = text ? arena_printf(arena, "%s%s%s", list, !i ? "" : as_types ? " and " : ", ", text) : NULL;
    }
    return list;
}

bool aggregate_call_type(Arena *arena, const AggregateCall *call, Type *type) {
    Type *types = ARENA_NEW(arena, Type, (size_t)call->argument_count + 1);
    for (uint32_t i = 0; types && i < call->argument_count; i++)
        types[i] = call->arguments[i]->type;
    if (!types)
        return false;
    if (aggregate_result_type(call->function, types, type)) {
        if (call->options && call->options->gives_array)
            type->length = call->options->fraction_count;
        return true;
    }
    const char *list = list_arguments(arena, call, true);
    return list && fail(arena->ctx, STATUS_USAGE, "%s() cannot take %s of type %s%s", aggregate_name(call->function),
                        call->argument_count > 1 ? "values" : "a value", list,
                        types[0].length ? "; take one item, such as [0], or give each a row with unnest()" : "");
}

// The arguments as a call is written, for plans.
static const char *spell_arguments(Arena *arena, const AggregateCall *call) {
    enum { MOST_SPELLED = 8 };
    const AggregateOptions *options = call->options;
    if (!options)
        return list_arguments(arena, call, false);
    const char *text = expr_text(arena, call->arguments[0]);
    for (uint32_t i = 0; text && i < min_u64(options->fraction_count, MOST_SPELLED); i++)
        text = arena_printf(arena, "%s, %s%g", text, options->gives_array && !i ? "[" : "", options->fractions[i]);
    if (text && options->gives_array)
        text = arena_printf(arena, "%s%s]", text, options->fraction_count > MOST_SPELLED ? ", ..." : "");
    for (uint32_t i = 0; text && i < min_u64(options->order_count, MOST_SPELLED); i++) {
        const char *key = expr_text(arena, call->arguments[options->order[i].column]);
        text = key ? arena_printf(arena, "%s%s%s%s", text, i ? ", " : " ORDER BY ", key,
                                  options->order[i].descending ? " DESC" : "")
                   : NULL;
    }
    return text;
}

const char *aggregate_call_text(Arena *arena, const AggregateCall *call) {
    const char *text = call->function == AGGREGATE_COUNT_ROWS ? "*" : spell_arguments(arena, call);
    return text ? arena_printf(arena, "%s(%s%s)", aggregate_name(call->function), call->distinct ? "DISTINCT " : "",
                               text)
                : NULL;
}

static bool add_call(Grouping *grouping, AggregateCall call, bool branched, Aggregate *aggregate, Field *field) {
    Arena *arena = grouping->planner->arena;
    // A branch pads the other branches' arguments with NULLs, so count(*) counts a constant there.
    assert(!branched || !aggregate_info(call.function)->sees_nulls);
    const bool counts_rows = call.function == AGGREGATE_COUNT_ROWS;
    *field = (Field){grouping->planner->next_id++, "count(*)", scalar_type(TYPE_INT64), false, NULL};
    *aggregate = (Aggregate){.function = call.function};
    if (counts_rows && !branched)
        return true;
    const Expr *present = counts_rows ? expr_constant(arena, TYPE_BOOL, (Value){.integer = 1}) : NULL;
    if (counts_rows)
        call = call_of(AGGREGATE_COUNT, &present);
    const Expr **arguments = ARENA_NEW(arena, const Expr *, call.argument_count);
    uint32_t *columns = ARENA_NEW(arena, uint32_t, call.argument_count);
    for (uint32_t i = 0; !failed(arena->ctx) && i < call.argument_count; i++) {
        const bool is_bare_null = call.arguments[i]->type.kind == TYPE_NULL;
        arguments[i] = is_bare_null ? expr_null(arena, scalar_type(TYPE_INT32)) : call.arguments[i];
        if (!arguments[i])
            return false;
        columns[i] = add_argument(grouping, (Argument){arguments[i], needs_distinct_stage(&call)});
        grouping->names[columns[i]] = aggregate_input_name(arena, arguments[i]);
    }
    call.arguments = arguments;
    if (failed(arena->ctx) || !aggregate_call_type(arena, &call, &field->type))
        return false;
    *aggregate = (Aggregate){call.function, call.argument_count, columns, call.options};
    field->nullable = !aggregate_info(call.function)->starts_at_zero;
    if (!counts_rows)
        field->name = aggregate_call_text(arena, &call);
    return field->name != NULL;
}

const Node *aggregate_together(Planner *planner, const Node *input, const Expr *const *keys, uint32_t key_count,
                               const AggregateCall *calls, uint32_t call_count) {
    Arena *arena = planner->arena;
    const uint32_t count = key_count + call_count;
    size_t most_arguments = call_count;
    for (uint32_t i = 0; i < call_count; i++)
        most_arguments += calls[i].argument_count;
    Grouping grouping = {planner,
                         input,
                         keys,
                         key_count,
                         ARENA_NEW(arena, Argument, most_arguments),
                         0,
                         ARENA_NEW(arena, const char *, key_count + most_arguments)};
    Aggregate *aggregates = ARENA_NEW(arena, Aggregate, call_count);
    Field *fields = ARENA_NEW(arena, Field, count);
    if (!input || !grouping.arguments || !grouping.names || !aggregates || !fields)
        return NULL;
    bool branched = false;
    for (uint32_t i = 0; i < call_count; i++)
        branched |= needs_distinct_stage(&calls[i]);
    for (uint32_t i = 0; i < key_count; i++)
        grouping.names[i] = aggregate_input_name(arena, keys[i]);
    for (uint32_t i = 0; i < call_count; i++)
        if (!add_call(&grouping, calls[i], branched, &aggregates[i], &fields[key_count + i]))
            return NULL;
    uint32_t branches = 0;
    for (uint32_t i = 0; i < grouping.argument_count; i++)
        branches += grouping.arguments[i].distinct;
    if (branches > MOST_BRANCHES && !failed(arena->ctx))
        return aggregate_many_distinct(planner, input, keys, key_count, calls, call_count);
    const Node *rows = failed(arena->ctx) ? NULL : all_branches(&grouping);
    if (!rows)
        return NULL;
    memcpy(fields, rows->schema.fields, key_count * sizeof *fields);
    Node *node = node_create(arena, NODE_AGGREGATE, &(Schema){fields, count}, &rows, 1);
    if (node) {
        node->aggregate.key_count = key_count;
        node->aggregate.aggregates = aggregates;
    }
    return node;
}

const Node *plan_aggregate(Planner *planner, const Node *input, const Expr *const *keys, uint32_t key_count,
                           const AggregateCall *calls, uint32_t call_count) {
    bool is_holistic = false;
    for (uint32_t i = 0; i < call_count; i++)
        is_holistic |= aggregate_info(calls[i].function)->is_holistic;
    return (is_holistic ? aggregate_holistic : aggregate_together)(planner, input, keys, key_count, calls, call_count);
}
