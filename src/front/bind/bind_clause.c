// What only expressions within a query have: aliases, outer columns, aggregates, and placeholders.
#include "front/bind/bind_state.h"
#include "reduce/group/aggregate_function.h"

#include <strings.h>

// Above the id of any real column.
static const ColumnId FIRST_PLACEHOLDER = 1U << 31;

const Pending *pending_add(Binding *binding, Pending pending, Type type, const char *name) {
    const Field field = {FIRST_PLACEHOLDER + binding->pending_count, name, type, true, NULL};
    pending.placeholder = name ? expr_column(binding->arena, &field) : NULL;
    const Pending *kept = pending.placeholder ? arena_copy(binding->arena, &pending, sizeof pending) : NULL;
    const Pending **all =
        kept ? arena_grow(binding->arena, binding->pending, binding->pending_count, sizeof(const Pending *)) : NULL;
    if (!all)
        return NULL;
    binding->pending = all;
    all[binding->pending_count++] = kept;
    return kept;
}

const Pending *pending_of(const Binding *binding, const Expr *expr) {
    const bool is_placeholder = expr->kind == EXPR_COLUMN && expr->column >= FIRST_PLACEHOLDER;
    return is_placeholder ? binding->pending[expr->column - FIRST_PLACEHOLDER] : NULL;
}

typedef struct {
    const Binding *binding;
    ColumnId boundary;
    ColumnId end; // columns from this id on are a subquery's own
    Reads reads;
} Reader;

static bool note_read(void *state, const Expr *column) {
    Reader *reader = state;
    const Pending *pending = pending_of(reader->binding, column);
    if (!pending) {
        reader->reads.earlier |= column->column < reader->boundary;
        reader->reads.later |= column->column >= reader->boundary && column->column < reader->end;
        return true;
    }
    reader->reads.aggregates |= pending->kind == PENDING_AGGREGATE || pending->reads.aggregates;
    reader->reads.later |= pending->reads.later;
    return true;
}

Reads expr_reads(const Binding *binding, const Expr *expr, ColumnId boundary, ColumnId end) {
    Reader reader = {binding, boundary, end, {0}};
    (void)expr_visit_columns(binding->arena->ctx, expr, note_read, &reader);
    return reader.reads;
}

static const Expr *use_alias(const Binder *binder, const Syntax *syntax, NameMatch match, const ScopeColumn *alias) {
    const Clause *clause = binder->clause;
    Context *ctx = binder->arena->ctx;
    if (match == NAME_AMBIGUOUS)
        record_failure(ctx, STATUS_USAGE, "'%.200s' is ambiguous: the select list has it more than once", syntax->name);
    else if (!clause->aggregates && expr_reads(clause->block->place.binding, alias->expr, 0, 0).aggregates)
        record_failure(ctx, STATUS_USAGE, "'%.200s' stands for an aggregate, which cannot be used in %s", syntax->name,
                       clause->name);
    return failed(ctx) ? NULL : alias->expr;
}

static const Expr *find_outer(const Binder *binder, const Syntax *syntax) {
    const OuterScope *nearest = binder->clause->block->place.outer;
    for (const OuterScope *outer = nearest; outer; outer = outer->outer) {
        const ScopeColumn *column = NULL;
        const bool is_column = scope_find(outer->columns, syntax->qualifier, syntax->name, &column) != NAME_MISSING;
        if (is_column && outer == nearest && binder->clause->correlates) {
            column = scope_resolve(binder->arena, outer->columns, syntax->qualifier, syntax->name);
            return column ? column->expr : NULL;
        }
        if (is_column || (!syntax->qualifier && outer->aliases && scope_has(outer->aliases, syntax->name))) {
            record_failure(
                binder->arena->ctx, STATUS_USAGE,
                "'%.200s' belongs to an outer query, and such a correlated subquery is not supported. Only "
                "the WHERE of an EXISTS may use the tables of the query just around it; write a join instead",
                syntax->name);
            break;
        }
    }
    return NULL;
}

