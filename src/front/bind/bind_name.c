// Names within a query: its columns, its aliases, and those of the queries around it.
#include "front/bind/bind_state.h"

static const Expr *use_alias(const Binder *binder, const Syntax *syntax, NameMatch match, const ScopeColumn *alias) {
    const Clause *clause = binder->clause;
    Context *ctx = binder->arena->ctx;
    if (match == NAME_AMBIGUOUS)
        record_failure(ctx, STATUS_USAGE, "'%.200s' is ambiguous: the select list has it more than once", syntax->name);
    else if (!clause->aggregates && expr_reads(clause->block->place.binding, alias->expr).aggregates)
        record_failure(ctx, STATUS_USAGE, "'%.200s' stands for an aggregate, which cannot be used in %s", syntax->name,
                       clause->name);
    else if (!clause->windows && expr_reads(clause->block->place.binding, alias->expr).windows)
        record_failure(ctx, STATUS_USAGE, "'%.200s' stands for a window function, which cannot be used in %s%s",
                       syntax->name, clause->name, strcmp(clause->name, "WHERE") == 0 ? "; use QUALIFY" : "");
    return failed(ctx) ? NULL : alias->expr;
}

static bool has_name(const Binder *binder, const Syntax *syntax) {
    const ScopeColumn *column = NULL;
    return scope_find(binder->scope, syntax->qualifier, syntax->name, &column) != NAME_MISSING ||
           (!syntax->qualifier && scope_has(&binder->clause->block->aliases, syntax->name));
}

// For a name that the clause's own query has.
static const Expr *find_own(const Binder *binder, const Syntax *syntax) {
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
    return match == NAME_FOUND && column && !column->problem ? column->expr : NULL;
}

static const OuterScope *find_owner(const Binder *binder, const Syntax *syntax) {
    const OuterScope *outer = binder->clause->block->place.outer;
    while (outer && !has_name(outer->binder, syntax))
        outer = outer->outer;
    return outer;
}

// The query around whose table a qualified name means, though that has no such column.
static const OuterScope *find_qualifier(const Binder *binder, const char *qualifier) {
    const OuterScope *outer =
        qualifier && !scope_has_qualifier(binder->scope, qualifier) ? binder->clause->block->place.outer : NULL;
    while (outer && !scope_has_qualifier(outer->binder->scope, qualifier))
        outer = outer->outer;
    return outer;
}

const Expr *clause_find_name(const Binder *binder, const Syntax *syntax) {
    if (has_name(binder, syntax))
        return find_own(binder, syntax);
    const OuterScope *owner = find_owner(binder, syntax);
    const Expr *found = owner ? find_own(owner->binder, syntax) : NULL;
    if (found)
        return outer_reference(binder->clause->block->place.binding->planner, owner->bindings, found);
    owner = owner ? owner : find_qualifier(binder, syntax->qualifier);
    if (owner && !failed(binder->arena->ctx))
        (void)scope_resolve(binder->arena, owner->binder->scope, syntax->qualifier, syntax->name); // for its error
    return NULL;
}

const Expr *bind_item(const Binder *binder, const Expr *array, const Expr *index) {
    const Place *place = &binder->clause->block->place;
    const bool is_fixed = array && index && array->kind == EXPR_COLUMN && index->kind == EXPR_CONSTANT;
    for (const OuterScope *outer = is_fixed ? place->outer : NULL; outer; outer = outer->outer) {
        OuterBindings *bindings = outer->bindings;
        const uint32_t position = schema_position(&bindings->references, array->column);
        if (position < bindings->references.count)
            return outer_reference(place->binding->planner, bindings,
                                   expr_binary(binder->arena, OP_ITEM, bindings->arguments[position], index));
    }
    return expr_binary(binder->arena, OP_ITEM, array, index);
}

static bool is_around(const OuterScope *outer, const OuterScope *inner) {
    while (inner && inner != outer)
        inner = inner->outer;
    return inner != NULL;
}

// False when `syntax` may read the binder's own query.
static bool find_nearest_owner(const Binder *binder, const Syntax *syntax, const OuterScope **nearest) {
    if (syntax->query || (syntax->kind == SYNTAX_NAME && has_name(binder, syntax)))
        return false;
    const OuterScope *owner = syntax->kind == SYNTAX_NAME ? find_owner(binder, syntax) : NULL;
    if (owner && (!*nearest || is_around(*nearest, owner)))
        *nearest = owner;
    for (uint32_t i = 0; i < syntax->operand_count; i++)
        if (!find_nearest_owner(binder, syntax->operands[i], nearest))
            return false;
    return true;
}

const OuterScope *syntax_owner(const Binder *binder, const Syntax *syntax) {
    const OuterScope *nearest = NULL;
    return binder->clause->block->place.outer && find_nearest_owner(binder, syntax, &nearest) ? nearest : NULL;
}
