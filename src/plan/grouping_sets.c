// The input is read once, and the sets are worked out from the largest down.
//
// While one set has the keys of all that are left, as in a ROLLUP, the rows are grouped by it into the aggregates'
// unfinished states. These are finished for that set, and merged further for the others. States merge exactly, so each
// set gets the bits that its own GROUP BY would give.
//
// Where no set has all keys, or an aggregate has no such states, each row is copied for each set, with NULL for the
// keys that the set lacks, and one aggregation groups the copies by the keys and the set's number. A key that all sets
// have is left as it is, so that a condition on it still sinks.
#include "plan/grouping_sets.h"

#include "plan/build.h"
#include "reduce/group/accumulator.h"

// Each takes two stages.
enum { MOST_LEVELS = 12 };

// Some rows, and the sets that are still to be worked out from them.
typedef struct {
    Planner *planner;
    const GroupingSets *all;
    uint32_t *sizes; // by set
    uint32_t call_count;
    const Node *rows;
    const Expr **keys;    // columns of `rows`, for the keys that some set has, and else NULLs
    AggregateCall *calls; // whose arguments are such columns
    const Node *results;  // with states in `rows`: an aggregation that has the types and names of the results
    uint32_t first, end;  // the sets
    const Node **parts;   // the rows of those that are done
    uint32_t part_count;
} Source;

static bool has_key(const GroupingSets *sets, size_t set, uint32_t key) {
    return sets->members[set * sets->key_count + key];
}

static uint32_t sets_with_key(const Source *source, uint32_t key) {
    uint32_t count = 0;
    for (uint32_t set = source->first; set < source->end; set++)
        count += has_key(source->all, set, key);
    return count;
}

static const Expr *set_number(Arena *arena, uint32_t set) {
    return expr_constant(arena, TYPE_INT32, (Value){.integer = set});
}

static const Node *project_named(Planner *planner, const Node *input, const Expr *const *exprs, uint32_t count) {
    const char **names = ARENA_NEW(planner->arena, const char *, count);
    for (uint32_t i = 0; input && !failed(planner->arena->ctx) && i < count; i++)
        names[i] = exprs[i]->kind == EXPR_COLUMN ? exprs[i]->name : expr_text(planner->arena, exprs[i]);
    return failed(planner->arena->ctx) ? NULL : plan_project(planner, input, exprs, names, count);
}

// Puts the larger sets first, and returns their sizes.
static uint32_t *sort_sets(Arena *arena, GroupingSets *sets) {
    const size_t width = sets->key_count;
    uint32_t *unsorted = ARENA_NEW(arena, uint32_t, sets->count);
    uint32_t *sizes = ARENA_NEW(arena, uint32_t, sets->count);
    bool *members = ARENA_NEW(arena, bool, sets->count *width);
    if (failed(arena->ctx))
        return NULL;
    for (size_t i = 0; i < sets->count * width; i++)
        unsorted[i / width] += sets->members[i];
    for (uint32_t size = sets->key_count, next = 0; next < sets->count; size--)
        for (uint32_t set = 0; set < sets->count; set++)
            if (unsorted[set] == size) {
                memcpy(members + next * width, sets->members + set * width, width);
                sizes[next++] = size;
            }
    sets->members = members;
    return sizes;
}

// Computes the keys and the arguments, once for all sets.
static bool prepare(Source *source, const Node *input) {
    Arena *arena = source->planner->arena;
    size_t most = source->all->key_count;
    for (uint32_t i = 0; i < source->call_count; i++)
        most += source->calls[i].argument_count;
    const Expr **exprs = ARENA_NEW(arena, const Expr *, most);
    uint32_t *positions = ARENA_NEW(arena, uint32_t, most);
    const Expr **columns = source->keys = ARENA_NEW(arena, const Expr *, most);
    if (failed(arena->ctx))
        return false;
    uint32_t count = 0;
    for (; count < source->all->key_count; count++) {
        exprs[count] = source->all->keys[count];
        positions[count] = count;
    }
    uint32_t width = count;
    for (AggregateCall *call = source->calls; call < source->calls + source->call_count; call++) {
        for (uint32_t i = 0; i < call->argument_count; i++) {
            uint32_t position = source->all->key_count;
            while (position < width && !expr_equal(exprs[position], call->arguments[i]))
                position++;
            exprs[position] = call->arguments[i];
            positions[count++] = position;
            width += position == width;
        }
        call->arguments = columns + count - call->argument_count;
    }
    source->rows = project_named(source->planner, input, exprs, width);
    for (uint32_t i = 0; source->rows && i < count; i++)
        columns[i] = expr_column(arena, &source->rows->schema.fields[positions[i]]);
    return source->rows && !failed(arena->ctx);
}

