// Each rule keeps the invariant of optimize/unnest/flat.h. Selection by the tags commutes with filters and projections
// as they are; with groupings, set operations and limits once the tags are among their keys. For example,
//
//     SELECT max(b.v) FROM b WHERE b.k = a.k    ->    SELECT b.k, max(b.v) FROM b GROUP BY b.k
//     SELECT max(b.v) FROM b WHERE b.k < a.k    ->    SELECT d.k, max(b.v) FROM b JOIN d ON b.k < d.k GROUP BY d.k
//
// where d is the domain, SELECT DISTINCT k FROM a. The first is tagged by b.k, and the second by d.k.
#include "optimize/unnest/flatten.h"

#include "expr/operators.h"
#include "plan/generate_node.h"
#include "plan/window_node.h"

enum { MOST_PARTS_WALKED = 256 };

// Reads a term as an equality of the subquery's own columns with outer references.
static bool as_tag(Context *ctx, const Expr *term, Tag *tag) {
    for (uint32_t i = 0; i < 2 && expr_is_equality(term); i++) {
        const ColumnsRead own = expr_columns_read(ctx, term->operands[i]);
        const ColumnsRead other = expr_columns_read(ctx, term->operands[!i]);
        *tag = (Tag){term->operands[!i], term->operands[i], term->op == OP_NOT_DISTINCT};
        if (own.inner && !own.outer && other.outer && !other.inner)
            return true;
    }
    return false;
}

// A join that the domain does not restrict could be far larger than all that the outer rows ask for.
static bool makes_pairs(const Node *node) {
    while (keeps_rows_of_first_input(node))
        node = node->inputs[0];
    return node->kind == NODE_JOIN || node->kind == NODE_DEPENDENT_JOIN;
}

// The filter's correlated terms as further tags; NULL, with no failure, when one is not such an equality.
static const Flat *tag_by_equalities(Planner *planner, const Node *filter, const Flat *input) {
    Arena *arena = planner->arena;
    Conjuncts all = {0};
    Conjuncts own = {0};
    Tag *tags = conjuncts_add(arena, &all, filter->predicate)
                    ? ARENA_NEW(arena, Tag, (size_t)input->tag_count + all.count)
                    : NULL;
    Flat *tagged = tags ? flat_with_node(arena, input, input->node) : NULL;
    if (!tagged)
        return NULL;
    for (uint32_t i = 0; i < input->tag_count; i++)
        tags[i] = input->tags[i];
    for (uint32_t i = 0; i < all.count; i++) {
        if (!expr_columns_read(arena->ctx, all.parts[i]).outer)
            conjuncts_add(arena, &own, all.parts[i]);
        else if (!as_tag(arena->ctx, all.parts[i], &tags[tagged->tag_count++]))
            return NULL;
    }
    tagged->node = node_filtered(planner, input->node, &own);
    tagged->tags = tags;
    tagged->domain = tagged->tag_count == input->tag_count ? input->domain : NULL;
    return tagged->node ? flat_project(planner, tagged, &filter->schema, NULL, filter->schema.count) : NULL;
}

static const Flat *flatten_filter(Frame *frame, const Node *node, const Flat *input) {
    Arena *arena = frame->planner->arena;
    if (!expr_columns_read(arena->ctx, node->predicate).outer)
        return flat_with_node(arena, input, plan_filter(frame->planner, input->node, node->predicate));
    const Flat *tagged =
        input->domain == frame || makes_pairs(node) ? NULL : tag_by_equalities(frame->planner, node, input);
    if (tagged || failed(arena->ctx))
        return tagged;
    input = flat_with_domain(frame, input);
    return input ? flat_with_node(arena, input,
                                  plan_filter(frame->planner, input->node, flat_express(frame, input, node->predicate)))
                 : NULL;
}

// A cast, a logarithm and their like often fail for some rows, so they must not see those that no outer row asks for.
// Plain arithmetic seldom does, and is not worth a join with the domain. The walk has a bound.
static bool is_choosy(const Expr *expr, uint32_t *budget) {
    if (!expr_can_fail(expr))
        return false;
    const bool is_arithmetic =
        expr->kind == EXPR_CONVERT ? expr->is_implicit : expr->op >= OP_ADD && expr->op <= OP_ABS;
    bool choosy = *budget == 0 || (!is_arithmetic && expr->overload->can_fail && expr->overload->can_fail(expr));
    *budget -= *budget > 0;
    for (uint32_t i = 0; !choosy && i < expr->operand_count; i++)
        choosy = is_choosy(expr->operands[i], budget);
    return choosy;
}

