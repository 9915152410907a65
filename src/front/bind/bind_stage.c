// Builds the nodes of a SELECT step by step, and rewrites its expressions to read their columns.
#include "front/bind/bind_state.h"

#include <strings.h>

BindStage stage_over(const Block *block, const Node *node) {
    return (BindStage){.block = block, .node = node, .computed.ctx = place_context(&block->place)};
}

const Expr *const *condition_terms(const Expr *const *condition, uint32_t *count) {
    const bool is_and = (*condition)->kind == EXPR_CALL && (*condition)->op == OP_AND;
    *count = is_and ? (*condition)->operand_count : 1;
    return is_and ? (*condition)->operands : condition;
}

const Expr *all_terms(Arena *arena, const Expr *const *terms, uint32_t count) {
    return count == 1 ? terms[0] : expr_call(arena, OP_AND, terms, count);
}

// Where `name` is first written outside an aggregate.
static const Syntax *find_written(const Syntax *syntax, const char *name) {
    if (syntax->kind == SYNTAX_NAME)
        return strcasecmp(syntax->name, name) == 0 ? syntax : NULL;
    const Syntax *found = NULL;
    for (uint32_t i = 0; !found && i < syntax->operand_count && !syntax_is_aggregate(syntax); i++)
        found = find_written(syntax->operands[i], name);
    return found;
}

static void fail_gone(const BindStage *stage, const Expr *column) {
    const Place *place = &stage->block->place;
    Context *ctx = place_context(place);
    if (stage->kind == STAGE_DISTINCT)
        record_failure(ctx, STATUS_USAGE, "with SELECT DISTINCT, ORDER BY can use only what the select list has");
    else
        record_failure(ctx, STATUS_USAGE, "the column \"%s\" must be in GROUP BY, or inside an aggregate such as min()",
                       column->name);
    const Syntax *written = stage->syntax ? find_written(stage->syntax, column->name) : NULL;
    if (stage->syntax)
        (void)place_error(ctx, place->source, (written ? written : stage->syntax)->offset);
}

static bool remember(BindStage *stage, const Expr *expr, const Expr *column) {
    const uint128 key = expr_fingerprint(expr);
    return column && (memo_find(&stage->computed, key) || memo_add(&stage->computed, key, column));
}

static const Expr *lower_part(void *state, const Expr *part) {
    BindStage *stage = state;
    const Block *block = stage->block;
    if (part->kind == EXPR_CONSTANT)
        return part;
    const Expr *computed = memo_find(&stage->computed, expr_fingerprint(part));
    if (computed || part->kind != EXPR_COLUMN)
        return computed;
    const Pending *pending = pending_of(block->place.binding, part);
    if (pending && pending->kind != PENDING_AGGREGATE) {
        const Expr *inner = pending->operand ? pending->operand : pending->correlation;
        const uint32_t weight = inner ? inner->depth : 1;
        if (!binding_enter(block->place.binding, weight))
            return NULL;
        computed = subquery_attach(stage, pending);
        binding_leave(block->place.binding, weight);
        if (!computed)
            (void)place_error(place_context(&block->place), block->place.source, pending->offset);
        return remember(stage, part, computed) ? computed : NULL;
    }
    if (pending || (stage->kind != STAGE_ROWS && part->column >= block->first_id && part->column < block->end_id))
        fail_gone(stage, part);
    return NULL;
}

const Expr *stage_lower(BindStage *stage, const Expr *expr) {
    const Binding *binding = stage->block->place.binding;
    if (stage->kind == STAGE_ROWS && binding->pending_count == 0)
        return expr;
    return expr_replace(binding->arena, expr, lower_part, stage);
}

// The IN or EXISTS that a term consists of, under any number of NOTs.
static const Pending *tested_subquery(const BindStage *stage, const Expr *term, bool *negated) {
    for (*negated = false; term->kind == EXPR_CALL && term->op == OP_NOT; term = term->operands[0])
        *negated = !*negated;
    const Pending *pending = pending_of(stage->block->place.binding, term);
    const bool is_test = pending && (pending->kind == PENDING_IN || pending->kind == PENDING_EXISTS);
    return is_test && !memo_find(&stage->computed, expr_fingerprint(term)) ? pending : NULL;
}

