#include "plan/node.h"

#include "plan/rewrite.h"

Node *node_create(Arena *arena, NodeKind kind, const Schema *schema, const Node *const *inputs, uint32_t count) {
    Node *node = ARENA_NEW(arena, Node, 1);
    const Node **kept = ARENA_NEW(arena, const Node *, count);
    if (!node || !kept || !schema->fields)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        kept[i] = inputs[i];
        if (!inputs[i])
            return NULL;
    }
    *node = (Node){.kind = kind, .schema = *schema, .input_count = count, .inputs = kept};
    return node;
}

Node *node_with_inputs(Arena *arena, const Node *original, const Node *const *inputs) {
    Node *node = node_create(arena, original->kind, &original->schema, inputs, original->input_count);
    if (node) {
        const Node *const *kept = node->inputs;
        *node = *original;
        node->inputs = kept;
    }
    return node;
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
        if (kept[i]->kind == EXPR_COLUMN)
            fields[i].origin = input->schema.fields[schema_position(&input->schema, kept[i]->column)].origin;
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

const Node *plan_optimize(Planner *planner, const Node *root) {
    const Node *filtered = root ? push_filters(planner, root) : NULL;
    return filtered ? prune_columns(planner, filtered) : NULL;
}