// Makes an aggregate of `source->results` one step of its call, over the columns from `column` on.
static bool make_step(const Source *source, uint32_t call, bool gives_states, uint32_t column, Aggregate *aggregate,
                      Field *field) {
    Arena *arena = source->planner->arena;
    const Node *results = source->results;
    *aggregate = results->aggregate.aggregates[call];
    *field = results->schema.fields[call];
    field->id = source->planner->next_id++;
    Type *types = ARENA_NEW(arena, Type, MOST_ARGUMENTS);
    uint32_t *columns = ARENA_NEW(arena, uint32_t, MOST_ARGUMENTS);
    if (!types || !columns)
        return false;
    for (uint32_t i = 0; i < aggregate->column_count; i++)
        types[i] = results->inputs[0]->schema.fields[aggregate->columns[i]].type;
    for (uint32_t i = 0; i < MOST_ARGUMENTS; i++)
        columns[i] = column + i;
    const AggregateOptions step = {
        .stepped = types, .takes_states = source->rows->kind == NODE_AGGREGATE, .gives_states = gives_states};
    *aggregate = (Aggregate){aggregate->function, source->calls[call].argument_count, columns,
                             arena_copy(arena, &step, sizeof step)};
    if (gives_states) {
        const Accumulator accumulator = accumulator_for(arena->ctx, aggregate->function, types, true);
        const Field state = accumulator_partial_field(&accumulator);
        field->type = state.type;
        field->nullable = state.nullable;
    }
    return aggregate->options != NULL;
}

// As plan_aggregate(), for `rows` that have the columns of the source.
static const Node *group(const Source *source, const Node *rows, const Expr *const *keys, uint32_t key_count,
                         bool gives_states) {
    Planner *planner = source->planner;
    Arena *arena = planner->arena;
    if (!gives_states && source->rows->kind != NODE_AGGREGATE)
        return plan_aggregate(planner, rows, keys, key_count, source->calls, source->call_count);
    const Expr **exprs = ARENA_NEW(arena, const Expr *, key_count + (size_t)MOST_ARGUMENTS * source->call_count);
    Aggregate *aggregates = ARENA_NEW(arena, Aggregate, source->call_count);
    Field *fields = ARENA_NEW(arena, Field, (size_t)key_count + source->call_count);
    if (failed(arena->ctx))
        return NULL;
    uint32_t width = 0;
    for (; width < key_count; width++)
        exprs[width] = keys[width];
    for (uint32_t i = 0; i < source->call_count; i++) {
        if (!make_step(source, i, gives_states, width, &aggregates[i], &fields[key_count + i]))
            return NULL;
        for (uint32_t j = 0; j < source->calls[i].argument_count; j++)
            exprs[width++] = source->calls[i].arguments[j];
    }
    rows = project_named(planner, rows, exprs, width);
    Node *node = node_create(arena, NODE_AGGREGATE, &(Schema){fields, key_count + source->call_count}, &rows, 1);
    if (!node)
        return NULL;
    memcpy(fields, rows->schema.fields, key_count * sizeof *fields);
    node->aggregate.key_count = key_count;
    node->aggregate.aggregates = aggregates;
    return node;
}

// Groups by the keys of one set, and fills in `columns`: all the keys, and then the calls.
static const Node *group_by_set(const Source *source, uint32_t set, bool gives_states, const Expr **columns) {
    Arena *arena = source->planner->arena;
    const uint32_t key_count = source->all->key_count;
    uint32_t count = 0;
    for (uint32_t key = 0; key < key_count; key++)
        if (has_key(source->all, set, key))
            columns[count++] = source->keys[key];
    const Node *groups = group(source, source->rows, columns, count, gives_states);
    for (uint32_t i = 0, next = 0; groups && i < key_count + source->call_count; i++)
        columns[i] = i >= key_count || has_key(source->all, set, i) ? expr_column(arena, &groups->schema.fields[next++])
                                                                    : expr_null(arena, source->keys[i]->type);
    return failed(arena->ctx) ? NULL : groups;
}

static uint32_t result_width(const Source *source) {
    return source->all->key_count + source->call_count + 1;
}

