// The joins that compute subqueries.
#include "front/bind/bind_state.h"

static Planner *planner_of(const BindStage *stage) {
    return stage->block->place.binding->planner;
}

static const Expr *column_at(Arena *arena, const Node *node, uint32_t position) {
    return node ? expr_column(arena, &node->schema.fields[position]) : NULL;
}

static const Expr *integer(Arena *arena, TypeKind kind, int value) {
    return expr_constant(arena, kind, (Value){.integer = value});
}

static const Expr *is_present(Arena *arena, const Expr *expr) {
    return expr_unary(arena, OP_NOT, expr_unary(arena, OP_IS_NULL, expr));
}

// Each use of a subquery has columns of its own.
static const Node *project_anew(Planner *planner, const Node *node, const Expr *const *exprs, uint32_t count) {
    const char **names = ARENA_NEW(planner->arena, const char *, count);
    for (uint32_t i = 0; names && i < count; i++)
        names[i] = exprs[i] && exprs[i]->kind == EXPR_COLUMN ? exprs[i]->name : "subquery";
    return names ? plan_project(planner, node, exprs, names, count) : NULL;
}

static const Node *first_row(Planner *planner, const Node *node) {
    const Expr *present = integer(planner->arena, TYPE_BOOL, 1);
    return plan_limit(planner, project_anew(planner, node, &present, 1), 0, 1);
}

static bool join_to(Planner *planner, const Node **node, JoinKind kind, const Node *other, const Expr *condition) {
    *node = plan_join(planner, kind, *node, other, condition);
    return *node != NULL;
}

static bool has_one_row(const Node *node) {
    while (node->kind == NODE_PROJECT)
        node = node->inputs[0];
    return (node->kind == NODE_AGGREGATE && node->aggregate.key_count == 0) ||
           (node->kind == NODE_RANGE && node->range.rows == 1);
}

static const Expr *attach_scalar(BindStage *stage, const Pending *pending) {
    Planner *planner = planner_of(stage);
    const AggregateCall only = {AGGREGATE_ONLY, pending->value, false};
    const Node *row = has_one_row(pending->node) ? project_anew(planner, pending->node, &pending->value, 1)
                                                 : plan_aggregate(planner, pending->node, NULL, 0, &only, 1);
    return join_to(planner, &stage->node, JOIN_INNER, row, NULL) ? column_at(planner->arena, row, 0) : NULL;
}

static const Expr *attach_any_row(BindStage *stage, const Pending *pending) {
    Planner *planner = planner_of(stage);
    Arena *arena = planner->arena;
    const AggregateCall count = {.function = AGGREGATE_COUNT_ROWS};
    const Node *row = plan_aggregate(planner, first_row(planner, pending->node), NULL, 0, &count, 1);
    if (!join_to(planner, &stage->node, JOIN_INNER, row, NULL))
        return NULL;
    return expr_binary(arena, OP_GREATER, column_at(arena, row, 0), integer(arena, TYPE_INT64, 0));
}

static bool is_in_schema(void *node, const Expr *column) {
    return schema_has(&(*(const Node **)node)->schema, column->column);
}

// The input that has the columns of `exprs`; only an ON condition has a choice.
static const Node **side_for(BindStage *stage, const Expr *const *exprs, uint32_t count) {
    Context *ctx = planner_of(stage)->arena->ctx;
    const Node **sides[] = {&stage->node, &stage->right};
    if (!stage->right)
        return sides[0];
    for (size_t side = 0; side < COUNT_OF(sides); side++) {
        uint32_t i = 0;
        while (i < count && expr_visit_columns(ctx, exprs[i], is_in_schema, (void *)sides[side]))
            i++;
        if (i == count)
            return sides[side];
    }
    record_failure(ctx, STATUS_USAGE,
                   "IN or EXISTS over both sides of a join is not supported in ON, unless the join is an inner one");
    return NULL;
}

