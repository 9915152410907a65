// Whole queries: WITH, LIMIT and OFFSET around a SELECT or a set operation.
#include "front/bind/bind_state.h"

enum {
    QUERY_WEIGHT = 8, // an operator weighs 1
    DEEPEST_BINDING = 3 * LIMIT_NESTING * QUERY_WEIGHT,
    SHALLOW_BINDING = LIMIT_NESTING,    // fits any stack
    EXPRESSION_STACK_BYTES = 192 << 10, // for a walk over the deepest expression
    MOST_REPEATED_WORK = 500000,
};

bool binding_spend(Binding *binding, uint64_t work) {
    binding->repeated += binding->repeating ? work : 0;
    return binding->repeated <= MOST_REPEATED_WORK ||
           fail(binding->arena->ctx, STATUS_USAGE,
                "the query is too large: its recursions nest, and the types of each widen as it runs; "
                "cast the columns of their first queries");
}

bool binding_enter(Binding *binding, uint32_t weight) {
    if (binding->depth + weight > DEEPEST_BINDING ||
        (binding->depth > SHALLOW_BINDING && stack_left(&binding->stack) < EXPRESSION_STACK_BYTES))
        return fail(binding->arena->ctx, STATUS_USAGE,
                    "the query nests too deeply once its views and WITH queries are written out; "
                    "write a part of it to a file first");
    if (!binding_spend(binding, weight))
        return false;
    binding->depth += weight;
    return true;
}

void binding_leave(Binding *binding, uint32_t weight) {
    binding->depth -= weight;
}

bool relation_check_readable(Context *ctx, const Relation *relation) {
    for (uint32_t i = 0; i < relation->scope.count; i++)
        if (!column_check_readable(ctx, &relation->scope.columns[i]))
            return false;
    return true;
}

const Expr *bind_constant(const Place *place, const Syntax *syntax, const char *clause) {
    Block block = {.place = *place, .from.scope.owner = clause};
    const Clause constant = {.block = &block, .name = clause};
    const Binder binder = clause_binder(&constant);
    return bind_expression(&binder, syntax);
}

bool bind_integer(const Place *place, const Syntax *syntax, const char *clause, int64_t *value) {
    const Expr *expr = bind_constant(place, syntax, clause);
    if (!expr || (expr->kind == EXPR_CONSTANT && expr->is_null))
        return false;
    if (type_is(expr->type, CLASS_INTEGER | CLASS_FLOAT))
        expr = expr_convert(place->binding->arena, expr, scalar_type(TYPE_INT64), CONVERT_EXACT);
    if (!expr || expr->kind != EXPR_CONSTANT || !type_equal(expr->type, scalar_type(TYPE_INT64)))
        return fail_in(place, syntax->offset, "%s takes a constant whole number that fits in an int64", clause);
    *value = (int64_t)expr->value.integer;
    return true;
}

// Leaves `count` as it is where the clause is absent or NULL.
static bool bind_count(const Place *place, const Syntax *syntax, const char *clause, uint64_t *count) {
    int64_t value = 0;
    if (!syntax || !bind_integer(place, syntax, clause, &value))
        return !failed(place_context(place));
    *count = (uint64_t)value;
    return value >= 0 || fail_in(place, syntax->offset, "%s cannot be negative", clause);
}

// Whether a count holds a subquery, or may read a query around.
static bool is_computed(const Place *place, const Syntax *syntax) {
    bool computed = syntax && (syntax->query || (syntax->kind == SYNTAX_NAME && place->outer));
    for (uint32_t i = 0; syntax && !computed && i < syntax->operand_count; i++)
        computed = is_computed(place, syntax->operands[i]);
    return computed;
}

static const Expr *bind_computed_count(Rowset *rowset, const Clause *clause, const Syntax *syntax) {
    const Binder binder = clause_binder(clause);
    const Type whole = scalar_type(TYPE_INT64);
    const Expr *count = syntax ? bind_expression(&binder, syntax) : expr_null(binder.arena, whole);
    if (count && syntax && count->type.kind != TYPE_NULL && !type_is(count->type, CLASS_INTEGER | CLASS_FLOAT)) {
        (void)fail_in(&clause->block->place, syntax->offset, "%s takes a whole number, not %s", clause->name,
                      type_name(count->type).text);
        return NULL;
    }
    return count ? expr_convert(binder.arena, rowset_express(rowset, count), whole, CONVERT_EXACT) : NULL;
}

