// Eager aggregation, after Yan and Larson, "Eager Aggregation and Lazy Aggregation".
//
//     SELECT c.nation, sum(o.price) FROM customer c JOIN orders o ON o.customer = c.id GROUP BY c.nation
//
// All arguments come from one input of the joins, here `orders`. It is grouped first, by those of its columns that the
// joins and the keys read, into unfinished states. The joins then treat a group as they would have treated each of its
// rows, and the aggregation above them merges the states. Those merge exactly, so no bit changes.
//
// Rows without a partner are now folded too, so no argument may be able to fail. A row that an outer join pads has no
// state, which is right only for arguments that would have been NULL.
#include "optimize/estimate/estimate.h"
#include "optimize/estimate/join_input.h"
#include "optimize/estimate/sample.h"
#include "optimize/joins/joins.h"
#include "reduce/group/accumulator.h"

enum { LONGEST_PATH = 16, DEEPEST_PROJECTION = 4 };

// States are wider than values, and folding takes time too.
static const double LEAST_ROWS_PER_GROUP = 8;

// So many bytes of groups never fill a combiner. More are shuffled, which pays only where the join would have been.
static const double CACHED_GROUP_BYTES = 2 << 20;

typedef struct {
    Planner *planner;
    const Node *aggregate;
    const Expr **exprs;             // the columns of its input, in terms of the first node of the path
    Schema arguments;               // the columns that its arguments read there
    const Node *path[LONGEST_PATH]; // the joins and filters down to the source
    uint32_t sides[LONGEST_PATH];
    uint32_t length;
    const Node *source; // the input that has all the arguments
    bool is_padded;
} Eager;

static uint32_t key_count(const Eager *eager) {
    return eager->aggregate->aggregate.key_count;
}

static uint32_t call_count(const Eager *eager) {
    return eager->aggregate->schema.count - key_count(eager);
}

static uint32_t argument_count(const Eager *eager) {
    return eager->aggregate->inputs[0]->schema.count - key_count(eager);
}

// Returns the node below the projections.
static const Node *look_through_projections(Eager *eager) {
    Arena *arena = eager->planner->arena;
    const Node *node = eager->aggregate->inputs[0];
    const uint32_t count = node->schema.count;
    eager->exprs = column_exprs(arena, &node->schema);
    for (uint32_t depth = 0; node->kind == NODE_PROJECT && depth < DEEPEST_PROJECTION; depth++, node = node->inputs[0])
        for (uint32_t i = 0; !failed(arena->ctx) && i < count; i++)
            eager->exprs[i] = expr_substitute(arena, eager->exprs[i], &node->schema, node->exprs);
    return node;
}

static bool has_arguments(const Eager *eager, const Node *node) {
    bool has = true;
    for (uint32_t i = 0; i < eager->arguments.count; i++)
        has &= schema_has(&node->schema, eager->arguments.fields[i].id);
    return has;
}

// count(*) alone can be taken from either side, and gains most on the larger.
static bool find_source(Eager *eager, const Node *node) {
    Arena *arena = eager->planner->arena;
    uint32_t joined_length = 0;
    for (; eager->length < LONGEST_PATH && (is_plain_join(node) || node->kind == NODE_FILTER); eager->length++) {
        Side side = LEFT;
        if (node->kind == NODE_JOIN) {
            if (join_makes_pairs(node->join.kind) && has_arguments(eager, node->inputs[RIGHT]) &&
                (eager->arguments.count > 0 ||
                 estimate_plan(arena, node->inputs[RIGHT]).rows > estimate_plan(arena, node->inputs[LEFT]).rows))
                side = RIGHT;
            if (!has_arguments(eager, node->inputs[side]))
                break;
            eager->is_padded |= join_keeps_unmatched(node->join.kind, other_side(side));
            eager->source = node->inputs[side];
            joined_length = eager->length + 1;
        }
        eager->path[eager->length] = node;
        eager->sides[eager->length] = side;
        node = node->inputs[side];
    }
    eager->length = joined_length;
    return joined_length > 0;
}

static bool calls_allow(const Eager *eager) {
    bool allows = true;
    for (uint32_t i = 0; i < call_count(eager); i++) {
        const Aggregate *call = &eager->aggregate->aggregate.aggregates[i];
        const AggregateInfo *info = aggregate_info(call->function);
        allows &=
            !call->options && !info->is_holistic && !info->sees_nulls && !(eager->is_padded && info->takes_no_argument);
    }
    for (uint32_t i = 0; i < argument_count(eager); i++) {
        const Expr *argument = eager->exprs[key_count(eager) + i];
        allows &= !expr_can_fail(argument) && (!eager->is_padded || argument->kind == EXPR_COLUMN);
    }
    return allows;
}

