// Subqueries in expressions. Each is a placeholder until its rowset is known, and then a dependent join with that.
#include "front/bind/bind_state.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static const Node *one_column(Planner *planner, const Node *node, const Expr *value) {
    const bool is_whole = value && node->schema.count == 1 && value->kind == EXPR_COLUMN;
    return is_whole ? node : plan_project(planner, node, &value, (const char *const[]){"subquery"}, 1);
}

// Leaves the subquery's node with its one column. A bare NULL on either side takes the type of the other.
static bool take_values(const Place *place, const Relation *result, Pending *pending) {
    Arena *arena = place->binding->arena;
    Subquery *subquery = &pending->subquery;
    if (result->scope.count != 1)
        return fail_in(place, pending->offset, "this subquery must give one column, and gives %u", result->scope.count);
    const Expr *value = result->scope.columns[0].expr;
    if (subquery->operand && value->type.kind == TYPE_NULL)
        value = expr_null(arena, subquery->operand->type);
    if (!relation_check_readable(arena->ctx, result) || !value ||
        (subquery->operand && !expr_make_comparable(arena, subquery->comparison, &subquery->operand, &value)))
        return false;
    pending->node = one_column(place->binding->planner, result->node, value);
    if (!pending->node || !subquery->operand)
        return pending->node != NULL;
    value = expr_column(arena, pending->node->schema.fields);
    if (value && subquery->operand->type.kind == TYPE_NULL)
        subquery->operand = expr_null(arena, value->type);
    const bool is_in = subquery->comparison == (subquery->kind == SUBQUERY_ANY ? OP_EQUAL : OP_NOT_EQUAL);
    return expr_binary(arena, subquery->comparison, subquery->operand, value) && value &&
           (is_in || !value->type.length ||
            fail_in(place, pending->offset, "arrays are compared with a subquery only by IN and NOT IN"));
}

static SubqueryKind kind_of(const Syntax *syntax) {
    switch (syntax->kind) {
    case SYNTAX_EXISTS: return SUBQUERY_EXISTS;
    case SYNTAX_ANY: return SUBQUERY_ANY;
    case SYNTAX_ALL: return SUBQUERY_ALL;
    default: return SUBQUERY_SCALAR;
    }
}

// One text with the same arguments is one value, as GROUP BY needs it to be.
static uint128 fingerprint_of(const Syntax *syntax, const Subquery *subquery) {
    const XXH128_hash_t text = XXH3_128bits(syntax->text.data, syntax->text.size);
    uint128 print = ((uint128)text.high64 << 64 | text.low64) + ((uint128)subquery->kind << 32 | subquery->comparison);
    for (uint32_t i = 0; i < subquery->outer.references.count; i++)
        print = print * 31 + expr_fingerprint(subquery->outer.arguments[i]);
    return subquery->operand ? print * 31 + expr_fingerprint(subquery->operand) : print;
}

const Expr *subquery_placeholder(Block *block, const Syntax *syntax, Pending pending, Type type, uint128 variant) {
    Binding *binding = block->place.binding;
    const Subquery *subquery = &pending.subquery;
    pending.offset = syntax->offset;
    pending.reads = (Reads){.subqueries = true, .correlated = subquery->outer.references.count > 0};
    if (subquery->operand)
        reads_add(&pending.reads, expr_reads(binding, subquery->operand));
    for (uint32_t i = 0; i < subquery->outer.references.count; i++)
        reads_add(&pending.reads, expr_reads(binding, subquery->outer.arguments[i]));
    const uint128 key = fingerprint_add(fingerprint_of(syntax, subquery), variant);
    const Pending *kept = block->calls.ctx ? memo_find(&block->calls, key) : NULL;
    if (kept)
        return kept->placeholder;
    kept = pending.node ? pending_add(binding, pending, type, "subquery") : NULL;
    return kept && (!block->calls.ctx || memo_add(&block->calls, key, kept)) ? kept->placeholder : NULL;
}

bool bind_inner_query(const Binder *binder, const Syntax *syntax, OuterBindings *outer, Relation *result) {
    if (!binder->clause->subqueries)
        return fail(binder->arena->ctx, STATUS_USAGE, "a subquery in %s is not supported", binder->clause->name);
    Place inner = binder->clause->block->place;
    const OuterScope around = {binder, outer, inner.outer};
    inner.outer = &around;
    inner.under_exists = syntax->kind == SYNTAX_EXISTS ? syntax->query : NULL;
    return bind_relation(&inner, syntax->query, result);
}

