// The select list: stars, aliases, and the names of the result's columns.
#include "base/utf8.h"
#include "expr/operators.h"
#include "front/bind/bind_state.h"

#include <strings.h>

enum { LONGEST_DEFAULT_NAME = 250, DEEPEST_SPELLED = 16 };

static const char *spell(Arena *arena, const Syntax *syntax);

static const char *spell_call(Arena *arena, const Syntax *syntax) {
    if (syntax->operand_count == 0 && strcasecmp(syntax->name, "count") == 0)
        return "count_star()";
    char *text = arena_printf(arena, "%s(", syntax->name);
    for (char *c = text; c && *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c += 'a' - 'A';
    for (uint32_t i = 0; text && i < syntax->operand_count; i++) {
        const char *operand = spell(arena, syntax->operands[i]);
        const char *before = syntax->distinct ? "DISTINCT " : "";
        text = operand ? arena_printf(arena, "%s%s%s", text, i ? ", " : before, operand) : NULL;
    }
    return text ? arena_printf(arena, "%s)", text) : NULL;
}

// Names, literals, calls and binary operators in DuckDB's spelling. NULL for other syntax.
static const char *spell(Arena *arena, const Syntax *syntax) {
    if (syntax->kind == SYNTAX_NAME)
        return syntax->qualifier ? arena_printf(arena, "%s.%s", syntax->qualifier, syntax->name) : syntax->name;
    if (syntax->kind == SYNTAX_LITERAL)
        return expr_text(arena, expr_constant(arena, syntax->type, syntax->value));
    if (syntax->kind == SYNTAX_FUNCTION && !syntax->filtered && !syntax->over && !syntax->order_count)
        return spell_call(arena, syntax);
    if (syntax->kind != SYNTAX_OPERATOR || syntax->operand_count != 2 || syntax->op == OP_IN || syntax->op == OP_CASE ||
        syntax->op == OP_ARRAY)
        return NULL;
    const char *left = spell(arena, syntax->operands[0]);
    const char *right = left ? spell(arena, syntax->operands[1]) : NULL;
    const char *symbol = operator_info(syntax->op)->symbol;
    if (right && syntax->op == OP_ITEM)
        return arena_printf(arena, "%s[%s]", left, right);
    return right && symbol ? arena_printf(arena, "(%s %s %s)", left, symbol, right) : NULL;
}

static const char *default_name(Arena *arena, const SelectItem *item) {
    const Syntax *syntax = item->expression;
    if (syntax->kind == SYNTAX_NAME)
        return syntax->name;
    const size_t size = item->text.size;
    if (size <= LONGEST_DEFAULT_NAME) {
        const char *spelled = syntax->depth <= DEEPEST_SPELLED ? spell(arena, syntax) : NULL;
        return spelled || failed(arena->ctx) ? spelled : arena_copy(arena, item->text.data, size);
    }
    return arena_printf(arena, "%.*s...", (int)utf8_boundary(item->text, LONGEST_DEFAULT_NAME), item->text.data);
}

static bool add_item(Block *block, const SelectItem *item, const ScopeColumn *column) {
    Arena *arena = block->place.binding->arena;
    if (block->items.count == LIMIT_COLUMNS)
        return fail_in(&block->place, item->offset, "the result is past the limit of %d columns", LIMIT_COLUMNS);
    block->written = arena_grow(arena, block->written, block->items.count, sizeof(const SelectItem *));
    if (!block->written)
        return false;
    block->written[block->items.count] = item;
    const ScopeColumn kept = {
        .qualifier = column->qualifier, .name = column->name, .expr = column->expr, .problem = column->problem};
    return scope_add(arena, &block->items, &kept);
}

static const Expr *bind_value(Block *block, const Syntax *syntax) {
    const Clause clause = {.block = block,
                           .name = "the select list",
                           .aggregates = true,
                           .windows = true,
                           .subqueries = true,
                           .series = true};
    const Binder binder = clause_binder(&clause);
    return bind_expression(&binder, syntax);
}

// Whether a key is the alias or the position of the next item.
static bool is_named_by_key(const Block *block, const char *alias) {
    for (uint32_t i = 0; i < block->select->group_count; i++) {
        const Syntax *key = block->select->groups[i];
        if (syntax_is_position(key) ? key->value.integer == block->items.count + 1
                                    : alias && key->kind == SYNTAX_NAME && strcasecmp(key->name, alias) == 0)
            return true;
    }
    return false;
}

// A constant that is a key is NULL in the rows of the grouping sets that lack it, so a placeholder stands for it.
static const Expr *bind_item_value(Block *block, const SelectItem *item) {
    const Expr *value = bind_value(block, item->expression);
    if (!value || !expr_is_value(value) || !select_has_sets(block->select) || !is_named_by_key(block, item->alias.text))
        return value;
    Binding *binding = block->place.binding;
    const Pending *pending = pending_add(binding, (Pending){.offset = item->offset, .constant = value}, value->type,
                                         expr_text(binding->arena, value));
    return pending ? pending->placeholder : NULL;
}

static bool add_expression(Block *block, const SelectItem *item) {
    Arena *arena = block->place.binding->arena;
    const Syntax *syntax = item->expression;
    ScopeColumn column = {.name = item->alias.text, .expr = bind_item_value(block, item)};
    const ScopeColumn *named = NULL;
    if (!column.expr)
        return false;
    if (column.name)
        return add_item(block, item, &column) && scope_add(arena, &block->aliases, &column);
    if (syntax->kind == SYNTAX_NAME &&
        scope_find(&block->from.scope, syntax->qualifier, syntax->name, &named) == NAME_FOUND)
        return add_item(block, item, named);
    column.name = default_name(arena, item);
    return add_item(block, item, &column);
}

// Marks each column that goes by `name`, which may be "t.x".
static bool mark_named(const Block *block, const SelectItem *item, const Name *name, bool *marks) {
    Arena *arena = block->place.binding->arena;
    const Scope *scope = &block->from.scope;
    const char *qualifier = item->qualifier;
    const char *text = name->text;
    const char *dot = strchr(text, '.');
    const ScopeColumn *found = NULL;
    if (dot && scope_find(scope, qualifier, text, &found) == NAME_MISSING) {
        qualifier = arena_copy(arena, text, (size_t)(dot - text));
        text = dot + 1;
        if (!qualifier || !scope_check_qualifier(arena, scope, qualifier))
            return false;
    }
    if (scope_find(scope, qualifier, text, &found) == NAME_MISSING)
        return scope_resolve(arena, scope, qualifier, text) != NULL;
    const bool exact = strcmp(found->name, text) == 0;
    for (uint32_t i = name_index_first(&scope->index, text); i < scope->count; i = name_index_next(&scope->index, i)) {
        const ScopeColumn *column = &scope->columns[i];
        const bool is_its_key = found->merged && !column->qualifier && column->expr == found->expr;
        if ((column_is_under(column, qualifier) || is_its_key) &&
            (exact ? strcmp : strcasecmp)(column->name, text) == 0)
            marks[i] = true;
    }
    return true;
}

// Warns about the columns that * leaves out of a stored table, and refuses a tie.
static bool check_star(Arena *arena, const Table *table) {
    uint32_t *starred = ARENA_NEW(arena, uint32_t, table->column_count);
    uint32_t count = 0;
    return starred && table_star(arena->ctx, table, starred, &count);
}

// Applies REPLACE and RENAME to a copy of the columns of FROM.
static bool change_columns(Block *block, const SelectItem *item, const bool *excluded, ScopeColumn *columns) {
    const Place *place = &block->place;
    const uint32_t count = block->from.scope.count;
    bool *named = ARENA_NEW(place->binding->arena, bool, 2 * (size_t)count);
    if (!named)
        return false;
    bool *changed = named + count;
    for (const StarChange *change = item->changes; change < item->changes + item->change_count; change++) {
        const Expr *value = change->expression ? bind_value(block, change->expression) : NULL;
        memset(named, 0, count);
        if (failed(place_context(place)) || !mark_named(block, item, &change->column, named))
            return place_error(place_context(place), place->source, change->column.offset);
        for (uint32_t i = 0; i < count; i++) {
            if (!named[i])
                continue;
            if (changed[i] || excluded[i])
                return fail_in(place, change->column.offset, "EXCLUDE, REPLACE and RENAME name '%.200s' more than once",
                               change->column.text);
            changed[i] = true;
            columns[i].name = value ? columns[i].name : change->name.text;
            columns[i].expr = value ? value : columns[i].expr;
            columns[i].problem = value ? NULL : columns[i].problem;
        }
    }
    return true;
}

static bool add_star(Block *block, const SelectItem *item) {
    Arena *arena = block->place.binding->arena;
    const Scope *scope = &block->from.scope;
    bool *excluded = ARENA_NEW(arena, bool, scope->count);
    if (!excluded || (item->qualifier && !scope_check_qualifier(arena, scope, item->qualifier)))
        return false;
    if (scope->count == 0)
        return fail(arena->ctx, STATUS_USAGE, "* needs a FROM clause");
    for (uint32_t i = 0; i < item->excluded.count; i++)
        if (!mark_named(block, item, &item->excluded.names[i], excluded))
            return place_error(arena->ctx, block->place.source, item->excluded.names[i].offset);
    ScopeColumn *columns = arena_copy(arena, scope->columns, scope->count * sizeof *columns);
    if (!columns || (item->change_count && !change_columns(block, item, excluded, columns)))
        return false;
    const Table *checked = NULL;
    for (uint32_t i = 0; i < scope->count; i++) {
        const ScopeColumn *column = &columns[i];
        if (!column_is_under(column, item->qualifier))
            continue;
        if (column->table && column->table != checked && !check_star(arena, column->table))
            return false;
        checked = column->table;
        if (!column->hidden && !excluded[i] && !add_item(block, item, column))
            return false;
    }
    return true;
}

bool bind_items(Block *block, const Select *select) {
    for (uint32_t i = 0; i < select->item_count; i++) {
        const SelectItem *item = &select->items[i];
        if (!(item->expression ? add_expression(block, item) : add_star(block, item)))
            return place_error(place_context(&block->place), block->place.source, item->offset);
    }
    return block->items.count > 0 ||
           fail_in(&block->place, select->items[0].offset, "the select list leaves no column");
}

bool syntax_is_position(const Syntax *syntax) {
    return syntax->kind == SYNTAX_LITERAL && kind_is_integer(syntax->type);
}

const Expr *item_at(const Block *block, uint32_t index) {
    const ScopeColumn *item = &block->items.columns[index];
    return column_check_readable(place_context(&block->place), item) ? item->expr : NULL;
}

const Expr *bind_position(const Block *block, const Syntax *syntax, const char *clause) {
    if (syntax->value.integer >= 1 && syntax->value.integer <= block->items.count)
        return item_at(block, (uint32_t)syntax->value.integer - 1);
    (void)fail_in(&block->place, syntax->offset,
                  "a position in %s must be from 1 to %u, the number of columns selected", clause, block->items.count);
    return NULL;
}

bool relation_project(Planner *planner, const Node *input, const Scope *columns, const Expr *const *exprs,
                      Relation *result) {
    Arena *arena = planner->arena;
    *result = (Relation){project_distinct_names(planner, input, exprs, columns->index.names, columns->count),
                         {.owner = "the subquery"}};
    for (uint32_t i = 0; result->node && i < columns->count; i++) {
        const Field *field = &result->node->schema.fields[i];
        ScopeColumn column = columns->columns[i];
        column.name = field->name;
        // A bare NULL stays one, so that it can still take any type.
        const bool untyped = column.problem || column.expr->type.kind == TYPE_NULL;
        column.expr = untyped ? expr_null(arena, scalar_type(TYPE_NULL)) : expr_column(arena, field);
        if (!scope_add(arena, &result->scope, &column))
            return false;
    }
    return result->node != NULL;
}