// For the sets from `first` up to `end`, which are equal.
static bool finish_sets(Source *source, uint32_t first, uint32_t end) {
    Arena *arena = source->planner->arena;
    const uint32_t width = result_width(source);
    const Expr **columns = ARENA_NEW(arena, const Expr *, width);
    const Node *groups = columns ? group_by_set(source, first, false, columns) : NULL;
    if (!groups)
        return false;
    columns[width - 1] = set_number(arena, first);
    if (end - first > 1) {
        const Node *own = project_named(source->planner, groups, columns, width);
        groups = node_masked(source->planner, own, &(Schema){0}, NULL, end - first);
        columns = groups ? column_exprs(arena, &groups->schema) : NULL;
        if (!columns)
            return false;
        columns[width - 1] = expr_convert(arena, expr_binary(arena, OP_ADD, columns[width - 1], columns[width]),
                                          scalar_type(TYPE_INT32), CONVERT_CAST);
    }
    source->parts[source->part_count] = project_named(source->planner, groups, columns, width);
    return source->parts[source->part_count++] != NULL;
}

// Makes the states of the first set the source.
static bool fold_into_states(Source *source) {
    const uint32_t key_count = source->all->key_count;
    const Expr **columns = ARENA_NEW(source->planner->arena, const Expr *, result_width(source));
    if (!source->results)
        source->results = plan_aggregate(source->planner, source->rows, NULL, 0, source->calls, source->call_count);
    const Node *states = columns && source->results ? group_by_set(source, source->first, true, columns) : NULL;
    for (uint32_t i = 0; states && i < source->call_count; i++)
        source->calls[i] = call_of(source->calls[i].function, &columns[key_count + i]);
    source->rows = states;
    source->keys = columns;
    return states != NULL;
}

// Fills in `keys`, and after them the number of the copy, which is the set's place among those that are left.
static const Node *copy_for_each_set(const Source *source, const Expr **keys) {
    Arena *arena = source->planner->arena;
    const Schema *columns = &source->rows->schema;
    const uint32_t key_count = source->all->key_count;
    const uint32_t set_count = source->end - source->first;
    Field *masked = ARENA_NEW(arena, Field, key_count);
    uint32_t *numbers = ARENA_NEW(arena, uint32_t, key_count);
    bool *shown = ARENA_NEW(arena, bool, (size_t)set_count *key_count);
    if (failed(arena->ctx))
        return NULL;
    uint32_t count = 0;
    for (uint32_t key = 0; key < key_count; key++) {
        const uint32_t users = sets_with_key(source, key);
        keys[key] = users ? source->keys[key] : expr_null(arena, source->keys[key]->type);
        if (users == 0 || users == set_count)
            continue;
        masked[count] = columns->fields[schema_position(columns, keys[key]->column)];
        numbers[count++] = key;
    }
    for (size_t i = 0; i < (size_t)set_count * count; i++)
        shown[i] = has_key(source->all, source->first + i / count, numbers[i % count]);
    const Node *copies = node_masked(source->planner, source->rows, &(Schema){masked, count}, shown, set_count);
    for (uint32_t i = 0; copies && i <= count; i++)
        keys[i ? numbers[i - 1] : key_count] = expr_column(arena, &copies->schema.fields[columns->count + i]);
    return failed(arena->ctx) ? NULL : copies;
}

// The end of the sets that are not empty.
static uint32_t first_empty(const Source *source) {
    uint32_t set = source->end;
    while (set > source->first && source->sizes[set - 1] == 0)
        set--;
    return set;
}

// A row of NULLs changes no aggregate, but makes a group for an empty set that has no other row.
static const Node *with_rows_for_empty_sets(const Source *source, const Node *copies, const Expr *tag) {
    Planner *planner = source->planner;
    Arena *arena = planner->arena;
    if (first_empty(source) == source->end)
        return copies;
    const Node *numbers = plan_range(planner, first_empty(source) - source->first, source->end - source->first, 1);
    Field *fields = arena_copy(arena, copies->schema.fields, copies->schema.count * sizeof *fields);
    const Expr **number = numbers ? column_exprs(arena, &numbers->schema) : NULL;
    if (!fields || !number)
        return NULL;
    *number = expr_convert(arena, *number, tag->type, CONVERT_EXACT);
    for (uint32_t i = 0; i < copies->schema.count; i++)
        fields[i].nullable = fields[i].id != tag->column;
    const Schema own = {&fields[schema_position(&copies->schema, tag->column)], 1};
    const Node *parts[] = {copies, node_computing(arena, numbers, &own, number)};
    return node_concatenated(planner, &(Schema){fields, copies->schema.count}, parts, COUNT_OF(parts));
}