// Whether `rows` has a row in which `inner` equals `outer`. It is never NULL.
static const Expr *mark_matches(Planner *planner, const Node **node, const Node *rows, const Expr *const *inner,
                                const Expr *const *outer, uint32_t count) {
    Arena *arena = planner->arena;
    const Node *keys = plan_distinct(planner, project_anew(planner, rows, inner, count));
    const Expr **terms = ARENA_NEW(arena, const Expr *, count);
    if (!keys || !terms)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        terms[i] = expr_binary(arena, OP_EQUAL, outer[i], column_at(arena, keys, i));
    if (!join_to(planner, node, JOIN_LEFT, keys, all_terms(arena, terms, count)))
        return NULL;
    return is_present(arena, column_at(arena, keys, 0));
}

// NULL exactly where `expr` compares as NULL: an array does so when any item is NULL.
static const Expr *comparable(Arena *arena, const Expr *expr) {
    return expr->type.length ? expr_binary(arena, OP_EQUAL, expr, expr) : expr;
}

// For a row whose `operand` matches nothing: whether IN is false, and not NULL.
static const Expr *surely_absent(Planner *planner, const Node **node, const Pending *pending, const Expr *operand) {
    Arena *arena = planner->arena;
    if (!expr_nullable(operand, &(*node)->schema) && !expr_nullable(pending->value, &pending->node->schema))
        return integer(arena, TYPE_BOOL, 1);
    const AggregateCall calls[] = {{.function = AGGREGATE_COUNT_ROWS},
                                   {AGGREGATE_COUNT, comparable(arena, pending->value), false}};
    const Node *counts = plan_aggregate(planner, pending->node, NULL, 0, calls, COUNT_OF(calls));
    if (!join_to(planner, node, JOIN_INNER, counts, NULL))
        return NULL;
    const Expr *rows = column_at(arena, counts, 0);
    const Expr *no_nulls = expr_binary(arena, OP_AND, is_present(arena, comparable(arena, operand)),
                                       expr_binary(arena, OP_EQUAL, rows, column_at(arena, counts, 1)));
    return expr_binary(arena, OP_OR, expr_binary(arena, OP_EQUAL, rows, integer(arena, TYPE_INT64, 0)), no_nulls);
}

// The operand of IN over the stage. A bare NULL takes the type of the subquery's column.
static const Expr *lower_operand(BindStage *stage, const Pending *pending) {
    if (pending->operand->type.kind == TYPE_NULL)
        return expr_null(planner_of(stage)->arena, pending->value->type);
    return stage_lower(stage, pending->operand);
}

static const Expr *attach_in(BindStage *stage, const Pending *pending) {
    Planner *planner = planner_of(stage);
    Arena *arena = planner->arena;
    const Expr *operand = lower_operand(stage, pending);
    const Node **node = operand ? side_for(stage, &operand, 1) : NULL;
    const Expr *found = node ? mark_matches(planner, node, pending->node, &pending->value, &operand, 1) : NULL;
    const Expr *absent = found ? surely_absent(planner, node, pending, operand) : NULL;
    if (!absent || absent->kind == EXPR_CONSTANT)
        return absent ? found : NULL;
    const Expr *const branches[] = {found, integer(arena, TYPE_BOOL, 1), absent, integer(arena, TYPE_BOOL, 0)};
    return expr_call(arena, OP_CASE, branches, COUNT_OF(branches));
}

// Reads a correlated term as `inner` = `outer`.
static bool split_term(const Binding *binding, const Pending *pending, const Expr *term, const Expr **inner,
                       const Expr **outer) {
    if (!expr_reads(binding, term, pending->first_id, UINT32_MAX).later) {
        *inner = integer(binding->arena, TYPE_BOOL, 1);
        *outer = term;
        return true;
    }
    for (uint32_t i = 0; i < 2 && term->kind == EXPR_CALL && term->op == OP_EQUAL; i++) {
        *inner = term->operands[i];
        *outer = term->operands[1 - i];
        if (!expr_reads(binding, *inner, pending->first_id, UINT32_MAX).earlier &&
            !expr_reads(binding, *outer, pending->first_id, UINT32_MAX).later)
            return true;
    }
    return fail(binding->arena->ctx, STATUS_USAGE,
                "EXISTS correlated by anything but equalities is not supported here, only as a condition of WHERE or "
                "HAVING that stands alone or under AND");
}

