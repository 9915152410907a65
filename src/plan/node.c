#include "plan/node.h"

#include "plan/build.h"
#include "plan/generate_node.h"

// Walks over a plan recurse.
enum { DEEPEST_PLAN = 10 * LIMIT_NESTING };

Node *node_create(Arena *arena, NodeKind kind, const Schema *schema, const Node *const *inputs, uint32_t count) {
    Node *node = ARENA_NEW(arena, Node, 1);
    const Node **kept = ARENA_NEW(arena, const Node *, count);
    if (!node || !kept || !schema->fields)
        return NULL;
    *node = (Node){.kind = kind, .schema = *schema, .input_count = count, .inputs = kept, .depth = 1, .size = 1};
    for (uint32_t i = 0; i < count; i++) {
        kept[i] = inputs[i];
        if (!inputs[i])
            return NULL;
        node->depth = (uint32_t)max_u64(node->depth, inputs[i]->depth + 1);
        node->size = (uint32_t)min_u64((uint64_t)node->size + inputs[i]->size, UINT32_MAX);
        node->varies |= inputs[i]->varies && (kind != NODE_RECURSION || i == 0);
        if (node->depth > DEEPEST_PLAN) {
            record_failure(arena->ctx, STATUS_USAGE,
                           "the query is too large: its plan is more than %d steps deep; "
                           "write a part of it to a file first",
                           DEEPEST_PLAN);
            return NULL;
        }
    }
    return node;
}

Node *node_with_inputs(Arena *arena, const Node *original, const Node *const *inputs) {
    Node *node = node_create(arena, original->kind, &original->schema, inputs, original->input_count);
    if (node) {
        const Node linked = *node;
        *node = *original;
        node->inputs = linked.inputs;
        node->depth = original->input_count ? linked.depth : original->depth;
        node->size = original->input_count ? linked.size : original->size;
        node->varies = original->input_count ? linked.varies : original->varies;
    }
    return node;
}

const Node *node_computing(Arena *arena, const Node *input, const Schema *columns, const Expr *const *exprs) {
    Node *project = exprs && !failed(arena->ctx) ? node_create(arena, NODE_PROJECT, columns, &input, 1) : NULL;
    if (project)
        project->exprs = exprs;
    return project;
}

const Node *node_with_columns(Arena *arena, const Node *input, const Schema *columns) {
    return node_computing(arena, input, columns, column_exprs(arena, columns));
}

const Node *node_filtered(Planner *planner, const Node *node, const Conjuncts *conditions) {
    return conditions->count ? plan_filter(planner, node, conjuncts_join(planner->arena, conditions)) : node;
}

const Node *node_padded(Planner *planner, const Node *input, const Schema *columns) {
    Arena *arena = planner->arena;
    const Expr **exprs = column_exprs(arena, columns);
    const char **names = ARENA_NEW(arena, const char *, columns->count);
    if (!input || !exprs || !names)
        return NULL;
    for (uint32_t i = 0; i < columns->count; i++) {
        names[i] = columns->fields[i].name;
        if (!schema_has(&input->schema, columns->fields[i].id))
            exprs[i] = expr_null(arena, columns->fields[i].type);
    }
    return plan_project(planner, input, exprs, names, columns->count);
}

const Node *node_concatenated(Planner *planner, const Schema *columns, const Node **parts, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        parts[i] = node_padded(planner, parts[i], columns);
    Node *all = node_create(planner->arena, NODE_CONCAT, columns, parts, count);
    if (all)
        all->set = SET_UNION_ALL;
    return all;
}

const Node *with_marker(Planner *planner, const Node *node, const Expr **marker) {
    Arena *arena = planner->arena;
    const uint32_t width = node ? node->schema.count : 0;
    Field *fields = ARENA_NEW(arena, Field, (size_t)width + 1);
    if (!node || !fields)
        return NULL;
    memcpy(fields, node->schema.fields, width * sizeof *fields);
    fields[width] = (Field){planner->next_id++, "match", scalar_type(TYPE_BOOL), false, NULL};
    const Expr **exprs = column_exprs(arena, &(Schema){fields, width + 1});
    if (!exprs)
        return NULL;
    *marker = exprs[width];
    exprs[width] = expr_constant(arena, TYPE_BOOL, (Value){.integer = 1});
    return node_computing(arena, node, &(Schema){fields, width + 1}, exprs);
}

const Expr **column_exprs(Arena *arena, const Schema *schema) {
    const Expr **exprs = ARENA_NEW(arena, const Expr *, schema->count);
    for (uint32_t i = 0; exprs && i < schema->count; i++) {
        exprs[i] = expr_column(arena, &schema->fields[i]);
        if (!exprs[i])
            return NULL;
    }
    return exprs;
}