// The columns of the source that are needed above it. There are none if one is a float, since grouping would change its
// -0.0 to 0.0.
static Schema needed_columns(const Eager *eager) {
    Arena *arena = eager->planner->arena;
    const Expr **exprs = ARENA_NEW(arena, const Expr *, (size_t)key_count(eager) + eager->length);
    uint32_t count = 0;
    for (; exprs && count < key_count(eager); count++)
        exprs[count] = eager->exprs[count];
    for (uint32_t i = 0; exprs && i < eager->length; i++) {
        exprs[count] = eager->path[i]->kind == NODE_JOIN ? eager->path[i]->join.condition : eager->path[i]->predicate;
        count += exprs[count] != NULL;
    }
    Schema needed = {0};
    bool are_exact = exprs && columns_read(arena, exprs, count, &eager->source->schema, &needed);
    for (uint32_t i = 0; are_exact && i < needed.count; i++)
        are_exact = !kind_is_float(type_unnested(needed.fields[i].type).kind);
    return are_exact ? needed : (Schema){0};
}

// Makes one of the aggregation's calls a step that gives states, over columns that lie `shift` places further on.
static bool give_states(const Eager *eager, uint32_t shift, Aggregate *call, Field *state) {
    Arena *arena = eager->planner->arena;
    Type *types = ARENA_NEW(arena, Type, MOST_ARGUMENTS);
    uint32_t *columns = ARENA_NEW(arena, uint32_t, MOST_ARGUMENTS);
    if (!types || !columns)
        return false;
    for (uint32_t i = 0; i < call->column_count; i++) {
        types[i] = eager->aggregate->inputs[0]->schema.fields[call->columns[i]].type;
        columns[i] = call->columns[i] + shift;
    }
    const Accumulator accumulator = accumulator_for(arena->ctx, call->function, types, true);
    const Field partial = accumulator_partial_field(&accumulator);
    *state = (Field){eager->planner->next_id++, state->name, partial.type, partial.nullable, NULL};
    call->columns = columns;
    // The states are the same, and the column need not be read.
    if (call->function == AGGREGATE_COUNT && !expr_nullable(eager->exprs[columns[0] - shift], &eager->source->schema))
        *call = (Aggregate){.function = AGGREGATE_COUNT_ROWS};
    call->options =
        arena_copy(arena, &(AggregateOptions){.stepped = types, .gives_states = true}, sizeof(AggregateOptions));
    return call->options != NULL;
}

static const Node *group_source(const Eager *eager, const Schema *needed) {
    Arena *arena = eager->planner->arena;
    const Node *aggregate = eager->aggregate;
    const uint32_t width = needed->count + argument_count(eager);
    Field *inputs = ARENA_NEW(arena, Field, width);
    const Expr **exprs = ARENA_NEW(arena, const Expr *, width);
    Field *fields = ARENA_NEW(arena, Field, (size_t)needed->count + call_count(eager));
    Aggregate *calls = arena_copy(arena, aggregate->aggregate.aggregates, call_count(eager) * sizeof *calls);
    if (failed(arena->ctx))
        return NULL;
    for (uint32_t i = 0; i < needed->count; i++) {
        fields[i] = inputs[i] = needed->fields[i];
        exprs[i] = expr_column(arena, &inputs[i]);
    }
    for (uint32_t i = needed->count, from = key_count(eager); i < width; i++, from++) {
        exprs[i] = eager->exprs[from];
        inputs[i] = (Field){eager->planner->next_id++, aggregate->inputs[0]->schema.fields[from].name, exprs[i]->type,
                            expr_nullable(exprs[i], &eager->source->schema), NULL};
    }
    for (uint32_t i = 0; i < call_count(eager); i++) {
        fields[needed->count + i] = aggregate->schema.fields[key_count(eager) + i];
        if (!give_states(eager, needed->count - key_count(eager), &calls[i], &fields[needed->count + i]))
            return NULL;
    }
    const Node *rows = node_computing(arena, eager->source, &(Schema){inputs, width}, exprs);
    Node *groups = node_create(arena, NODE_AGGREGATE, &(Schema){fields, needed->count + call_count(eager)}, &rows, 1);
    if (groups) {
        groups->aggregate.key_count = needed->count;
        groups->aggregate.aggregates = calls;
    }
    return groups;
}