// Not inlined, since the walk that calls it is as deep as the queries nest.
__attribute__((noinline)) static bool bind_computed_limit(const Place *place, const Query *query, Relation *result) {
    static const char *const clauses[] = {"OFFSET", "LIMIT"};
    Planner *planner = place->binding->planner;
    Block block = {.place = *place, .from.scope.owner = "LIMIT or OFFSET"};
    Rowset rowset = rowset_over(&block, plan_range(planner, 0, 1, 1));
    const Expr *counts[2] = {NULL, NULL};
    for (size_t i = 0; i < COUNT_OF(counts) && !failed(planner->arena->ctx); i++)
        counts[i] = bind_computed_count(&rowset, &(Clause){.block = &block, .name = clauses[i], .subqueries = true},
                                        i ? query->limit : query->skip);
    memo_free(&rowset.computed);
    result->node =
        plan_limit_by(planner, result->node, plan_project(planner, rowset.node, counts, clauses, COUNT_OF(counts)));
    return result->node != NULL;
}

static bool bind_limit(const Place *place, const Query *query, Relation *result) {
    if (is_computed(place, query->limit) || is_computed(place, query->skip))
        return bind_computed_limit(place, query, result);
    uint64_t rows = NO_LIMIT;
    uint64_t offset = 0;
    if (!bind_count(place, query->limit, "LIMIT", &rows) || !bind_count(place, query->skip, "OFFSET", &offset))
        return false;
    if (rows != NO_LIMIT || offset > 0)
        result->node = plan_limit(place->binding->planner, result->node, offset, rows);
    return result->node != NULL;
}

static bool index_with(const Place *place, const Query *query, NameIndex *names) {
    for (uint32_t i = 0; i < query->with_count; i++) {
        const Name *name = &query->with[i].name;
        uint32_t position = 0;
        if (name_index_find(names, name->text, i, &position) != NAME_MISSING)
            return fail_in(place, name->offset, "WITH defines '%.200s' twice", name->text);
        if (!name_index_add(place->binding->arena, names, name->text))
            return false;
    }
    return binding_spend(place->binding, query->with_count);
}

static bool bind_body(const Place *place, const Query *query, Relation *result) {
    if (query->kind == QUERY_SELECT)
        return bind_select(place, query, result);
    const bool looks = query->kind == QUERY_DESCRIBE || query->kind == QUERY_SUMMARIZE;
    const bool bound = query->kind == QUERY_NESTED ? bind_relation(place, query->inputs[0], result)
                       : looks                     ? bind_look(place, query, result)
                                                   : bind_set_operation(place, query, result);
    return bound && (query->order_count == 0 || bind_outer_order(place, query, result));
}

bool bind_relation(const Place *place, const Query *query, Relation *result) {
    NameIndex names = {0};
    const WithScope with = {query,       &names,       query->with_count,
                            place->with, place->outer, ARENA_NEW(place->binding->arena, Relation, query->with_count)};
    Place inner = *place;
    if (query->with_count)
        inner.with = &with;
    bool ok = with.bound && binding_enter(place->binding, QUERY_WEIGHT);
    if (ok) {
        ok = index_with(place, query, &names) && bind_body(&inner, query, result) &&
             bind_limit(&inner, query, result) && binding_spend(place->binding, result->scope.count);
        binding_leave(place->binding, QUERY_WEIGHT);
    }
    if (!ok)
        (void)place_error(place_context(place), place->source, query->offset);
    return ok;
}

bool bind_query(Catalog *catalog, Planner *planner, const Source *source, const Query *query, BoundQuery *bound) {
    Context *ctx = planner->arena->ctx;
    Binding binding = {.catalog = catalog, .planner = planner, .arena = planner->arena, .views.ctx = ctx};
    const Place place = {.binding = &binding, .source = source};
    Relation result = {0};
    const bool ok = bind_relation(&place, query, &result) && relation_check_readable(ctx, &result);
    memo_free(&binding.views);
    *bound = (BoundQuery){result.node, binding.tables, binding.references.count, binding.definitions};
    return ok;
}