static const Flat *flatten_project(Frame *frame, const Node *node, const Flat *input) {
    Arena *arena = frame->planner->arena;
    const Expr **exprs = arena_copy(arena, node->exprs, node->schema.count * sizeof(const Expr *));
    for (uint32_t i = 0; exprs && input && i < node->schema.count; i++) {
        if (!expr_columns_read(arena->ctx, exprs[i]).outer && !is_choosy(exprs[i], &(uint32_t){MOST_PARTS_WALKED}))
            continue;
        input = flat_with_domain(frame, input);
        exprs[i] = input ? flat_express(frame, input, exprs[i]) : NULL;
    }
    return flat_project(frame->planner, input, &node->schema, exprs, node->schema.count);
}

// A copy of `node` over `input`, whose tags it also has, at position `at`.
static Node *with_tags(Arena *arena, const Node *node, const Flat *input, uint32_t at) {
    Node *copy = input ? node_with_inputs(arena, node, &input->node) : NULL;
    Field *fields = copy ? ARENA_NEW(arena, Field, (size_t)node->schema.count + input->tag_count) : NULL;
    if (!fields)
        return NULL;
    for (uint32_t i = 0; i < node->schema.count; i++)
        fields[i < at ? i : i + input->tag_count] = node->schema.fields[i];
    for (uint32_t i = 0; i < input->tag_count; i++)
        fields[at + i] =
            input->node->schema.fields[schema_position(&input->node->schema, input->tags[i].column->column)];
    copy->schema = (Schema){fields, node->schema.count + input->tag_count};
    return copy;
}

// Moves an aggregate's arguments past the tags that an input has gained at position `at`.
static bool skip_tags(Arena *arena, Aggregate *aggregate, uint32_t at, uint32_t tags) {
    uint32_t *columns = ARENA_NEW(arena, uint32_t, aggregate->column_count);
    for (uint32_t i = 0; columns && i < aggregate->column_count; i++)
        columns[i] = aggregate->columns[i] + (aggregate->columns[i] >= at ? tags : 0);
    aggregate->columns = columns;
    return columns != NULL;
}

const Flat *flatten_groups(Frame *frame, const Node *aggregate) {
    Arena *arena = frame->planner->arena;
    const uint128 key = (uint128)1 << 64 | (uintptr_t)aggregate; // beside that of flatten()
    const Flat *known = memo_find(&frame->flats, key);
    if (known)
        return known;
    const uint32_t keys = aggregate->aggregate.key_count;
    const uint32_t count = aggregate->schema.count - keys;
    const Flat *input =
        flat_arranged(frame->planner, flatten(frame, aggregate->inputs[0]), &aggregate->inputs[0]->schema, keys);
    Node *grouped = with_tags(arena, aggregate, input, keys);
    Aggregate *calls = arena_copy(arena, aggregate->aggregate.aggregates, count * sizeof *calls);
    if (!input || !grouped || !calls)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        if (!skip_tags(arena, &calls[i], keys, input->tag_count))
            return NULL;
    grouped->aggregate.key_count += input->tag_count;
    grouped->aggregate.aggregates = calls;
    known = flat_with_node(arena, input, grouped);
    return known && memo_add(&frame->flats, key, known) ? known : NULL;
}

const Expr *const *over_padding(Arena *arena, const Node *aggregate) {
    const Expr **exprs = column_exprs(arena, &aggregate->schema);
    for (uint32_t i = 0; exprs && i < aggregate->schema.count; i++) {
        const Expr *empty = aggregate_over_no_rows(arena, aggregate->aggregate.aggregates[i].function, exprs[i]->type);
        exprs[i] = empty && empty->is_null ? exprs[i] : expr_binary(arena, OP_COALESCE, exprs[i], empty);
    }
    return failed(arena->ctx) ? NULL : exprs;
}

