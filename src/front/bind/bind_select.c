// One SELECT, from FROM to ORDER BY.
#include "front/bind/bind_state.h"

typedef struct {
    Block block;
    const Query *query;
    const Expr *where;
    const Expr *having;
    const Expr *qualify;
    uint32_t window_count; // of the block, but for the one that DISTINCT ON adds
    const Expr *is_first;  // under DISTINCT ON, the condition that keeps a row
    const Expr **order;
    uint32_t order_count;
} SelectBinder;

static Block block_at(const Place *place) {
    Context *ctx = place_context(place);
    return (Block){.place = *place, .key_columns.ctx = ctx, .calls.ctx = ctx};
}

static void block_free(Block *block) {
    memo_free(&block->key_columns);
    memo_free(&block->calls);
}

// A bare name in ORDER BY means a column of the result before one of FROM.
static const Expr *bind_order_item(const Binder *binder, const Syntax *syntax) {
    const Block *block = binder->clause->block;
    const Scope *items = &block->items;
    const ScopeColumn *found = NULL;
    if (syntax_is_position(syntax))
        return bind_position(block, syntax, binder->clause->name);
    if (syntax->kind == SYNTAX_LITERAL && syntax->type == TYPE_STRING) {
        (void)fail_in(&block->place, syntax->offset, "ORDER BY a string orders nothing; a name takes double quotes");
        return NULL;
    }
    if (syntax->kind != SYNTAX_NAME || syntax->qualifier)
        return bind_expression(binder, syntax);
    if (scope_find(&block->aliases, NULL, syntax->name, &found) == NAME_FOUND)
        return found->expr;
    if (found) {
        (void)fail_in(&block->place, syntax->offset, "'%.200s' is ambiguous: the select list has it more than once",
                      syntax->name);
        return NULL;
    }
    if (scope_find(items, NULL, syntax->name, &found) == NAME_FOUND)
        return item_at(block, (uint32_t)(found - items->columns));
    return bind_expression(binder, syntax);
}

static const OrderItem *order_item(const Query *query, uint32_t index) {
    return &query->order[query->order[0].expression ? index : 0];
}

static bool bind_order(SelectBinder *select) {
    Block *block = &select->block;
    const Query *query = select->query;
    const bool own = query->kind == QUERY_SELECT;
    const Clause clause = {.block = block,
                           .name = own ? "ORDER BY" : "the ORDER BY of a set operation",
                           .aggregates = own,
                           .windows = own,
                           .series = own,
                           .subqueries = true,
                           .after_groups = true};
    const Binder binder = clause_binder(&clause);
    const bool all = query->order_count > 0 && !query->order[0].expression;
    select->order_count = all ? block->items.count : query->order_count;
    if (select->order_count > LIMIT_COLUMNS)
        return fail_in(&block->place, query->order[0].offset, "ORDER BY is past the limit of %d keys", LIMIT_COLUMNS);
    select->order = ARENA_NEW(binder.arena, const Expr *, select->order_count);
    for (uint32_t i = 0; select->order && i < select->order_count; i++) {
        select->order[i] = all ? item_at(block, i) : bind_order_item(&binder, query->order[i].expression);
        if (!select->order[i])
            return false;
    }
    return select->order != NULL;
}

