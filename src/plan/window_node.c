// Builds the nodes for the window functions of one SELECT.
//
// A sort serves every function whose keys are its first ones, with the partition's in any order. So the functions are
// taken from the most keys to the fewest, and each joins the first sort that serves it. An aggregate of whole
// partitions that finds no sort needs none:
//
//     SELECT x - avg(x) OVER (PARTITION BY k) FROM t
//     SELECT x - a FROM t JOIN (SELECT k AS g, avg(x) a FROM t GROUP BY k) ON k IS NOT DISTINCT FROM g
#include "plan/window_node.h"

#include "plan/build.h"

// Uses that share a sort, or a grouping.
typedef struct {
    const WindowUse *leader; // whose keys they share
    bool groups;
    uint32_t *members;
    uint32_t count;
} Share;

typedef struct {
    Planner *planner;
    const WindowUse *uses;
    const Expr **results;
    Share *shares;
    uint32_t share_count;
} Builder;

static bool has_key(const OrderColumn *keys, uint32_t count, const Expr *key) {
    for (uint32_t i = 0; i < count; i++)
        if (expr_equal(keys[i].column, key))
            return true;
    return false;
}

static bool partitions_by(const WindowUse *use, const OrderColumn *keys) {
    for (uint32_t i = 0; i < use->partition_count; i++)
        if (!has_key(keys, use->partition_count, use->keys[i].column) ||
            !has_key(use->keys, use->partition_count, keys[i].column))
            return false;
    return true;
}

static bool covers_partitions(const WindowUse *use) {
    const FrameEdge edges[] = {use->frame.start, use->frame.end};
    // Without an order of its own, string_agg() takes the window's, which a grouping would lose.
    const bool reads_order = use->call.function == AGGREGATE_STRING_AGG && !use->call.options->order_count &&
                             !use->call.distinct && use->key_count > use->partition_count;
    bool covers = use->function == WINDOW_AGGREGATE && !reads_order;
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        covers &=
            edges[i].kind == EDGE_UNBOUNDED || (edges[i].kind == EDGE_PEERS && use->key_count == use->partition_count);
    return covers;
}

// An aggregate of whole partitions does not care for their order.
static uint32_t keys_needed(const WindowUse *use) {
    return covers_partitions(use) ? use->partition_count : use->key_count;
}

static bool can_group(const WindowUse *use) {
    for (uint32_t i = 0; i < use->partition_count; i++)
        if (use->keys[i].column->type.length) // arrays with a NULL item are equal in no join
            return false;
    return covers_partitions(use);
}

static bool serves(const Share *share, const WindowUse *use) {
    const WindowUse *leader = share->leader;
    if (share->groups)
        return can_group(use) && use->partition_count == leader->partition_count && partitions_by(use, leader->keys);
    const bool wants_input_order = !use->key_count && !covers_partitions(use);
    const bool needs_all_values = use->call.distinct || aggregate_info(use->call.function)->is_holistic;
    if (keys_needed(use) > keys_needed(leader) || !partitions_by(use, leader->keys) ||
        (wants_input_order && leader->key_count) || (needs_all_values && can_group(use)))
        return false;
    for (uint32_t i = use->partition_count; i < keys_needed(use); i++)
        if (!expr_equal(use->keys[i].column, leader->keys[i].column) ||
            use->keys[i].descending != leader->keys[i].descending ||
            use->keys[i].nulls_first != leader->keys[i].nulls_first)
            return false;
    return true;
}

static bool join_share(Builder *builder, uint32_t index) {
    const WindowUse *use = &builder->uses[index];
    Share *share = builder->shares;
    while (share < builder->shares + builder->share_count && !serves(share, use))
        share++;
    if (share == builder->shares + builder->share_count)
        builder->shares[builder->share_count++] = (Share){.leader = use, .groups = can_group(use)};
    share->members = arena_grow(builder->planner->arena, share->members, share->count, sizeof(uint32_t));
    if (share->members)
        share->members[share->count++] = index;
    return share->members != NULL;
}

static int compare_needs(const void *a, const void *b, void *builder) {
    const WindowUse *uses = ((const Builder *)builder)->uses;
    const uint32_t indices[] = {*(const uint32_t *)a, *(const uint32_t *)b};
    int64_t needs[2];
    for (size_t i = 0; i < COUNT_OF(needs); i++)
        needs[i] = can_group(&uses[indices[i]]) ? -1 : (int64_t)keys_needed(&uses[indices[i]]);
    return needs[0] != needs[1] ? (needs[0] > needs[1] ? -1 : 1) : indices[0] < indices[1] ? -1 : 1;
}

// The columns of a node, and more that are computed from them.
typedef struct {
    Planner *planner;
    const Node *input;
    Field *fields;
    const Expr **exprs;
    uint32_t count;
} Extension;

// The position of a column that has the value.
static uint32_t extend(Extension *extension, const Expr *value) {
    Arena *arena = extension->planner->arena;
    const Schema *columns = &extension->input->schema;
    if (value->kind == EXPR_COLUMN && schema_has(columns, value->column))
        return schema_position(columns, value->column);
    for (uint32_t i = columns->count; i < extension->count; i++)
        if (expr_equal(extension->exprs[i], value))
            return i;
    extension->fields[extension->count] = (Field){extension->planner->next_id++, expr_text(arena, value), value->type,
                                                  expr_nullable(value, columns), NULL};
    extension->exprs[extension->count] = value;
    return extension->count++;
}