const Node *plan_scan(Planner *planner, const Table *table) {
    Field *fields = table ? ARENA_NEW(planner->arena, Field, table->column_count) : NULL;
    if (!fields)
        return NULL;
    for (uint32_t i = 0; i < table->column_count; i++) {
        fields[i] = table->columns[i].field;
        fields[i].id = planner->next_id++;
    }
    Node *node = node_create(planner->arena, NODE_SCAN, &(Schema){fields, table->column_count}, NULL, 0);
    if (node)
        node->scan.table = table;
    return node;
}

static const Node *range_node(Planner *planner, int64_t first, int64_t end, int64_t step, bool is_closed) {
    if (step == 0) {
        (void)fail_zero_step(planner->arena->ctx, STATUS_USAGE);
        return NULL;
    }
    const Field column = {planner->next_id++, "i", scalar_type(TYPE_INT64), false, NULL};
    Node *node = node_create(planner->arena, NODE_RANGE,
                             &(Schema){arena_copy(planner->arena, &column, sizeof column), 1}, NULL, 0);
    if (!node)
        return NULL;
    node->range.first = first;
    node->range.step = step;
    node->range.rows = range_length(first, end, step, is_closed);
    return node;
}

const Node *plan_range(Planner *planner, int64_t first, int64_t end, int64_t step) {
    return range_node(planner, first, end, step, false);
}

const Node *plan_closed_range(Planner *planner, int64_t first, int64_t end, int64_t step) {
    return range_node(planner, first, end, step, true);
}

static const Expr *as_condition(Arena *arena, const Expr *expr) {
    if (expr && expr->type.kind != TYPE_NULL && !type_equal(expr->type, scalar_type(TYPE_BOOL))) {
        const char *text = expr_text(arena, expr);
        record_failure(arena->ctx, STATUS_USAGE,
                       "a condition must be true or false, but %s is %s; compare it with a value", text ? text : "",
                       type_name(expr->type).text);
        return NULL;
    }
    return expr_convert(arena, expr, scalar_type(TYPE_BOOL), CONVERT_EXACT);
}

const Node *plan_filter(Planner *planner, const Node *input, const Expr *predicate) {
    predicate = as_condition(planner->arena, predicate);
    Node *node = input && predicate ? node_create(planner->arena, NODE_FILTER, &input->schema, &input, 1) : NULL;
    if (node)
        node->predicate = predicate;
    return node;
}

const Node *plan_project(Planner *planner, const Node *input, const Expr *const *exprs, const char *const *names,
                         uint32_t count) {
    Arena *arena = planner->arena;
    Field *fields = ARENA_NEW(arena, Field, count);
    const Expr **kept = ARENA_NEW(arena, const Expr *, count);
    if (!input || !exprs || !fields || !kept)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        kept[i] = exprs[i] && exprs[i]->type.kind == TYPE_NULL ? expr_null(arena, scalar_type(TYPE_INT32)) : exprs[i];
        if (!kept[i] || !names[i])
            return NULL;
        fields[i] = (Field){planner->next_id++, names[i], kept[i]->type, expr_nullable(kept[i], &input->schema), NULL};
        const uint32_t source =
            kept[i]->kind == EXPR_COLUMN ? schema_position(&input->schema, kept[i]->column) : UINT32_MAX;
        if (source < input->schema.count)
            fields[i].origin = input->schema.fields[source].origin;
    }
    Node *node = node_create(arena, NODE_PROJECT, &(Schema){fields, count}, &input, 1);
    if (node)
        node->exprs = kept;
    return node;
}

const Node *plan_join(Planner *planner, JoinKind kind, const Node *left, const Node *right, const Expr *condition) {
    if (condition)
        condition = as_condition(planner->arena, condition);
    if (!left || !right || failed(planner->arena->ctx))
        return NULL;
    const Node *const inputs[] = {left, right};
    const uint32_t count = left->schema.count + (join_makes_pairs(kind) ? right->schema.count : 0);
    Field *fields = ARENA_NEW(planner->arena, Field, count);
    for (uint32_t i = 0; fields && i < count; i++) {
        const Side side = i < left->schema.count ? LEFT : RIGHT;
        fields[i] = inputs[side]->schema.fields[side == LEFT ? i : i - left->schema.count];
        fields[i].nullable |= join_keeps_unmatched(kind, other_side(side));
    }
    Node *node = node_create(planner->arena, NODE_JOIN, &(Schema){fields, count}, inputs, 2);
    if (node) {
        node->join.kind = kind;
        node->join.condition = condition;
    }
    return node;
}