// DISTINCT ON (keys) keeps the rows whose row_number() OVER (PARTITION BY keys ORDER BY the query's order) is 1.
static bool bind_distinct_on(SelectBinder *select, const Syntax *list) {
    const Clause clause = {.block = &select->block,
                           .name = "DISTINCT ON",
                           .series = true,
                           .aggregates = true,
                           .windows = true,
                           .subqueries = true,
                           .after_groups = true};
    const Binder binder = clause_binder(&clause);
    Arena *arena = binder.arena;
    OrderColumn *keys = ARENA_NEW(arena, OrderColumn, (size_t)list->operand_count + select->order_count);
    uint32_t count = 0;
    for (uint32_t i = 0; keys && i < list->operand_count + select->order_count; i++) {
        const OrderItem *item = i < list->operand_count ? NULL : order_item(select->query, i - list->operand_count);
        const Expr *key = item ? select->order[i - list->operand_count] : bind_order_item(&binder, list->operands[i]);
        if (!key)
            return false;
        bool is_settled = false; // a key of the partition orders nothing
        for (uint32_t j = 0; item && j < list->operand_count; j++)
            is_settled |= expr_equal(key, keys[j].column);
        key = key->type.kind == TYPE_NULL ? expr_null(arena, scalar_type(TYPE_INT32)) : key;
        if (!is_settled)
            keys[count++] = item ? (OrderColumn){expr_sort_value(arena, key), item->descending, item->nulls_first}
                                 : (OrderColumn){.column = key};
    }
    select->window_count = select->block.window_count;
    memo_free(&select->block.calls); // an equal call in QUALIFY numbers the rows before that has dropped any
    const Expr *number = window_row_number(&select->block, keys, list->operand_count, count);
    select->is_first = expr_binary(arena, OP_EQUAL, number, expr_constant(arena, TYPE_INT64, (Value){.integer = 1}));
    return select->is_first != NULL;
}

static bool bind_filter(const Clause *clause, const Syntax *syntax, const Expr **condition) {
    const Binder binder = clause_binder(clause);
    *condition = syntax ? bind_condition(&binder, syntax) : NULL;
    return !syntax || *condition;
}

// EXISTS reads no value, so its * needs no column, not even where that would be an error.
static bool bind_items_for(Block *block, const Query *query) {
    const Select *select = &query->select;
    const SelectItem *first = &select->items[0];
    const bool bare_star = select->item_count == 1 && !first->expression && !first->qualifier &&
                           !first->excluded.count && !first->change_count;
    if (block->place.under_exists != query || !bare_star || select->distinct || select->group_count ||
        select->group_by_all || query->order_count || select->distinct_on)
        return bind_items(block, select);
    Arena *arena = block->place.binding->arena;
    return scope_add(arena, &block->items,
                     &(ScopeColumn){.name = "*", .expr = expr_null(arena, scalar_type(TYPE_NULL))});
}

static bool bind_clauses(SelectBinder *binder) {
    Block *block = &binder->block;
    Planner *planner = block->place.binding->planner;
    const Select *select = &binder->query->select;
    if (!select->from)
        block->from = (Relation){plan_range(planner, 0, 1, 1), {.owner = "a SELECT without FROM"}};
    if ((select->from && !bind_from(&block->place, select->from, &block->from)) || !block->from.node)
        return false;
    block->grouped = select->having != NULL;
    const Clause where = {.block = block, .name = "WHERE", .subqueries = true};
    const Clause having = {
        .block = block, .name = "HAVING", .aggregates = true, .subqueries = true, .after_groups = true};
    const Clause qualify = {.block = block,
                            .name = "QUALIFY",
                            .aggregates = true,
                            .windows = true,
                            .subqueries = true,
                            .after_groups = true};
    block->select = select;
    if (!bind_items_for(block, binder->query) || !bind_filter(&where, select->where, &binder->where) ||
        !bind_keys(block, select) || !bind_filter(&having, select->having, &binder->having) ||
        !bind_filter(&qualify, select->qualify, &binder->qualify) || !bind_order(binder))
        return false;
    binder->window_count = block->window_count;
    if (select->qualify && !block->window_count)
        return fail_in(&block->place, select->qualify->offset, "QUALIFY needs a window function; use WHERE or HAVING");
    return !select->distinct_on || bind_distinct_on(binder, select->distinct_on);
}

static bool express_items(Rowset *rowset, const Expr **items) {
    const Block *block = rowset->block;
    for (uint32_t i = 0; i < block->items.count; i++) {
        const ScopeColumn *item = &block->items.columns[i];
        const SelectItem *written = block->written ? block->written[i] : NULL;
        rowset->syntax = written ? written->expression : NULL;
        // An unreadable column is an error only where it is used, so nothing is read for it here.
        items[i] = item->problem && rowset->kind == ROWSET_ROWS
                       ? expr_null(block->place.binding->arena, scalar_type(TYPE_NULL))
                       : rowset_express(rowset, item->expr);
        if (!items[i])
            return written && place_error(place_context(&block->place), block->place.source, written->offset);
    }
    return true;
}