// An aggregate without keys has a row for every outer row, so the domain supplies those that have no input.
static const Flat *flatten_aggregate(Frame *frame, const Node *node) {
    Arena *arena = frame->planner->arena;
    const Flat *groups = flatten_groups(frame, node);
    if (!groups || node->aggregate.key_count)
        return groups;
    const Flat *domain = flat_of_domain(frame);
    Conjuncts terms = {0};
    if (!domain || !flat_match_domain(frame, groups, domain, &terms))
        return NULL;
    const Node *padded =
        plan_join(frame->planner, JOIN_LEFT, domain->node, groups->node, conjuncts_join(arena, &terms));
    return flat_project(frame->planner, flat_with_node(arena, domain, padded), &node->schema, over_padding(arena, node),
                        node->schema.count);
}

static bool have_same_tags(const Flat *a, const Flat *b) {
    bool same = a->tag_count == b->tag_count && a->domain == b->domain;
    for (uint32_t i = 0; same && i < a->tag_count; i++)
        same = expr_equal(a->tags[i].outer, b->tags[i].outer) && a->tags[i].nulls_match == b->tags[i].nulls_match &&
               type_equal(a->tags[i].column->type, b->tags[i].column->type);
    return same;
}

// Set operations and concatenations match columns by position, so all inputs need the same tags, last.
static const Flat *flatten_set(Frame *frame, const Node *node) {
    Planner *planner = frame->planner;
    Arena *arena = planner->arena;
    const uint32_t width = node->schema.count;
    const Flat **flats = ARENA_NEW(arena, const Flat *, node->input_count);
    const Node **inputs = ARENA_NEW(arena, const Node *, node->input_count);
    bool are_alike = true;
    for (uint32_t i = 0; flats && inputs && i < node->input_count; i++) {
        flats[i] = flatten(frame, node->inputs[i]);
        if (!flats[i])
            return NULL;
        are_alike &= have_same_tags(flats[0], flats[i]);
    }
    for (uint32_t i = 0; flats && inputs && i < node->input_count; i++) {
        flats[i] = flat_arranged(planner, are_alike ? flats[i] : flat_with_domain(frame, flats[i]),
                                 &node->inputs[i]->schema, width);
        if (!flats[i])
            return NULL;
        inputs[i] = flats[i]->node;
    }
    // The result's tags take the ids of the first input's.
    Node *set = flats && inputs ? node_with_inputs(arena, node, inputs) : NULL;
    Field *fields = set ? arena_copy(arena, inputs[0]->schema.fields, inputs[0]->schema.count * sizeof *fields) : NULL;
    if (!fields)
        return NULL;
    memcpy(fields, node->schema.fields, width * sizeof *fields);
    set->schema = (Schema){fields, inputs[0]->schema.count};
    for (uint32_t i = 1; i < node->input_count; i++)
        for (uint32_t column = width; column < set->schema.count; column++)
            fields[column].nullable |= inputs[i]->schema.fields[column].nullable;
    return flat_with_node(arena, flats[0], set);
}

// The order of a subquery's rows matters only to a limit above.
static const Flat *flatten_sort(Arena *arena, const Node *node, const Flat *input) {
    Flat *sorted = flat_with_node(arena, input, input->node);
    OrderColumn *order = ARENA_NEW(arena, OrderColumn, node->sort.key_count);
    if (!sorted || !order)
        return NULL;
    for (uint32_t i = 0; i < node->sort.key_count; i++) {
        const SortKey *key = &node->sort.keys[i];
        order[i] =
            (OrderColumn){expr_column(arena, &node->schema.fields[key->column]), key->descending, key->nulls_first};
    }
    sorted->order = order;
    sorted->order_count = node->sort.key_count;
    return failed(arena->ctx) ? NULL : sorted;
}

static const Flat *flatten_limit(Planner *planner, const Node *node, const Flat *input) {
    Arena *arena = planner->arena;
    const Flat *rows = flat_project(planner, input, &node->schema, NULL, 0);
    Node *limit = rows ? node_create(arena, NODE_GROUP_LIMIT, &rows->node->schema, &rows->node, 1) : NULL;
    SortKey *keys = ARENA_NEW(arena, SortKey, (size_t)input->tag_count + input->order_count);
    if (!limit || !keys)
        return NULL;
    const uint32_t tags = input->tag_count;
    for (uint32_t i = 0; i < tags; i++)
        keys[i].column = i;
    for (uint32_t i = 0; i < input->order_count; i++)
        keys[tags + i] =
            (SortKey){tags + node->schema.count + i, input->order[i].descending, input->order[i].nulls_first};
    limit->group_limit.group_count = tags;
    limit->group_limit.key_count = tags + input->order_count;
    limit->group_limit.keys = keys;
    limit->group_limit.offset = node->limit.offset;
    limit->group_limit.end = limit_end(node);
    return flat_with_node(arena, rows, limit);
}

