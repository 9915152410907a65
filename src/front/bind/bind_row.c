// Rows of values, such as (a, b), which stand only in comparisons. Those become comparisons of single values.
//
// A row IN a subquery is `EXISTS (a row that is equal) OR (EXISTS (a row that compares as NULL) AND NULL)`. The first
// is a join on the row's values. The second has to try pairs, but only those in which one of the two rows holds a NULL.
#include "front/bind/bind_state.h"

typedef struct {
    const Expr **values;
    uint32_t count;
} Row;

bool syntax_has_row(const Syntax *syntax) {
    const bool compares = syntax->kind == SYNTAX_OPERATOR || syntax->kind == SYNTAX_ANY || syntax->kind == SYNTAX_ALL;
    return syntax->kind == SYNTAX_ROW ||
           (compares && ((syntax->operand_count > 0 && syntax->operands[0]->kind == SYNTAX_ROW) ||
                         (syntax->operand_count > 1 && syntax->operands[1]->kind == SYNTAX_ROW)));
}

static bool add_value(Arena *arena, Row *row, const Expr *value) {
    row->values = value ? arena_grow(arena, row->values, row->count, sizeof(const Expr *)) : NULL;
    if (row->values)
        row->values[row->count++] = value;
    return row->values != NULL;
}

static bool add_values(const Binder *binder, const Syntax *syntax, Row *row) {
    if (syntax->kind != SYNTAX_ROW)
        return add_value(binder->arena, row, bind_expression(binder, syntax));
    for (uint32_t i = 0; i < syntax->operand_count; i++)
        if (!add_values(binder, syntax->operands[i], row))
            return false;
    return true;
}

// A reader of a subquery's rows with columns of its own. A bare NULL among its values stays one.
static const Node *read_values(Planner *planner, const Relation *result, Row *row) {
    Arena *arena = planner->arena;
    const Scope *scope = &result->scope;
    *row = (Row){ARENA_NEW(arena, const Expr *, scope->count), scope->count};
    if (!row->values)
        return NULL;
    for (uint32_t i = 0; i < row->count; i++)
        row->values[i] = scope->columns[i].expr;
    const Node *node = relation_check_readable(arena->ctx, result)
                           ? plan_project(planner, result->node, row->values, scope->index.names, row->count)
                           : NULL;
    for (uint32_t i = 0; node && i < row->count; i++)
        if (row->values[i]->type.kind != TYPE_NULL)
            row->values[i] = expr_column(arena, &node->schema.fields[i]);
    return failed(arena->ctx) ? NULL : node;
}

// Each column of a subquery that stands for a row is a scalar subquery of its own.
static bool add_columns(const Binder *binder, const Syntax *syntax, Row *row) {
    Block *block = binder->clause->block;
    Pending pending = {.subquery.kind = SUBQUERY_SCALAR};
    Relation result;
    if (!bind_inner_query(binder, syntax, &pending.subquery.outer, &result) ||
        !relation_check_readable(binder->arena->ctx, &result))
        return false;
    for (uint32_t i = 0; i < result.scope.count; i++) {
        const ScopeColumn *column = &result.scope.columns[i];
        const Type type = column->expr->type;
        pending.node = plan_project(block->place.binding->planner, result.node, &column->expr, &column->name, 1);
        if (!add_value(binder->arena, row,
                       type.kind == TYPE_NULL ? column->expr
                                              : subquery_placeholder(block, syntax, pending, type, i + 1)))
            return false;
    }
    return true;
}

static bool bind_row(const Binder *binder, const Syntax *syntax, Row *row) {
    *row = (Row){0};
    return syntax->kind == SYNTAX_SUBQUERY ? add_columns(binder, syntax, row) : add_values(binder, syntax, row);
}

static bool is_comparison(Operator op) {
    return (op >= OP_EQUAL && op <= OP_GREATER_EQUAL) || op == OP_NOT_DISTINCT;
}

// The first pair that differs decides an order.
static const Expr *compare(Arena *arena, Operator op, const Row *left, const Row *right) {
    const uint32_t count = left->count;
    if (count == 0 || count != right->count) {
        record_failure(arena->ctx, STATUS_USAGE, "cannot compare a row of %u value%s with one of %u", count,
                       count == 1 ? "" : "s", right->count);
        return NULL;
    }
    const Expr **terms = ARENA_NEW(arena, const Expr *, count);
    const Operator equal = op == OP_NOT_DISTINCT ? op : OP_EQUAL;
    if (!terms)
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        terms[i] = expr_binary(arena, equal, left->values[i], right->values[i]);
    if (failed(arena->ctx))
        return NULL;
    if (op == equal || op == OP_NOT_EQUAL)
        return op == equal ? all_terms(arena, terms, count) : expr_unary(arena, OP_NOT, all_terms(arena, terms, count));
    const Operator strict = op == OP_LESS || op == OP_LESS_EQUAL ? OP_LESS : OP_GREATER;
    const Expr *rest = expr_binary(arena, op, left->values[count - 1], right->values[count - 1]);
    for (uint32_t i = count - 1; rest && i-- > 0;)
        rest = expr_binary(arena, OP_OR, expr_binary(arena, strict, left->values[i], right->values[i]),
                           expr_binary(arena, OP_AND, terms[i], rest));
    return rest;
}