// Sorts the rowset's rows. `exprs` holds the items, which it rewrites, and has room for the keys after them.
static bool sort_rows(const SelectBinder *select, Rowset *rowset, const Expr **exprs) {
    Planner *planner = select->block.place.binding->planner;
    const Scope *items = &select->block.items;
    const char **names = ARENA_NEW(planner->arena, const char *, items->count + select->order_count);
    SortKey *keys = ARENA_NEW(planner->arena, SortKey, select->order_count);
    if (!names || !keys)
        return false;
    uint32_t count = 0;
    for (; count < items->count; count++)
        names[count] = items->columns[count].name;
    for (uint32_t i = 0; i < select->order_count; i++) {
        const OrderItem *item = order_item(select->query, i);
        const Expr *order = expr_sort_value(planner->arena, select->order[i]);
        if (!order)
            return false;
        uint32_t column = 0;
        while (column < items->count && expr_fingerprint(items->columns[column].expr) != expr_fingerprint(order))
            column++;
        if (column == items->count) {
            column = count++;
            rowset->syntax = item->expression;
            exprs[column] = rowset_express(rowset, order);
            names[column] = expr_text(planner->arena, exprs[column]);
            if (!names[column])
                return false;
        }
        keys[i] = (SortKey){column, item->descending, item->nulls_first};
    }
    rowset->node =
        plan_sort(planner, plan_project(planner, rowset->node, exprs, names, count), keys, select->order_count);
    for (uint32_t i = 0; rowset->node && i < items->count; i++)
        exprs[i] = expr_column(planner->arena, &rowset->node->schema.fields[i]);
    return rowset->node != NULL;
}

static bool plan_result(const SelectBinder *select, Rowset *rowset, bool distinct, Relation *result) {
    Planner *planner = select->block.place.binding->planner;
    const Scope *items = &select->block.items;
    const Expr **exprs = ARENA_NEW(planner->arena, const Expr *, items->count + select->order_count);
    return exprs && express_items(rowset, exprs) && (!distinct || rowset_distinct(rowset, exprs)) &&
           (select->order_count == 0 || sort_rows(select, rowset, exprs)) &&
           relation_project(planner, rowset->node, items, exprs, result);
}

static bool plan_select(const SelectBinder *binder, Rowset *rowset, Relation *result) {
    const Block *block = &binder->block;
    const Select *select = &binder->query->select;
    if (binder->where && !rowset_filter(rowset, binder->where))
        return false;
    if (block->grouped && (!rowset_generate(rowset, true) || !rowset_group(rowset)))
        return false;
    rowset->syntax = select->having;
    if (binder->having && !rowset_filter(rowset, binder->having))
        return false;
    rowset->syntax = NULL;
    if (!rowset_windows(rowset, 0, binder->window_count))
        return false;
    rowset->syntax = select->qualify;
    return (!binder->qualify || rowset_filter(rowset, binder->qualify)) && rowset_generate(rowset, false) &&
           rowset_windows(rowset, binder->window_count, block->window_count) &&
           (!binder->is_first || rowset_filter(rowset, binder->is_first)) &&
           plan_result(binder, rowset, select->distinct, result);
}

bool bind_select(const Place *place, const Query *query, Relation *result) {
    SelectBinder select = {.block = block_at(place), .query = query};
    bool ok = bind_clauses(&select);
    Rowset rowset = rowset_over(&select.block, select.block.from.node);
    ok = ok && plan_select(&select, &rowset, result);
    memo_free(&rowset.computed);
    block_free(&select.block);
    return ok;
}

bool bind_outer_order(const Place *place, const Query *query, Relation *result) {
    SelectBinder select = {.block = block_at(place), .query = query};
    select.block.from = *result;
    select.block.items = result->scope;
    Rowset rowset = rowset_over(&select.block, result->node);
    const bool ok = bind_order(&select) && plan_result(&select, &rowset, false, result);
    memo_free(&rowset.computed);
    block_free(&select.block);
    return ok;
}