const Node *plan_sort(Planner *planner, const Node *input, const SortKey *keys, uint32_t count) {
    Node *node = input ? node_create(planner->arena, NODE_SORT, &input->schema, &input, 1) : NULL;
    if (!node)
        return NULL;
    node->sort.key_count = count;
    node->sort.keys = arena_copy(planner->arena, keys, count * sizeof *keys);
    node->sort.wanted = NO_LIMIT;
    node->sort.settles_ties = true;
    return node->sort.keys ? node : NULL;
}

// Tells a sort below any projections that only its first rows are used.
static const Node *wanting(Arena *arena, const Node *node, uint64_t rows) {
    if (node->kind != NODE_PROJECT && node->kind != NODE_SORT)
        return node;
    const Node *input = node->kind == NODE_PROJECT ? wanting(arena, node->inputs[0], rows) : node->inputs[0];
    Node *copy = node_with_inputs(arena, node, &input);
    if (copy && node->kind == NODE_SORT)
        copy->sort.wanted = rows;
    return copy;
}

// Whether all its rows are made from lone ones, as those of VALUES are. They arise in turn on the same rank.
static bool is_listed(const Node *node) {
    const bool listed = node->kind == NODE_RANGE
                            ? node->range.rows <= 1
                            : node->kind == NODE_FILTER || node->kind == NODE_PROJECT || node->kind == NODE_GENERATE;
    return listed && (node->input_count == 0 || is_listed(node->inputs[0]));
}

bool has_fixed_order(const Node *node) {
    if (node->kind == NODE_CONCAT) {
        uint32_t listed = 0;
        while (listed < node->input_count && is_listed(node->inputs[listed]))
            listed++;
        return listed == node->input_count;
    }
    const bool keeps_order = node->kind == NODE_FILTER || node->kind == NODE_PROJECT || node->kind == NODE_GENERATE ||
                             (node->kind == NODE_LIMIT && node->input_count == 1) ||
                             (node->kind == NODE_WINDOW && node->window.keeps_order);
    if (keeps_order)
        return has_fixed_order(node->inputs[0]);
    return node->kind == NODE_SCAN || node->kind == NODE_RANGE || node->kind == NODE_SORT;
}

uint64_t limit_end(const Node *limit) {
    return limit->limit.rows + min_u64(limit->limit.offset, NO_LIMIT - limit->limit.rows);
}

const Node *plan_limit(Planner *planner, const Node *input, uint64_t offset, uint64_t rows) {
    const Node limit = {.limit = {offset, rows}};
    input = input ? wanting(planner->arena, input, limit_end(&limit)) : NULL;
    Node *node = input ? node_create(planner->arena, NODE_LIMIT, &input->schema, &input, 1) : NULL;
    if (node)
        node->limit = limit.limit;
    return node;
}

const Node *plan_limit_by(Planner *planner, const Node *input, const Node *counts) {
    Node *node =
        input ? node_create(planner->arena, NODE_LIMIT, &input->schema, (const Node *const[]){input, counts}, 2) : NULL;
    if (node)
        node->limit.rows = NO_LIMIT;
    return node;
}

static Node *node_shaped(Planner *planner, NodeKind kind, const Schema *shape, const Node *const *inputs,
                         uint32_t count) {
    Field *fields = arena_copy(planner->arena, shape->fields, shape->count * sizeof *fields);
    for (uint32_t i = 0; fields && i < shape->count; i++)
        fields[i].id = planner->next_id++;
    return node_create(planner->arena, kind, &(Schema){fields, shape->count}, inputs, count);
}

const Node *plan_new_rows(Planner *planner, const Schema *shape) {
    Node *node = node_shaped(planner, NODE_NEW_ROWS, shape, NULL, 0);
    if (node)
        node->varies = true;
    return node;
}

const Node *plan_user_job(Planner *planner, const UserJob *job, const Node *const *inputs, const Schema *result) {
    Node *node = node_shaped(planner, NODE_USER_JOB, result, inputs, job->input_count);
    if (node)
        node->job = job;
    return node;
}

const Node *plan_recursion(Planner *planner, const Schema *shape, const Node *base, const Node *step,
                           bool keeps_duplicates) {
    Node *node = node_shaped(planner, NODE_RECURSION, shape, (const Node *const[]){base, step}, 2);
    if (node)
        node->keeps_duplicates = keeps_duplicates;
    return node;
}