static WindowCall call_over(Extension *extension, const WindowUse *use) {
    uint32_t *columns = ARENA_NEW(extension->planner->arena, uint32_t, use->call.argument_count);
    for (uint32_t i = 0; columns && i < use->call.argument_count; i++)
        columns[i] = extend(extension, use->call.arguments[i]);
    const Aggregate aggregate = {use->call.function, use->call.argument_count, columns, use->call.options};
    return (WindowCall){
        use->function,    aggregate, needs_distinct_stage(&use->call), use->number, use->partition_count,
        keys_needed(use), use->frame};
}

static const Node *add_window(const Builder *builder, const Node *input, const Share *share) {
    Arena *arena = builder->planner->arena;
    const uint32_t key_count = keys_needed(share->leader);
    const uint32_t width = input->schema.count;
    size_t most = (size_t)width + key_count;
    for (uint32_t i = 0; i < share->count; i++)
        most += builder->uses[share->members[i]].call.argument_count;
    Extension extension = {builder->planner, input, ARENA_NEW(arena, Field, most), ARENA_NEW(arena, const Expr *, most),
                           width};
    Field *fields = ARENA_NEW(arena, Field, (size_t)width + share->count);
    SortKey *keys = ARENA_NEW(arena, SortKey, key_count);
    WindowCall *calls = ARENA_NEW(arena, WindowCall, share->count);
    if (failed(arena->ctx))
        return NULL;
    for (uint32_t i = 0; i < width; i++) {
        fields[i] = extension.fields[i] = input->schema.fields[i];
        extension.exprs[i] = expr_column(arena, &fields[i]);
    }
    for (uint32_t i = 0; i < key_count; i++) {
        const OrderColumn *key = &share->leader->keys[i];
        keys[i] = (SortKey){
            .column = extend(&extension, key->column), .descending = key->descending, .nulls_first = key->nulls_first};
    }
    for (uint32_t i = 0; i < share->count; i++) {
        const WindowUse *use = &builder->uses[share->members[i]];
        calls[i] = call_over(&extension, use);
        fields[width + i] = use->result;
        fields[width + i].id = builder->planner->next_id++;
        builder->results[share->members[i]] = expr_column(arena, &fields[width + i]);
    }
    const Node *rows = node_computing(arena, input, &(Schema){extension.fields, extension.count}, extension.exprs);
    Node *node = node_create(arena, NODE_WINDOW, &(Schema){fields, width + share->count}, &rows, 1);
    if (node) {
        node->window.key_count = key_count;
        node->window.keys = keys;
        node->window.keeps_order = !key_count && has_fixed_order(input);
        node->window.call_count = share->count;
        node->window.calls = calls;
    }
    return node;
}

// `rows` are those of `input`, with more columns.
static const Node *join_groups(const Builder *builder, const Node *rows, const Node *input, const Share *share) {
    Arena *arena = builder->planner->arena;
    const uint32_t key_count = share->leader->partition_count;
    const Expr **keys = ARENA_NEW(arena, const Expr *, key_count);
    AggregateCall *calls = ARENA_NEW(arena, AggregateCall, share->count);
    if (!keys || !calls)
        return NULL;
    for (uint32_t i = 0; i < key_count; i++)
        keys[i] = share->leader->keys[i].column;
    for (uint32_t i = 0; i < share->count; i++)
        calls[i] = builder->uses[share->members[i]].call;
    const Node *groups = plan_aggregate(builder->planner, input, keys, key_count, calls, share->count);
    const Expr **columns = groups ? column_exprs(arena, &groups->schema) : NULL;
    if (!columns)
        return NULL;
    Conjuncts equal = {0};
    for (uint32_t i = 0; i < key_count; i++)
        conjuncts_add(arena, &equal, expr_binary(arena, OP_NOT_DISTINCT, keys[i], columns[i]));
    for (uint32_t i = 0; i < share->count; i++)
        builder->results[share->members[i]] = columns[key_count + i];
    return as_window_join(arena, plan_join(builder->planner, JOIN_INNER, rows, groups, conjuncts_join(arena, &equal)));
}

const Node *as_window_join(Arena *arena, const Node *join) {
    Node *marked = join ? node_with_inputs(arena, join, join->inputs) : NULL;
    if (marked)
        marked->join.is_window = true;
    return marked;
}

const Node *plan_windows(Planner *planner, const Node *input, const WindowUse *uses, uint32_t count,
                         const Expr **results) {
    Builder builder = {planner, uses, results, ARENA_NEW(planner->arena, Share, count), 0};
    uint32_t *order = ARENA_NEW(planner->arena, uint32_t, count);
    if (!input || failed(planner->arena->ctx))
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_needs, &builder);
    for (uint32_t i = 0; i < count; i++)
        if (!join_share(&builder, order[i]))
            return NULL;
    // The fewest keys go first, since a window without any needs the order of the input.
    const Node *rows = input;
    for (uint32_t i = builder.share_count; rows && i-- > 0;)
        rows = builder.shares[i].groups ? rows : add_window(&builder, rows, &builder.shares[i]);
    for (uint32_t i = 0; rows && i < builder.share_count; i++)
        rows = builder.shares[i].groups ? join_groups(&builder, rows, input, &builder.shares[i]) : rows;
    return rows;
}

const Node *window_sort(Arena *arena, const Node *window) {
    Node *sort = node_create(arena, NODE_SORT, &window->inputs[0]->schema, window->inputs, 1);
    if (!sort)
        return NULL;
    sort->sort.key_count = window->window.key_count;
    sort->sort.keys = window->window.keys;
    sort->sort.wanted = NO_LIMIT;
    sort->sort.cut = window->window.cut;
    for (const WindowCall *call = window->window.calls; call < window->window.calls + window->window.call_count; call++)
        sort->sort.settles_ties |= window_sees_ties(call);
    return sort;
}