// A limit whose counts are computed may differ between outer rows, and so becomes a condition on the rows' numbers.
__attribute__((noinline)) static const Node *as_condition_on_numbers(Planner *planner, const Node *limit) {
    Arena *arena = planner->arena;
    const WindowUse use = {.function = WINDOW_ROW_NUMBER,
                           .result = {.name = "row_number", .type = scalar_type(TYPE_INT64)}};
    const Expr *number = NULL;
    const Node *numbered = plan_windows(planner, limit->inputs[0], &use, 1, &number);
    const Expr **counts = column_exprs(arena, &limit->inputs[1]->schema);
    if (!numbered || !counts)
        return NULL;
    // The conversions refuse a negative count.
    const Expr *offset = expr_convert(arena, counts[0], scalar_type(TYPE_UINT64), CONVERT_EXACT);
    const Expr *rows = expr_convert(arena, counts[1], scalar_type(TYPE_UINT64), CONVERT_EXACT);
    const Expr *zero = expr_constant(arena, TYPE_INT64, (Value){0});
    const Expr *place = expr_binary(arena, OP_SUBTRACT, number, expr_binary(arena, OP_COALESCE, offset, zero));
    const Expr *is_wanted =
        expr_binary(arena, OP_AND, expr_binary(arena, OP_GREATER, place, zero),
                    expr_binary(arena, OP_LESS_EQUAL, place, expr_binary(arena, OP_COALESCE, rows, place)));
    return node_with_columns(arena, plan_join(planner, JOIN_INNER, numbered, limit->inputs[1], is_wanted),
                             &limit->schema);
}

// For a call that has no keys, and takes its rows in a subquery's order: that order becomes its `key_count` keys, if it
// matters. All rows were peers, so an edge at the peers is the partition's.
static void take_order_as_keys(WindowCall *call, uint32_t key_count) {
    if (!window_sees_ties(call))
        return;
    call->key_count += key_count;
    FrameEdge *const edges[] = {&call->frame.start, &call->frame.end};
    for (size_t i = 0; i < COUNT_OF(edges); i++)
        if (edges[i]->kind == EDGE_PEERS)
            edges[i]->kind = EDGE_UNBOUNDED;
}

// The tags become the first keys of every partition.
static const Flat *flatten_window(Planner *planner, const Node *node, const Flat *input) {
    Arena *arena = planner->arena;
    const uint32_t tags = input->tag_count;
    const uint32_t ordering = node->window.keeps_order ? input->order_count : 0;
    const Schema *columns = &node->inputs[0]->schema;
    const Flat *rows = flat_project(planner, input, columns, NULL, 0);
    Node *window = with_tags(arena, node, rows, 0);
    SortKey *keys = ARENA_NEW(arena, SortKey, (size_t)tags + ordering + node->window.key_count);
    WindowCall *calls = arena_copy(arena, node->window.calls, node->window.call_count * sizeof *calls);
    if (!window || !keys || !calls)
        return NULL;
    window->window.key_count = tags + ordering + node->window.key_count;
    for (uint32_t i = 0; i < window->window.key_count; i++)
        if (i < tags) {
            keys[i].column = i;
        } else if (ordering) {
            const OrderColumn *key = &input->order[i - tags];
            keys[i] =
                (SortKey){.column = columns->count + i, .descending = key->descending, .nulls_first = key->nulls_first};
        } else {
            keys[i] = node->window.keys[i - tags];
            keys[i].column += tags;
        }
    for (uint32_t i = 0; i < node->window.call_count; i++) {
        if (ordering)
            take_order_as_keys(&calls[i], ordering);
        calls[i].partition_count += tags;
        calls[i].key_count += tags;
        if (!skip_tags(arena, &calls[i].aggregate, 0, tags))
            return NULL;
    }
    window->window.keys = keys;
    window->window.keeps_order = false;
    window->window.calls = calls;
    return flat_unordered(arena, rows, window);
}

// The tags come first, among the columns that are the same in all copies.
static const Flat *flatten_expand(Planner *planner, const Node *node, const Flat *input) {
    const Flat *rows = flat_arranged(planner, input, &node->inputs[0]->schema, 0);
    return flat_with_node(planner->arena, rows, with_tags(planner->arena, node, rows, 0));
}

