// Aggregates in a query's expressions, and the placeholders that stand for them and for subqueries.
#include "front/bind/bind_state.h"
#include "reduce/group/aggregate_function.h"

#include <strings.h>

// Above the id of any real column or outer reference.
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
    Reads reads;
} Reader;

static bool note_read(void *state, const Expr *column) {
    Reader *reader = state;
    const Pending *pending = pending_of(reader->binding, column);
    reads_add(&reader->reads, pending ? pending->reads : (Reads){.columns = !is_outer_reference(column->column)});
    return true;
}

Reads expr_reads(const Binding *binding, const Expr *expr) {
    Reader reader = {binding, {0}};
    (void)expr_visit_columns(binding->arena->ctx, expr, note_read, &reader);
    return reader.reads;
}

bool syntax_is_aggregate(const Syntax *syntax) {
    AggregateFunction function = AGGREGATE_COUNT;
    return syntax->kind == SYNTAX_FUNCTION && aggregate_find(syntax->name, &function);
}

static bool is_extreme(AggregateFunction function) {
    return function == AGGREGATE_MIN || function == AGGREGATE_MAX;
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
    if (syntax->operand_count != 1 || (syntax->star && call->function != AGGREGATE_COUNT))
        return fail(ctx, STATUS_USAGE, "%s() takes one expression%s", syntax->name,
                    is_extreme(call->function) && syntax->operand_count > 1 ? "; least() and greatest() take several"
                                                                            : "");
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

static const Expr *placeholder_for(const Binder *binder, const Syntax *syntax, const AggregateCall *call, Type type) {
    Block *block = binder->clause->block;
    const Pending pending = {.offset = syntax->offset, .call = *call, .reads.aggregates = true};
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

const Expr *bind_aggregate(const Binder *binder, const Syntax *syntax) {
    // As in the standard, an aggregate of outer columns alone belongs to the query that has them.
    const OuterScope *owner = syntax_owner(binder, syntax);
    if (owner)
        return outer_reference(binder->clause->block->place.binding->planner, owner->bindings,
                               bind_aggregate(owner->binder, syntax));
    AggregateCall call = {0};
    Type type = {0};
    if (!bind_call(binder, syntax, &call, &type))
        return NULL;
    if (!is_extreme(call.function))
        return placeholder_for(binder, syntax, &call, type);
    call.argument = expr_sort_value(binder->arena, call.argument);
    return call.argument
               ? expr_of_sort_value(binder->arena, placeholder_for(binder, syntax, &call, call.argument->type), type)
               : NULL;
}
