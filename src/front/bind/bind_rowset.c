// Builds the nodes of a SELECT step by step, and rewrites its expressions to read their columns.
#include "front/bind/bind_state.h"

#include <strings.h>

Rowset rowset_over(const Block *block, const Node *node) {
    return (Rowset){.block = block, .node = node, .computed.ctx = place_context(&block->place)};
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

static void fail_gone(const Rowset *rowset, const Expr *column) {
    const Place *place = &rowset->block->place;
    Context *ctx = place_context(place);
    const Pending *pending = pending_of(place->binding, column);
    if (pending && pending->series && rowset->kind != ROWSET_DISTINCT)
        record_failure(ctx, STATUS_USAGE,
                       "the values of unnest() cannot be used here, where it has not made its rows; put it in FROM");
    else if (rowset->kind == ROWSET_DISTINCT)
        record_failure(ctx, STATUS_USAGE, "with SELECT DISTINCT, ORDER BY can use only what the select list has");
    else
        record_failure(ctx, STATUS_USAGE, "the column \"%s\" must be in GROUP BY, or inside an aggregate such as min()",
                       column->name);
    const Syntax *written = rowset->syntax ? find_written(rowset->syntax, column->name) : NULL;
    if (rowset->syntax)
        (void)place_error(ctx, place->source, (written ? written : rowset->syntax)->offset);
}

static bool is_flat_list(const Expr *expr) {
    return expr->kind == EXPR_CALL && (expr->op == OP_AND || expr->op == OP_OR || expr->op == OP_CONCATENATE);
}

static bool remember(Rowset *rowset, const Expr *expr, const Expr *column) {
    const uint128 key = expr_fingerprint(expr);
    if (!column || memo_find(&rowset->computed, key))
        return column != NULL;
    if (is_flat_list(expr)) {
        rowset->lists =
            arena_grow(rowset->block->place.binding->arena, rowset->lists, rowset->list_count, sizeof(const Expr *));
        if (!rowset->lists)
            return false;
        rowset->lists[rowset->list_count++] = expr;
    }
    return memo_add(&rowset->computed, key, column);
}

// The longest computed list whose operands are those of `whole` from `first` on, or NULL.
static const Expr *computed_run(const Rowset *rowset, const Expr *whole, uint32_t first) {
    const Expr *longest = NULL;
    for (uint32_t i = 0; i < rowset->list_count; i++) {
        const Expr *list = rowset->lists[i];
        bool matches = list->op == whole->op && list->operand_count <= whole->operand_count - first &&
                       (!longest || list->operand_count > longest->operand_count);
        for (uint32_t j = 0; matches && j < list->operand_count; j++)
            matches = expr_equal(list->operands[j], whole->operands[first + j]);
        longest = matches ? list : longest;
    }
    return longest;
}

// (a || b) || c has three operands, so a key a || b is a run of them. NULL where it has no such run.
static const Expr *express_runs(Rowset *rowset, const Expr *whole) {
    Arena *arena = rowset->block->place.binding->arena;
    uint32_t first = 0;
    while (first < whole->operand_count && !computed_run(rowset, whole, first))
        first++;
    const Expr **operands = first < whole->operand_count ? ARENA_NEW(arena, const Expr *, whole->operand_count) : NULL;
    if (!operands)
        return NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < whole->operand_count;) {
        const Expr *run = computed_run(rowset, whole, i);
        operands[count++] = rowset_express(rowset, run ? run : whole->operands[i]);
        i += run ? run->operand_count : 1;
    }
    return expr_call(arena, whole->op, operands, count);
}

static const Expr *express_part(void *state, const Expr *part) {
    Rowset *rowset = state;
    const Block *block = rowset->block;
    if (part->kind == EXPR_CONSTANT)
        return part;
    const Expr *computed = memo_find(&rowset->computed, expr_fingerprint(part));
    if (!computed && is_flat_list(part))
        return express_runs(rowset, part);
    if (computed || part->kind != EXPR_COLUMN)
        return computed;
    const Pending *pending = pending_of(block->place.binding, part);
    if (pending && pending->constant)
        return pending->constant;
    if (pending && pending->node) {
        uint32_t weight = pending->subquery.operand ? pending->subquery.operand->depth : 1;
        for (uint32_t i = 0; i < pending->subquery.outer.references.count; i++)
            weight = (uint32_t)max_u64(weight, pending->subquery.outer.arguments[i]->depth);
        if (!binding_enter(block->place.binding, weight))
            return NULL;
        computed = subquery_attach(rowset, pending);
        binding_leave(block->place.binding, weight);
        if (!computed)
            (void)place_error(place_context(&block->place), block->place.source, pending->offset);
        return remember(rowset, part, computed) ? computed : NULL;
    }
    if (rowset->outer && schema_has(&rowset->outer->schema, part->column))
        return outer_reference(block->place.binding->planner, rowset->bindings, part);
    if (pending || (rowset->kind != ROWSET_ROWS && !is_outer_reference(part->column)))
        fail_gone(rowset, part);
    return NULL;
}