static const Expr *attach_correlated(BindStage *stage, const Pending *pending) {
    const Binding *binding = stage->block->place.binding;
    uint32_t count = 0;
    const Expr *const *terms = condition_terms(&pending->correlation, &count);
    const Expr **inner = ARENA_NEW(binding->arena, const Expr *, count);
    const Expr **outer = ARENA_NEW(binding->arena, const Expr *, count);
    if (!inner || !outer)
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (!split_term(binding, pending, terms[i], &inner[i], &outer[i]))
            return NULL;
        outer[i] = stage_lower(stage, outer[i]);
        if (!outer[i])
            return NULL;
    }
    const Node **node = side_for(stage, outer, count);
    return node ? mark_matches(binding->planner, node, pending->node, inner, outer, count) : NULL;
}

const Expr *subquery_attach(BindStage *stage, const Pending *pending) {
    if (pending->kind == PENDING_SCALAR)
        return attach_scalar(stage, pending);
    if (pending->kind == PENDING_IN)
        return attach_in(stage, pending);
    return pending->correlation ? attach_correlated(stage, pending) : attach_any_row(stage, pending);
}

// The subquery's own columns in a correlation, and what they become for one use of it.
typedef struct {
    Arena *arena;
    ColumnId first_id;
    const Expr **columns;
    uint32_t count;
    Memo renamed;
} Renaming;

static bool collect_own(void *state, const Expr *column) {
    Renaming *renaming = state;
    if (column->column < renaming->first_id)
        return true;
    renaming->columns = arena_grow(renaming->arena, renaming->columns, renaming->count, sizeof(const Expr *));
    if (renaming->columns)
        renaming->columns[renaming->count++] = column;
    return renaming->columns != NULL;
}

static const Expr *rename_own(void *state, const Expr *part) {
    const Renaming *renaming = state;
    return part->kind == EXPR_COLUMN ? memo_find(&renaming->renamed, part->column) : NULL;
}

static bool filter_correlated(BindStage *stage, const Pending *pending, JoinKind kind) {
    Planner *planner = planner_of(stage);
    Arena *arena = planner->arena;
    Renaming renaming = {.arena = arena, .first_id = pending->first_id, .renamed.ctx = arena->ctx};
    if (!expr_visit_columns(arena->ctx, pending->correlation, collect_own, &renaming))
        return false;
    const Node *rows = renaming.count ? project_anew(planner, pending->node, renaming.columns, renaming.count)
                                      : first_row(planner, pending->node);
    bool ok = rows != NULL;
    for (uint32_t i = 0; ok && i < renaming.count; i++) {
        const ColumnId id = renaming.columns[i]->column;
        const Expr *column = column_at(arena, rows, i);
        ok = column && (memo_find(&renaming.renamed, id) || memo_add(&renaming.renamed, id, column));
    }
    const Expr *condition =
        ok ? stage_lower(stage, expr_replace(arena, pending->correlation, rename_own, &renaming)) : NULL;
    memo_free(&renaming.renamed);
    return condition && join_to(planner, &stage->node, kind, rows, condition);
}

bool subquery_filter(BindStage *stage, const Pending *pending, bool negated) {
    Planner *planner = planner_of(stage);
    Arena *arena = planner->arena;
    const JoinKind kind = negated ? JOIN_ANTI : JOIN_SEMI;
    if (pending->correlation)
        return filter_correlated(stage, pending, kind);
    if (pending->kind == PENDING_EXISTS)
        return join_to(planner, &stage->node, kind, first_row(planner, pending->node), NULL);
    const Expr *operand = lower_operand(stage, pending);
    const Node *values = project_anew(planner, pending->node, &pending->value, 1);
    const Expr *equal = expr_binary(arena, OP_EQUAL, operand, column_at(arena, values, 0));
    if (!equal || !join_to(planner, &stage->node, kind, values, equal))
        return false;
    if (!negated)
        return true;
    const Expr *absent = surely_absent(planner, &stage->node, pending, operand);
    if (!absent || absent->kind != EXPR_CONSTANT)
        stage->node = plan_filter(planner, stage->node, absent);
    return stage->node != NULL;
}