static bool finish_by_copies(Source *source) {
    Arena *arena = source->planner->arena;
    const uint32_t key_count = source->all->key_count;
    const uint32_t width = result_width(source);
    const Expr **exprs = ARENA_NEW(arena, const Expr *, width);
    const Node *copies = exprs ? copy_for_each_set(source, exprs) : NULL;
    const Node *groups =
        copies ? group(source, with_rows_for_empty_sets(source, copies, exprs[key_count]), exprs, key_count + 1, false)
               : NULL;
    if (!groups)
        return false;
    for (uint32_t i = 0; i < width; i++)
        exprs[i < key_count ? i : i == key_count ? width - 1 : i - 1] = expr_column(arena, &groups->schema.fields[i]);
    exprs[width - 1] =
        expr_convert(arena, expr_binary(arena, OP_ADD, exprs[width - 1], set_number(arena, source->first)),
                     scalar_type(TYPE_INT32), CONVERT_CAST);
    source->parts[source->part_count] = project_named(source->planner, groups, exprs, width);
    return source->parts[source->part_count++] != NULL;
}

// The end of the sets that have the keys of all that are left.
static uint32_t end_of_largest(const Source *source) {
    uint32_t keys = 0;
    for (uint32_t key = 0; key < source->all->key_count; key++)
        keys += sets_with_key(source, key) > 0;
    uint32_t set = source->first;
    while (set < source->end && source->sizes[set] == keys)
        set++;
    return set;
}

static bool have_states(const AggregateCall *calls, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (needs_distinct_stage(&calls[i]) || calls[i].options || aggregate_info(calls[i].function)->is_holistic)
            return false;
    return true;
}

// Whether every aggregate takes the distinct values of one and the same column, as count(DISTINCT x) does.
static bool needs_only_distinct_rows(const Source *source) {
    for (const AggregateCall *call = source->calls; call < source->calls + source->call_count; call++)
        if (!needs_distinct_stage(call))
            return false;
    return source->rows->schema.count == source->all->key_count + 1;
}

static bool finish_all(Source *source, bool in_steps) {
    for (uint32_t level = 0;; level++) {
        const uint32_t largest = end_of_largest(source);
        if (largest == source->end)
            return finish_sets(source, source->first, largest);
        if (!in_steps || largest == source->first || level == MOST_LEVELS)
            break;
        if (!fold_into_states(source) || !finish_sets(source, source->first, largest))
            return false;
        source->first = largest;
    }
    const uint32_t end = source->end;
    // No state is NULL, so over states the empty sets get an aggregation of their own.
    if (source->results)
        source->end = first_empty(source);
    return finish_by_copies(source) && (source->end == end || finish_sets(source, source->end, end));
}

const Node *plan_grouping_sets(Planner *planner, const Node *input, GroupingSets *sets, const AggregateCall *calls,
                               uint32_t call_count) {
    Arena *arena = planner->arena;
    const Node *parts[MOST_LEVELS + 2];
    Source source = {.planner = planner,
                     .all = sets,
                     .sizes = sort_sets(arena, sets),
                     .call_count = call_count,
                     .calls = arena_copy(arena, calls, call_count * sizeof *calls),
                     .end = sets->count,
                     .parts = parts};
    const Expr *present = expr_constant(arena, TYPE_BOOL, (Value){.integer = 1});
    if (!input || !source.sizes || failed(arena->ctx))
        return NULL;
    const bool in_steps = have_states(calls, call_count);
    // count(*) must not count the rows for the empty sets.
    const bool adds_rows = first_empty(&source) < source.end && (!in_steps || end_of_largest(&source) == 0);
    for (uint32_t i = 0; adds_rows && i < call_count; i++)
        if (calls[i].function == AGGREGATE_COUNT_ROWS)
            source.calls[i] = call_of(AGGREGATE_COUNT, &present);
    if (!prepare(&source, input))
        return NULL;
    // The largest set drops these duplicates anyway, so they need not be copied.
    if (end_of_largest(&source) > 0 && needs_only_distinct_rows(&source))
        source.rows = plan_distinct(planner, source.rows);
    if (!source.rows || !finish_all(&source, in_steps))
        return NULL;
    return source.part_count == 1 ? *parts : plan_set(planner, SET_UNION_ALL, parts, source.part_count);
}

const Expr *set_lacks_key(Arena *arena, const GroupingSets *sets, const Expr *set, uint32_t key) {
    const Expr **operands = ARENA_NEW(arena, const Expr *, (size_t)sets->count + 1);
    uint32_t count = 0;
    for (uint32_t i = 0; operands && i < sets->count; i++)
        if (!has_key(sets, i, key))
            operands[++count] = set_number(arena, i);
    if (count == 0)
        return expr_constant(arena, TYPE_BOOL, (Value){0});
    operands[0] = set;
    return expr_call(arena, OP_IN, operands, count + 1);
}