const Expr *rowset_express(Rowset *rowset, const Expr *expr) {
    const Binding *binding = rowset->block->place.binding;
    if (rowset->kind == ROWSET_ROWS && binding->pending_count == 0 && !rowset->outer)
        return expr;
    return expr_replace(binding->arena, expr, express_part, rowset);
}

// The IN or EXISTS that a term consists of, under any number of NOTs.
static const Pending *tested_subquery(const Rowset *rowset, const Expr *term, bool *negated) {
    for (*negated = false; term->kind == EXPR_CALL && term->op == OP_NOT; term = term->operands[0])
        *negated = !*negated;
    const Pending *pending = pending_of(rowset->block->place.binding, term);
    return pending && subquery_is_test(pending) && !memo_find(&rowset->computed, expr_fingerprint(term)) ? pending
                                                                                                         : NULL;
}

static bool filter_by(Rowset *rowset, const Expr *const *terms, uint32_t count) {
    Binding *binding = rowset->block->place.binding;
    if (count) {
        const Expr *predicate = rowset_express(rowset, all_terms(binding->arena, terms, count));
        rowset->node = plan_filter(binding->planner, rowset->node, predicate);
    }
    return rowset->node != NULL;
}

// The order in which the terms of a condition apply, so that the costlier subqueries are worked out for fewer rows.
typedef enum { TURN_PLAIN, TURN_SUBQUERIES, TURN_TESTS, TURN_CORRELATED, TURNS } Turn;

// A term that can fail stays behind those that may guard it, of which the last has the turn `latest`.
static Turn turn_of(const Rowset *rowset, const Expr *term, Turn *latest) {
    bool negated = false;
    const Pending *test = tested_subquery(rowset, term, &negated);
    if (test)
        return *latest > TURN_TESTS && test->subquery.operand && expr_can_fail(test->subquery.operand) ? *latest
                                                                                                       : TURN_TESTS;
    const Reads reads = expr_reads(rowset->block->place.binding, term);
    const Turn own = reads.correlated ? TURN_CORRELATED : reads.subqueries ? TURN_SUBQUERIES : TURN_PLAIN;
    *latest = own > *latest ? own : *latest;
    return expr_can_fail(term) ? *latest : own;
}

bool rowset_filter(Rowset *rowset, const Expr *condition) {
    const Place *place = &rowset->block->place;
    uint32_t count = 0;
    condition = condition_for_filter(place->binding->arena, condition);
    if (!condition)
        return false;
    const Expr *const *terms = condition_terms(&condition, &count);
    Turn *turns = ARENA_NEW(place->binding->arena, Turn, count);
    const Expr **waiting = ARENA_NEW(place->binding->arena, const Expr *, count);
    if (!turns || !waiting)
        return false;
    Turn latest = TURN_PLAIN;
    for (uint32_t i = 0; i < count; i++)
        turns[i] = turn_of(rowset, terms[i], &latest);
    for (Turn turn = TURN_PLAIN; turn < TURNS; turn++) {
        uint32_t waiting_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            bool negated = false;
            const Pending *test = turns[i] == turn ? tested_subquery(rowset, terms[i], &negated) : NULL;
            if (turns[i] == turn && !test)
                waiting[waiting_count++] = terms[i];
            if (!test)
                continue;
            if (!filter_by(rowset, waiting, waiting_count) || !subquery_filter(rowset, test, negated))
                return place_error(place_context(place), place->source, test->offset);
            waiting_count = 0;
        }
        if (!filter_by(rowset, waiting, waiting_count))
            return false;
    }
    return true;
}

static bool begin(Rowset *rowset, RowsetKind kind, const Node *node) {
    memo_free(&rowset->computed);
    *rowset = rowset_over(rowset->block, node);
    rowset->kind = kind;
    return node != NULL;
}

static bool express_arguments(Rowset *rowset, AggregateCall *call) {
    const Expr **arguments = ARENA_NEW(rowset->block->place.binding->arena, const Expr *, call->argument_count);
    for (uint32_t i = 0; arguments && i < call->argument_count; i++)
        arguments[i] = rowset_express(rowset, call->arguments[i]);
    call->arguments = arguments;
    return !failed(place_context(&rowset->block->place));
}