// All the columns of the input pass, and the place becomes the last key of the order.
static const Flat *flatten_generate(Arena *arena, const Node *node, const Flat *input) {
    const Schema *passed = &input->node->schema;
    const uint32_t added = node->generate.count + 1;
    Node *copy = node_with_inputs(arena, node, &input->node);
    Field *fields = ARENA_NEW(arena, Field, (size_t)passed->count + added);
    OrderColumn *order = ARENA_NEW(arena, OrderColumn, (size_t)input->order_count + 1);
    Flat *flat = flat_with_node(arena, input, copy);
    if (!copy || !fields || !order || !flat)
        return NULL;
    memcpy(mempcpy(fields, passed->fields, passed->count * sizeof *fields),
           node->schema.fields + generate_passed_count(node), added * sizeof *fields);
    copy->schema = (Schema){fields, passed->count + added};
    for (uint32_t i = 0; i < input->order_count; i++)
        order[i] = input->order[i];
    order[flat->order_count++].column = expr_column(arena, &fields[copy->schema.count - 1]);
    flat->order = order;
    return failed(arena->ctx) ? NULL : flat;
}

// For a node with one input. Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static const Flat *flatten_over(Frame *frame, const Node *node, const Flat *input) {
    Arena *arena = frame->planner->arena;
    switch (node->kind) {
    case NODE_FILTER: return flatten_filter(frame, node, input);
    case NODE_PROJECT: return flatten_project(frame, node, input);
    case NODE_SORT: return flatten_sort(arena, node, input);
    case NODE_LIMIT: return flatten_limit(frame->planner, node, input);
    case NODE_WINDOW: return flatten_window(frame->planner, node, input);
    case NODE_GENERATE: return flatten_generate(arena, node, input);
    case NODE_EXPAND: return flatten_expand(frame->planner, node, input);
    default: abort(); // the binder puts no other kind into a subquery
    }
}

// Only the subqueries below it change.
static const Flat *flatten_independent(Frame *frame, const Node *node) {
    Arena *arena = frame->planner->arena;
    const Node **inputs = ARENA_NEW(arena, const Node *, node->input_count);
    bool changed = false;
    for (uint32_t i = 0; inputs && i < node->input_count; i++) {
        const Flat *input = flatten(frame, node->inputs[i]);
        if (!input)
            return NULL;
        inputs[i] = input->node;
        changed |= inputs[i] != node->inputs[i];
    }
    Flat *flat = inputs ? ARENA_NEW(arena, Flat, 1) : NULL;
    if (flat)
        flat->node = changed ? node_with_inputs(arena, node, inputs) : node;
    return flat && flat->node ? flat : NULL;
}

static const Flat *flatten_anew(Frame *frame, const Node *node) {
    if (node->kind == NODE_DEPENDENT_JOIN)
        return flatten_dependent_join(frame, node);
    if (!frame->parent && node->kind != NODE_GENERATE) // whose order a limit in a subquery may take
        return flatten_independent(frame, node);
    if (node->kind == NODE_LIMIT && node->input_count > 1)
        return flatten(frame, as_condition_on_numbers(frame->planner, node));
    switch (node->kind) {
    case NODE_JOIN: return flatten_join(frame, node);
    case NODE_RECURSION: return flatten_recursion(frame, node);
    case NODE_AGGREGATE: return flatten_aggregate(frame, node);
    case NODE_CONCAT:
    case NODE_SET: return flatten_set(frame, node);
    default: break;
    }
    const Flat *input = flatten(frame, node->inputs[0]);
    return input ? flatten_over(frame, node, input) : NULL;
}

const Flat *flatten(Frame *frame, const Node *node) {
    if (!node)
        return NULL;
    while (frame->parent && !depends_on(frame->analysis, node, frame->own))
        frame = frame->parent;
    const Flat *flat = memo_find(&frame->flats, (uintptr_t)node);
    if (flat || failed(frame->planner->arena->ctx))
        return flat;
    flat = flatten_anew(frame, node);
    // The outer references may have been read only by values that a test for rows has dropped.
    if (flat && frame->parent && flat->tag_count == 0)
        flat = flat_with_domain(frame, flat);
    return flat && memo_add(&frame->flats, (uintptr_t)node, flat) ? flat : NULL;
}
