// Subqueries in expressions, which become placeholders.
#include "front/bind/bind_state.h"

static bool bind_operand(const Binder *binder, const Syntax *syntax, Pending *pending) {
    Clause uncorrelated = *binder->clause;
    uncorrelated.correlates = false;
    const Binder inner = clause_binder(&uncorrelated);
    pending->operand = bind_expression(&inner, syntax->operands[0]);
    return pending->operand != NULL;
}

static bool take_value(const Place *place, const Relation *result, Pending *pending) {
    if (result->scope.count != 1)
        return fail_in(place, pending->offset, "this subquery must give one column, and gives %u", result->scope.count);
    pending->value = result->scope.columns[0].expr;
    if (pending->operand && pending->value->type.kind == TYPE_NULL)
        pending->value = expr_null(place->binding->arena, pending->operand->type);
    return relation_check_readable(place_context(place), result) && pending->value &&
           (!pending->operand || expr_binary(place->binding->arena, OP_EQUAL, pending->operand, pending->value));
}

const Expr *bind_subquery(const Binder *binder, const Syntax *syntax) {
    const Block *block = binder->clause->block;
    Binding *binding = block->place.binding;
    if (!binder->clause->subqueries) {
        record_failure(binder->arena->ctx, STATUS_USAGE, "a subquery in %s is not supported", binder->clause->name);
        return NULL;
    }
    Pending pending = {.kind = syntax->kind == SYNTAX_EXISTS ? PENDING_EXISTS : PENDING_SCALAR,
                       .offset = syntax->offset};
    if (syntax->kind == SYNTAX_IN_SUBQUERY) {
        pending.kind = PENDING_IN;
        if (!bind_operand(binder, syntax, &pending))
            return NULL;
    }
    const bool exists = pending.kind == PENDING_EXISTS;
    const OuterScope outer = {binder->scope, &block->aliases, block->place.outer};
    Place inner = block->place;
    inner.outer = &outer;
    pending.first_id = binding->planner->next_id;
    Relation result;
    if (!bind_relation(&inner, syntax->query, &result, exists ? &pending.correlation : NULL) ||
        (!exists && !take_value(&inner, &result, &pending)))
        return NULL;
    pending.node = result.node;
    if (pending.operand || pending.correlation)
        pending.reads = expr_reads(binding, exists ? pending.correlation : pending.operand, 0, pending.first_id);
    const Type type = pending.kind == PENDING_SCALAR ? pending.value->type : scalar_type(TYPE_BOOL);
    if (type.kind == TYPE_NULL)
        return pending.value;
    const Pending *kept = pending_add(binding, pending, type, "subquery");
    return kept ? kept->placeholder : NULL;
}