bool rowset_group(Rowset *rowset) {
    const Block *block = rowset->block;
    Arena *arena = block->place.binding->arena;
    const Expr **keys = ARENA_NEW(arena, const Expr *, block->key_count);
    AggregateCall *calls = ARENA_NEW(arena, AggregateCall, block->aggregate_count + 1);
    if (!keys || !calls)
        return false;
    for (uint32_t i = 0; i < block->key_count; i++)
        keys[i] = rowset_express(rowset, block->keys[i]);
    for (uint32_t i = 0; i < block->aggregate_count; i++) {
        calls[i] = block->aggregates[i]->call;
        if (!express_arguments(rowset, &calls[i]))
            return false;
    }
    // With neither keys nor aggregates, the one row still needs a column.
    calls[block->aggregate_count].function = AGGREGATE_COUNT_ROWS;
    const uint32_t count = block->aggregate_count + (block->key_count + block->aggregate_count == 0);
    if (failed(arena->ctx))
        return false;
    Planner *planner = block->place.binding->planner;
    GroupingSets sets = {keys, block->key_count, block->sets.members, block->sets.count};
    const Node *node = sets.count ? plan_grouping_sets(planner, rowset->node, &sets, calls, count)
                                  : plan_aggregate(planner, rowset->node, keys, block->key_count, calls, count);
    if (!begin(rowset, ROWSET_GROUPS, node))
        return false;
    for (uint32_t i = 0; i < block->key_count + block->aggregate_count; i++) {
        const Expr *expr = i < block->key_count ? block->keys[i] : block->aggregates[i - block->key_count]->placeholder;
        if (!remember(rowset, expr, expr_column(arena, &node->schema.fields[i])))
            return false;
    }
    const Expr *set = sets.count ? expr_column(arena, &node->schema.fields[node->schema.count - 1]) : NULL;
    for (uint32_t i = 0; i < block->grouping_count; i++)
        if (!remember(rowset, block->groupings[i]->placeholder, grouping_value(block, block->groupings[i], &sets, set)))
            return false;
    return !failed(arena->ctx);
}

bool rowset_generate(Rowset *rowset, bool for_keys) {
    const Block *block = rowset->block;
    Arena *arena = block->place.binding->arena;
    SeriesCall *calls = ARENA_NEW(arena, SeriesCall, block->series_count);
    const Expr **placeholders = ARENA_NEW(arena, const Expr *, block->series_count);
    uint32_t count = 0;
    rowset->syntax = NULL;
    for (uint32_t i = 0; !failed(arena->ctx) && i < block->series_count; i++) {
        const Pending *pending = block->series[i];
        if (for_keys != (memo_find(&block->key_columns, expr_fingerprint(pending->placeholder)) != NULL))
            continue;
        SeriesCall *call = &calls[count];
        placeholders[count++] = pending->placeholder;
        call->kind = pending->series->kind;
        for (uint32_t j = 0; j < series_argument_count(call->kind); j++)
            call->arguments[j] = rowset_express(rowset, pending->series->arguments[j]);
        if (failed(arena->ctx))
            return place_error(arena->ctx, block->place.source, pending->offset);
    }
    const uint32_t first = rowset->node->schema.count;
    if (count)
        rowset->node = plan_generate(block->place.binding->planner, rowset->node, calls, count, false);
    for (uint32_t i = 0; rowset->node && i < count; i++)
        (void)remember(rowset, placeholders[i], expr_column(arena, &rowset->node->schema.fields[first + i]));
    return !failed(arena->ctx);
}

static bool express_window(Rowset *rowset, WindowUse *use) {
    OrderColumn *keys = arena_copy(rowset->block->place.binding->arena, use->keys, use->key_count * sizeof *keys);
    for (uint32_t i = 0; keys && i < use->key_count; i++)
        keys[i].column = rowset_express(rowset, keys[i].column);
    use->keys = keys;
    return express_arguments(rowset, &use->call);
}

// Those that read no other come first, and so on.
bool rowset_windows(Rowset *rowset, uint32_t first, uint32_t end) {
    Binding *binding = rowset->block->place.binding;
    WindowUse *uses = ARENA_NEW(binding->arena, WindowUse, end - first);
    const Expr **placeholders = ARENA_NEW(binding->arena, const Expr *, end - first);
    const Expr **results = ARENA_NEW(binding->arena, const Expr *, end - first);
    for (uint32_t level = 1, left = end - first; left && !failed(binding->arena->ctx); level++) {
        uint32_t count = 0;
        for (uint32_t i = first; i < end; i++) {
            const Pending *pending = rowset->block->windows[i];
            if (pending->reads.windows != level)
                continue;
            placeholders[count] = pending->placeholder;
            uses[count] = *pending->window;
            if (!express_window(rowset, &uses[count++]))
                return false;
        }
        rowset->node = plan_windows(binding->planner, rowset->node, uses, count, results);
        for (uint32_t i = 0; rowset->node && i < count; i++)
            (void)remember(rowset, placeholders[i], results[i]);
        left -= count;
    }
    return !failed(binding->arena->ctx);
}

bool rowset_distinct(Rowset *rowset, const Expr **items) {
    Planner *planner = rowset->block->place.binding->planner;
    const Scope *scope = &rowset->block->items;
    const Node *node =
        plan_distinct(planner, plan_project(planner, rowset->node, items, scope->index.names, scope->count));
    if (!begin(rowset, ROWSET_DISTINCT, node))
        return false;
    for (uint32_t i = 0; i < scope->count; i++) {
        items[i] = expr_column(planner->arena, &node->schema.fields[i]);
        if (!column_check_readable(planner->arena->ctx, &scope->columns[i]) ||
            !remember(rowset, scope->columns[i].expr, items[i]))
            return false;
    }
    return true;
}