const Expr *clause_find_name(const Binder *binder, const Syntax *syntax) {
    const Block *block = binder->clause->block;
    const ScopeColumn *column = NULL;
    const ScopeColumn *alias = NULL;
    const NameMatch match = scope_find(binder->scope, syntax->qualifier, syntax->name, &column);
    const NameMatch alias_match =
        syntax->qualifier ? NAME_MISSING : scope_find(&block->aliases, NULL, syntax->name, &alias);
    const bool ungrouped = column && binder->clause->after_groups && block->grouped &&
                           (match == NAME_AMBIGUOUS || !memo_find(&block->key_columns, expr_fingerprint(column->expr)));
    if (alias && (!column || ungrouped))
        return use_alias(binder, syntax, alias_match, alias);
    if (!column)
        return find_outer(binder, syntax);
    return match == NAME_FOUND && !column->problem ? column->expr : NULL;
}

bool syntax_is_aggregate(const Syntax *syntax) {
    AggregateFunction function = AGGREGATE_COUNT;
    return syntax->kind == SYNTAX_FUNCTION && aggregate_find(syntax->name, &function);
}

static bool bind_call(const Binder *binder, const Syntax *syntax, AggregateCall *call, Type *type) {
    Context *ctx = binder->arena->ctx;
    const Clause *clause = binder->clause;
    (void)aggregate_find(syntax->name, &call->function);
    if (!clause->aggregates)
        return fail(ctx, STATUS_USAGE, "the aggregate %s() cannot be used in %s%s", syntax->name, clause->name,
                    strcmp(clause->name, "WHERE") == 0 ? "; use HAVING, or a subquery" : "");
    if (call->function == AGGREGATE_COUNT && syntax->operand_count == 0 && !syntax->distinct) {
        call->function = AGGREGATE_COUNT_ROWS;
        *type = scalar_type(TYPE_INT64);
        return true;
    }
    const bool is_extreme = call->function == AGGREGATE_MIN || call->function == AGGREGATE_MAX;
    if (syntax->operand_count != 1 || (syntax->star && call->function != AGGREGATE_COUNT))
        return fail(ctx, STATUS_USAGE, "%s() takes one expression%s", syntax->name,
                    is_extreme && syntax->operand_count > 1 ? "; least() and greatest() take several" : "");
    const Clause inside = {.block = clause->block, .name = "another aggregate", .subqueries = true};
    const Binder inner = clause_binder(&inside);
    call->distinct = syntax->distinct;
    call->argument = bind_expression(&inner, syntax->operands[0]);
    if (call->argument && call->argument->type.kind == TYPE_NULL)
        call->argument = expr_null(binder->arena, scalar_type(TYPE_INT32));
    return call->argument && (aggregate_result_type(call->function, call->argument->type, type) ||
                              fail(ctx, STATUS_USAGE, "%s() cannot take a value of type %s", syntax->name,
                                   type_name(call->argument->type).text));
}

const Expr *bind_aggregate(const Binder *binder, const Syntax *syntax) {
    Block *block = binder->clause->block;
    Pending pending = {.kind = PENDING_AGGREGATE, .offset = syntax->offset};
    Type type = {0};
    if (!bind_call(binder, syntax, &pending.call, &type))
        return NULL;
    const AggregateCall *call = &pending.call;
    const uint128 key =
        (call->argument ? expr_fingerprint(call->argument) : 0) + ((uint128)call->function << 1) + call->distinct;
    const Pending *kept = memo_find(&block->calls, key);
    if (kept)
        return kept->placeholder;
    kept = pending_add(block->place.binding, pending, type, syntax->name);
    block->aggregates = arena_grow(binder->arena, block->aggregates, block->aggregate_count, sizeof(const Pending *));
    if (!kept || !block->aggregates || !memo_add(&block->calls, key, kept))
        return NULL;
    if (block->aggregate_count == LIMIT_COLUMNS) {
        record_failure(binder->arena->ctx, STATUS_USAGE, "a SELECT is past the limit of %d aggregates", LIMIT_COLUMNS);
        return NULL;
    }
    block->aggregates[block->aggregate_count++] = kept;
    block->grouped = true;
    return kept->placeholder;
}