// Collective.
static bool pays(const Eager *eager, const Node *groups) {
    const Planner *planner = eager->planner;
    Arena *arena = planner->arena;
    const Node *sized = size_groups(arena, groups);
    if (!sized || !(sized->sampled_rows > 0) ||
        sized->sampled_rows * LEAST_ROWS_PER_GROUP > sample_table_rows(eager->source))
        return false;
    const Node *source = size_join_input(arena, eager->source);
    const Estimate rows = source ? estimate_plan(arena, source) : (Estimate){0};
    if (sized->sampled_rows * LEAST_ROWS_PER_GROUP > rows.rows)
        return false;
    if (sized->sampled_rows * (double)(schema_row_bytes(&groups->schema) + 2 * sizeof(uint64_t)) <= CACHED_GROUP_BYTES)
        return true;
    const Node *join = eager->path[eager->length - 1];
    const Side other = other_side((Side)eager->sides[eager->length - 1]);
    const Node *partner = eager->length == 1 ? size_join_input(arena, join->inputs[other]) : NULL;
    const Estimate partners = partner ? estimate_plan(arena, partner) : (Estimate){0};
    return partner && (join_tracks_matches(join->join.kind, other) ||
                       !broadcast_pays(arena->ctx, estimate_bytes(&partners), estimate_bytes(&rows),
                                       planner->ranks ? planner->ranks : arena->ctx->ranks));
}

static const Node *join_groups(const Eager *eager, const Node *rows) {
    for (uint32_t i = eager->length; rows && i-- > 0;) {
        const Node *step = eager->path[i];
        const bool is_left = eager->sides[i] == LEFT;
        rows = step->kind == NODE_FILTER
                   ? plan_filter(eager->planner, rows, step->predicate)
                   : plan_join(eager->planner, step->join.kind, is_left ? rows : step->inputs[LEFT],
                               is_left ? step->inputs[RIGHT] : rows, step->join.condition);
    }
    return rows;
}

static const Node *merge_states(const Eager *eager, const Node *groups) {
    Arena *arena = eager->planner->arena;
    const Node *aggregate = eager->aggregate;
    const Node *joined = join_groups(eager, groups);
    const uint32_t width = aggregate->schema.count;
    Field *inputs = ARENA_NEW(arena, Field, width);
    const Expr **exprs = ARENA_NEW(arena, const Expr *, width);
    Aggregate *calls = ARENA_NEW(arena, Aggregate, call_count(eager));
    uint32_t *columns = ARENA_NEW(arena, uint32_t, call_count(eager));
    AggregateOptions *options = ARENA_NEW(arena, AggregateOptions, call_count(eager));
    if (!joined || failed(arena->ctx))
        return NULL;
    for (uint32_t i = 0; i < key_count(eager); i++) {
        inputs[i] = aggregate->inputs[0]->schema.fields[i];
        exprs[i] = eager->exprs[i];
    }
    for (uint32_t i = 0; i < call_count(eager); i++) {
        const Aggregate *first_step = &groups->aggregate.aggregates[i];
        const ColumnId state = groups->schema.fields[groups->aggregate.key_count + i].id;
        columns[i] = key_count(eager) + i;
        inputs[columns[i]] = joined->schema.fields[schema_position(&joined->schema, state)];
        exprs[columns[i]] = expr_column(arena, &inputs[columns[i]]);
        options[i] = (AggregateOptions){.stepped = first_step->options->stepped, .takes_states = true};
        calls[i] = (Aggregate){aggregate->aggregate.aggregates[i].function, 1, &columns[i], &options[i]};
    }
    const Node *rows = node_computing(arena, joined, &(Schema){inputs, width}, exprs);
    Node *merged = node_with_inputs(arena, aggregate, &rows);
    if (merged)
        merged->aggregate.aggregates = calls;
    return merged;
}

// Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static const Node *rewrite(Planner *planner, const Node *aggregate) {
    Arena *arena = planner->arena;
    const Node *below = aggregate->inputs[0];
    while (below->kind == NODE_PROJECT || below->kind == NODE_FILTER)
        below = below->inputs[0];
    if (!is_plain_join(below) || aggregate->varies)
        return aggregate;
    Eager eager = {.planner = planner, .aggregate = aggregate};
    below = look_through_projections(&eager);
    if (failed(arena->ctx) ||
        !columns_read(arena, eager.exprs + key_count(&eager), argument_count(&eager), &below->schema, &eager.arguments))
        return NULL;
    if (!find_source(&eager, below) || !calls_allow(&eager))
        return aggregate;
    const Schema needed = needed_columns(&eager);
    const Node *groups = needed.count ? group_source(&eager, &needed) : NULL;
    const Node *result = groups && (arena->ctx->settings.eager == USE_ALWAYS || pays(&eager, groups))
                             ? merge_states(&eager, groups)
                             : aggregate;
    return failed(arena->ctx) ? NULL : result;
}

const Node *aggregate_before_joins(Planner *planner, const Node *root) {
    Arena *arena = planner->arena;
    const Node **inputs = ARENA_NEW(arena, const Node *, root->input_count);
    for (uint32_t i = 0; inputs && i < root->input_count && !failed(arena->ctx); i++)
        inputs[i] = aggregate_before_joins(planner, root->inputs[i]);
    const Node *node = inputs ? node_with_inputs(arena, root, inputs) : NULL;
    return node && node->kind == NODE_AGGREGATE && node->schema.count > node->aggregate.key_count
               ? rewrite(planner, node)
               : node;
}