bool stage_filter(BindStage *stage, const Expr *condition) {
    const Place *place = &stage->block->place;
    Binding *binding = place->binding;
    uint32_t count = 0;
    const Expr *const *terms = condition_terms(&condition, &count);
    const Expr **plain = ARENA_NEW(binding->arena, const Expr *, count);
    const Expr **tests = ARENA_NEW(binding->arena, const Expr *, count);
    if (!plain || !tests)
        return false;
    uint32_t plain_count = 0;
    uint32_t test_count = 0;
    bool negated = false;
    for (uint32_t i = 0; i < count; i++) {
        if (tested_subquery(stage, terms[i], &negated))
            tests[test_count++] = terms[i];
        else
            plain[plain_count++] = terms[i];
    }
    if (plain_count) {
        const Expr *predicate = stage_lower(stage, all_terms(binding->arena, plain, plain_count));
        stage->node = plan_filter(binding->planner, stage->node, predicate);
    }
    for (uint32_t i = 0; stage->node && i < test_count; i++) {
        const Pending *pending = tested_subquery(stage, tests[i], &negated);
        if (!pending) {
            const Expr *predicate = stage_lower(stage, tests[i]);
            stage->node = plan_filter(binding->planner, stage->node, predicate);
        } else if (!subquery_filter(stage, pending, negated)) {
            return place_error(place_context(place), place->source, pending->offset);
        }
    }
    return stage->node != NULL;
}

static bool begin(BindStage *stage, StageKind kind, const Node *node) {
    memo_free(&stage->computed);
    *stage = stage_over(stage->block, node);
    stage->kind = kind;
    return node != NULL;
}

bool stage_group(BindStage *stage) {
    const Block *block = stage->block;
    Arena *arena = block->place.binding->arena;
    const Expr **keys = ARENA_NEW(arena, const Expr *, block->key_count);
    AggregateCall *calls = ARENA_NEW(arena, AggregateCall, block->aggregate_count + 1);
    if (!keys || !calls)
        return false;
    for (uint32_t i = 0; i < block->key_count; i++)
        keys[i] = stage_lower(stage, block->keys[i]);
    for (uint32_t i = 0; i < block->aggregate_count; i++) {
        calls[i] = block->aggregates[i]->call;
        calls[i].argument = calls[i].argument ? stage_lower(stage, calls[i].argument) : NULL;
    }
    // With neither keys nor aggregates, the one row still needs a column.
    calls[block->aggregate_count].function = AGGREGATE_COUNT_ROWS;
    const uint32_t count = block->aggregate_count + (block->key_count + block->aggregate_count == 0);
    if (failed(arena->ctx))
        return false;
    const Node *node = plan_aggregate(block->place.binding->planner, stage->node, keys, block->key_count, calls, count);
    if (!begin(stage, STAGE_GROUPS, node))
        return false;
    for (uint32_t i = 0; i < block->key_count + block->aggregate_count; i++) {
        const Expr *expr = i < block->key_count ? block->keys[i] : block->aggregates[i - block->key_count]->placeholder;
        if (!remember(stage, expr, expr_column(arena, &node->schema.fields[i])))
            return false;
    }
    return true;
}

bool stage_distinct(BindStage *stage, const Expr **items) {
    Planner *planner = stage->block->place.binding->planner;
    const Scope *scope = &stage->block->items;
    const Node *node =
        plan_distinct(planner, plan_project(planner, stage->node, items, scope->index.names, scope->count));
    if (!begin(stage, STAGE_DISTINCT, node))
        return false;
    for (uint32_t i = 0; i < scope->count; i++) {
        items[i] = expr_column(planner->arena, &node->schema.fields[i]);
        if (!column_check_readable(planner->arena->ctx, &scope->columns[i]) ||
            !remember(stage, scope->columns[i].expr, items[i]))
            return false;
    }
    return true;
}