const Expr *bind_subquery(const Binder *binder, const Syntax *syntax) {
    Block *block = binder->clause->block;
    Pending pending = {.offset = syntax->offset, .subquery = {.kind = kind_of(syntax), .comparison = syntax->op}};
    Subquery *subquery = &pending.subquery;
    if (syntax->operand_count) {
        subquery->operand = bind_expression(binder, syntax->operands[0]);
        if (!subquery->operand)
            return NULL;
    }
    Relation result;
    if (!bind_inner_query(binder, syntax, &subquery->outer, &result))
        return NULL;
    pending.node = result.node;
    if (subquery->kind != SUBQUERY_EXISTS && !take_values(&block->place, &result, &pending))
        return NULL;
    const Type type = subquery->kind == SUBQUERY_SCALAR ? result.scope.columns[0].expr->type : scalar_type(TYPE_BOOL);
    return type.kind == TYPE_NULL ? result.scope.columns[0].expr
                                  : subquery_placeholder(block, syntax, pending, type, 0);
}

// The subquery with its operand and its arguments over the rowset.
static bool express_subquery(Rowset *rowset, const Pending *pending, Subquery *subquery) {
    Arena *arena = rowset->block->place.binding->arena;
    const OuterBindings *written = &pending->subquery.outer;
    *subquery = pending->subquery;
    subquery->operand = subquery->operand ? rowset_express(rowset, subquery->operand) : NULL;
    subquery->outer.arguments = ARENA_NEW(arena, const Expr *, written->references.count);
    for (uint32_t i = 0; subquery->outer.arguments && i < written->references.count; i++)
        subquery->outer.arguments[i] = rowset_express(rowset, written->arguments[i]);
    return !failed(arena->ctx);
}

// The input that has the columns which the subquery reads; only an ON condition has a choice.
static const Node **side_for(Rowset *rowset, const Subquery *subquery) {
    Context *ctx = place_context(&rowset->block->place);
    bool is_right = rowset->right && expr_reads_any(ctx, subquery->operand, &rowset->right->schema);
    for (uint32_t i = 0; rowset->right && i < subquery->outer.references.count; i++)
        is_right |= expr_reads_any(ctx, subquery->outer.arguments[i], &rowset->right->schema);
    return is_right ? &rowset->right : &rowset->node;
}

const Expr *subquery_attach(Rowset *rowset, const Pending *pending) {
    Planner *planner = rowset->block->place.binding->planner;
    Subquery subquery;
    if (!express_subquery(rowset, pending, &subquery))
        return NULL;
    const Node **node = side_for(rowset, &subquery);
    const Node *joined = plan_dependent_join(planner, *node, pending->node, &subquery);
    if (!joined)
        return NULL;
    *node = joined;
    return expr_column(planner->arena, &joined->schema.fields[joined->schema.count - 1]);
}

bool subquery_is_test(const Pending *pending) {
    const Subquery *subquery = &pending->subquery;
    return pending->node &&
           (subquery->kind == SUBQUERY_EXISTS || (subquery->kind == SUBQUERY_ANY && subquery->comparison == OP_EQUAL) ||
            (subquery->kind == SUBQUERY_ALL && subquery->comparison == OP_NOT_EQUAL));
}

bool subquery_filter(Rowset *rowset, const Pending *pending, bool negated) {
    Planner *planner = rowset->block->place.binding->planner;
    Subquery subquery;
    if (!express_subquery(rowset, pending, &subquery))
        return false;
    negated ^= subquery.kind == SUBQUERY_ALL; // <> ALL is NOT IN
    subquery.join = negated ? JOIN_ANTI : JOIN_SEMI;
    const bool has_nulls = subquery.operand && (pending->node->schema.fields->nullable ||
                                                expr_nullable(subquery.operand, &rowset->node->schema));
    subquery.kind = negated && has_nulls ? SUBQUERY_NOT_IN : SUBQUERY_JOIN;
    if (subquery.operand && subquery.kind == SUBQUERY_JOIN) {
        subquery.condition = expr_binary(planner->arena, OP_EQUAL, subquery.operand,
                                         expr_column(planner->arena, pending->node->schema.fields));
        subquery.operand = NULL;
    }
    rowset->node = plan_dependent_join(planner, rowset->node, pending->node, &subquery);
    return rowset->node != NULL;
}