// For a comparison, BETWEEN, or IN with a list.
static const Expr *bind_comparisons(const Binder *binder, const Syntax *syntax) {
    Arena *arena = binder->arena;
    const uint32_t count = syntax->operand_count - 1;
    const Expr **terms = ARENA_NEW(arena, const Expr *, count);
    Row left;
    if (!terms || !bind_row(binder, syntax->operands[0], &left))
        return NULL;
    for (uint32_t i = 0; i < count; i++) {
        const Operator op = syntax->op == OP_BETWEEN ? (i ? OP_LESS_EQUAL : OP_GREATER_EQUAL)
                            : syntax->op == OP_IN    ? OP_EQUAL
                                                     : syntax->op;
        Row right;
        terms[i] = bind_row(binder, syntax->operands[i + 1], &right) ? compare(arena, op, &left, &right) : NULL;
        if (!terms[i])
            return NULL;
    }
    return count == 1 ? terms[0] : expr_call(arena, syntax->op == OP_IN ? OP_OR : OP_AND, terms, count);
}

// A row before ANY or ALL.
typedef struct {
    const Binder *binder;
    const Syntax *syntax;
    Planner *planner;
    Row operand;
    Relation result;
    OuterBindings outer;
    uint128 variant;      // of the last placeholder
    bool *may_be_null[2]; // by side, with the operand on the left, and then by value
} Quantified;

// Whether it asks for an equal row: IN does, and NOT IN is its opposite.
static bool seeks_equal(const Syntax *syntax) {
    return syntax->op == (syntax->kind == SYNTAX_ANY ? OP_EQUAL : OP_NOT_EQUAL);
}

// What is true of a pair of rows that settles the outcome.
static const Expr *settles(const Quantified *test, const Row *operand, const Row *row) {
    Arena *arena = test->planner->arena;
    const Syntax *syntax = test->syntax;
    const Expr *holds = compare(arena, seeks_equal(syntax) ? OP_EQUAL : syntax->op, operand, row);
    return syntax->kind == SYNTAX_ANY || seeks_equal(syntax) ? holds : expr_unary(arena, OP_NOT, holds);
}

static const Expr *exists(Quantified *test, const Node *rows, const Expr *condition) {
    const Pending pending = {.node = plan_filter(test->planner, rows, condition),
                             .subquery = {.kind = SUBQUERY_EXISTS, .outer = test->outer}};
    return subquery_placeholder(test->binder->clause->block, test->syntax, pending, scalar_type(TYPE_BOOL),
                                ++test->variant);
}

// The operand as the subquery sees it: with a `guard`, only where that holds, and elsewhere as NULLs.
static bool pass_operand(Quantified *test, const Expr *guard, Row *passed) {
    Arena *arena = test->planner->arena;
    *passed = (Row){0};
    for (uint32_t i = 0; i < test->operand.count; i++) {
        const Expr *value = test->operand.values[i];
        if (guard && value->kind != EXPR_CONSTANT)
            value = expr_binary(arena, OP_CASE, guard, value);
        if (!add_value(arena, passed, outer_reference(test->planner, &test->outer, value)))
            return false;
    }
    return true;
}

// NULL, with no failure, for a row that can hold none.
static const Expr *holds_null(Arena *arena, const Row *row, const bool *may_be_null) {
    Row tests = {0};
    for (uint32_t i = 0; i < row->count; i++) {
        const Expr *value = row->values[i];
        const Expr *compared = value->type.length ? expr_binary(arena, OP_EQUAL, value, value) : value;
        if (may_be_null[i] && !add_value(arena, &tests, expr_unary(arena, OP_IS_NULL, compared)))
            return NULL;
    }
    return tests.count > 1 ? expr_call(arena, OP_OR, tests.values, tests.count) : tests.count ? *tests.values : NULL;
}

// Whether a pair compares as NULL though none settles, where the row of `side` holds a NULL.
static const Expr *is_unknown(Quantified *test, Side side) {
    Planner *planner = test->planner;
    Arena *arena = planner->arena;
    Row row;
    Row operand;
    const Node *rows = read_values(planner, &test->result, &row);
    const Expr *guard = rows ? holds_null(arena, side == LEFT ? &test->operand : &row, test->may_be_null[side]) : NULL;
    if (!guard || !pass_operand(test, side == LEFT ? guard : NULL, &operand))
        return NULL;
    Conjuncts terms = {0};
    if (side == LEFT)
        conjuncts_add(arena, &terms, outer_reference(planner, &test->outer, guard));
    else
        rows = plan_distinct(planner, plan_filter(planner, rows, guard));
    for (uint32_t i = 0; seeks_equal(test->syntax) && i < row.count; i++)
        if (!test->may_be_null[LEFT][i] && !test->may_be_null[RIGHT][i])
            conjuncts_add(arena, &terms, expr_binary(arena, OP_EQUAL, operand.values[i], row.values[i]));
    conjuncts_add(arena, &terms, expr_unary(arena, OP_IS_NULL, settles(test, &operand, &row)));
    const Expr *found = exists(test, rows, terms.count ? conjuncts_join(arena, &terms) : guard);
    return side == LEFT ? expr_binary(arena, OP_AND, guard, found) : found;
}

static bool find_nullable(Quantified *test) {
    const Block *block = test->binder->clause->block;
    const Node *own = select_has_sets(block->select) ? NULL : block->from.node;
    for (Side side = LEFT; side <= RIGHT; side++)
        test->may_be_null[side] = ARENA_NEW(test->planner->arena, bool, test->operand.count);
    for (uint32_t i = 0; !failed(test->planner->arena->ctx) && i < test->operand.count; i++) {
        test->may_be_null[LEFT][i] = expr_nullable(test->operand.values[i], own ? &own->schema : &(Schema){0});
        test->may_be_null[RIGHT][i] = test->result.node->schema.fields[i].nullable;
    }
    return !failed(test->planner->arena->ctx);
}

static const Expr *bind_quantified(const Binder *binder, const Syntax *syntax) {
    Arena *arena = binder->arena;
    Quantified test = {binder, syntax, binder->clause->block->place.binding->planner,
                       .variant = fingerprint_add(syntax->kind, syntax->op)};
    if (!bind_row(binder, syntax->operands[0], &test.operand) ||
        !bind_inner_query(binder, syntax, &test.outer, &test.result))
        return NULL;
    for (uint32_t i = 0; i < test.operand.count; i++)
        test.variant = fingerprint_add(test.variant, expr_fingerprint(test.operand.values[i]));
    Row row;
    Row operand;
    const Node *rows = read_values(test.planner, &test.result, &row);
    const Expr *found =
        rows && pass_operand(&test, NULL, &operand) ? exists(&test, rows, settles(&test, &operand, &row)) : NULL;
    if (!found || !find_nullable(&test))
        return NULL;
    for (Side side = LEFT; found && side <= RIGHT; side++) {
        const Expr *unknown = is_unknown(&test, side);
        if (unknown)
            found = expr_binary(arena, OP_OR, found,
                                expr_binary(arena, OP_AND, unknown, expr_null(arena, scalar_type(TYPE_BOOL))));
    }
    if (failed(arena->ctx))
        return NULL;
    return syntax->kind == SYNTAX_ANY ? found : expr_unary(arena, OP_NOT, found);
}

const Expr *bind_row_operation(const Binder *binder, const Syntax *syntax) {
    if (syntax->kind == SYNTAX_ANY || syntax->kind == SYNTAX_ALL)
        return bind_quantified(binder, syntax);
    if (syntax->kind == SYNTAX_OPERATOR &&
        (is_comparison(syntax->op) || syntax->op == OP_IN || syntax->op == OP_BETWEEN))
        return bind_comparisons(binder, syntax);
    record_failure(binder->arena->ctx, STATUS_USAGE,
                   "a row of values such as (a, b) is not supported but in comparisons, IN and GROUP BY; list its "
                   "values one by one, "
                   "or for count(DISTINCT (a, b)) count the rows of a SELECT DISTINCT a, b");
    return NULL;
}

// For `x AND NULL`, which is false where x is and else NULL, gives x; else NULL.
static const Expr *before_null(Arena *arena, const Expr *expr) {
    const Expr *last = expr_is_call(expr, OP_AND) ? expr->operands[expr->operand_count - 1] : NULL;
    return last && last->kind == EXPR_CONSTANT && last->is_null
               ? all_terms(arena, expr->operands, expr->operand_count - 1)
               : NULL;
}

static const Expr *term_for_filter(Arena *arena, const Expr *term) {
    const bool negated = expr_is_call(term, OP_NOT);
    const Expr *choice = negated ? term->operands[0] : term;
    if (!expr_is_call(choice, OP_OR))
        return term;
    Row kept = {0};
    bool changed = false;
    for (uint32_t i = 0; i < choice->operand_count; i++) {
        const Expr *unknown = before_null(arena, choice->operands[i]);
        const Expr *part = unknown ? unknown : choice->operands[i];
        changed |= unknown != NULL;
        if ((negated || !unknown) && !add_value(arena, &kept, negated ? expr_unary(arena, OP_NOT, part) : part))
            return NULL;
    }
    if (!changed || kept.count == 0)
        return term;
    return kept.count == 1 ? *kept.values : expr_call(arena, negated ? OP_AND : OP_OR, kept.values, kept.count);
}

const Expr *condition_for_filter(Arena *arena, const Expr *condition) {
    uint32_t count = 0;
    const Expr *const *terms = condition_terms(&condition, &count);
    Row flat = {0};
    bool changed = false;
    for (uint32_t i = 0; i < count; i++) {
        const Expr *term = term_for_filter(arena, terms[i]);
        changed |= term != terms[i];
        if (!add_value(arena, &flat, term))
            return NULL;
    }
    return changed ? all_terms(arena, flat.values, flat.count) : condition;
}
