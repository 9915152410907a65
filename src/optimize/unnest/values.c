// Single and mark joins, built from groupings and left joins.
//
// The subquery's Flat is grouped by its tags, so an outer row meets at most one group, and a left join adds that
// group's facts without changing the rows. For x IN (q), with n rows and c values in q for the outer row:
//
//     true if x is among the distinct values; else false if n = 0; else NULL if x is NULL or c < n; else false
//
// Every other comparison with ANY or ALL is decided by the least and the greatest value, and so tries no pairs.
#include "optimize/unnest/values.h"

#include "optimize/unnest/flatten.h"
#include "optimize/unnest/pull_up.h"

static Arena *arena_of(const OuterRows *outer) {
    return outer->frame->planner->arena;
}

static const Expr *truth(Arena *arena, bool value) {
    return expr_constant(arena, TYPE_BOOL, (Value){.integer = value});
}

static const Expr *is_present(Arena *arena, const Expr *expr) {
    return expr_unary(arena, OP_NOT, expr_unary(arena, OP_IS_NULL, expr));
}

// Column number `i` after the tags of a grouped Flat.
static const Expr *fact(Arena *arena, const Flat *groups, uint32_t i) {
    return groups ? expr_column(arena, &groups->node->schema.fields[groups->tag_count + i]) : NULL;
}

static const Expr *value_of(Arena *arena, const Node *subquery) {
    return expr_column(arena, subquery->schema.fields);
}

bool attach(OuterRows *outer, JoinKind kind, const Flat *flat, const Expr *condition) {
    Arena *arena = arena_of(outer);
    Conjuncts terms = {0};
    if (!flat || !flat_match(arena, flat, &outer->frame->outer, outer->rows, &terms) ||
        !conjuncts_add(arena, &terms, condition))
        return false;
    outer->rows = plan_join(outer->frame->planner, kind, outer->rows, flat->node, conjuncts_join(arena, &terms));
    return outer->rows != NULL;
}

// For a Flat that has been grouped by its tags alone. Without tags it has exactly one row.
static bool attach_facts(OuterRows *outer, const Flat *groups) {
    return groups && attach(outer, groups->tag_count ? JOIN_LEFT : JOIN_INNER, groups, NULL);
}

const Node *first_row(Planner *planner, const Node *node) {
    const Expr *present = truth(planner->arena, true);
    return plan_limit(planner, plan_project(planner, node, &present, (const char *const[]){"subquery"}, 1), 0, 1);
}

const Expr *const *one_row_values(OuterRows *outer, const Node *core) {
    Frame *frame = outer->frame;
    const bool is_dependent = core->kind == NODE_AGGREGATE && depends_on(frame->analysis, core, frame->own);
    if (!attach_facts(outer, is_dependent ? flatten_groups(frame, core) : flatten(frame, core)))
        return NULL;
    return is_dependent ? over_padding(arena_of(outer), core) : column_exprs(arena_of(outer), &core->schema);
}

bool gives_at_most_one_row(const Node *node) {
    while (node->kind == NODE_PROJECT || node->kind == NODE_SORT || keeps_rows_of_first_input(node))
        node = node->inputs[0];
    return gives_one_row(node) || (node->kind == NODE_LIMIT && node->limit.rows <= 1);
}

// Groups by the tags, into one value of each group and its rows. min() is the faster where it applies.
static const Flat *group_for_one_value(Planner *planner, const Flat *flat, const Expr *value) {
    const bool has_min = value && aggregate_overload(AGGREGATE_MIN, &value->type);
    const AggregateCall calls[] = {call_of(has_min ? AGGREGATE_MIN : AGGREGATE_SOME_ROW, &value),
                                   {.function = AGGREGATE_COUNT_ROWS}};
    return value ? flat_group(planner, flat, NULL, 0, calls, COUNT_OF(calls)) : NULL;
}

// The check comes after the join, since a group that no outer row asks for may have any number of rows.
static const Expr *only_value(Arena *arena, const Flat *groups) {
    return expr_binary(arena, OP_CASE, expr_unary(arena, OP_ONE_ROW, fact(arena, groups, 1)), fact(arena, groups, 0));
}

const Node *scalar_row(Planner *planner, const Node *subquery, const Field *column) {
    Arena *arena = planner->arena;
    const Expr *value = value_of(arena, subquery);
    const Flat *row = &(Flat){.node = gives_at_most_one_row(subquery) ? subquery : plan_limit(planner, subquery, 0, 2)};
    if (!gives_one_row(subquery)) {
        row = group_for_one_value(planner, row, value);
        value = only_value(arena, row);
    }
    return row ? node_computing(arena, row->node, &(Schema){column, 1}, arena_copy(arena, &value, sizeof(const Expr *)))
               : NULL;
}

const Expr *scalar_value(OuterRows *outer, const Node *subquery) {
    Frame *frame = outer->frame;
    Arena *arena = arena_of(outer);
    PulledUp pulled;
    if (!pull_up(frame->planner, frame->analysis, subquery, frame->own, &pulled))
        return NULL;
    if (pulled.core != subquery && gives_one_row(pulled.core)) {
        const Expr *const *columns = one_row_values(outer, pulled.core);
        const Expr *holds = conjuncts_join(arena, &pulled.conditions);
        const Expr *value = holds ? expr_binary(arena, OP_CASE, holds, pulled.values[0]) : pulled.values[0];
        return columns ? outer_substitute(arena, expr_substitute(arena, value, &pulled.core->schema, columns),
                                          &frame->outer)
                       : NULL;
    }
    const Flat *flat = flatten(frame, subquery);
    if (gives_at_most_one_row(subquery))
        return attach(outer, JOIN_LEFT, flat, NULL) ? value_of(arena, subquery) : NULL;
    const Flat *groups = group_for_one_value(frame->planner, flat, value_of(arena, subquery));
    return attach_facts(outer, groups) ? only_value(arena, groups) : NULL;
}

// Whether an outer row meets a row of `flat`, of which it can meet at most one. It is never NULL.
static const Expr *mark(OuterRows *outer, const Flat *flat) {
    Arena *arena = arena_of(outer);
    const Expr *marker = NULL;
    const Node *marked = flat ? with_marker(outer->frame->planner, flat->node, &marker) : NULL;
    return attach(outer, JOIN_LEFT, flat_with_node(arena, flat, marked), NULL) ? is_present(arena, marker) : NULL;
}

// The rows of the domain that have a partner in the core. A semi join can stop at the first, and makes no pairs.
static const Flat *domain_with_partners(Frame *frame, const PulledUp *pulled) {
    Arena *arena = frame->planner->arena;
    const Flat *domain = flat_of_domain(frame);
    const Flat *core = flatten(frame, pulled->core);
    Conjuncts terms = {0};
    if (!domain || !core || !flat_match_domain(frame, core, domain, &terms))
        return NULL;
    conjuncts_add(arena, &terms, flat_express(frame, domain, conjuncts_join(arena, &pulled->conditions)));
    const Node *partners = core->node;
    if (!expr_reads_any(arena->ctx, conjuncts_join(arena, &terms), &partners->schema))
        partners = first_row(frame->planner, partners);
    return flat_with_node(arena, domain,
                          plan_join(frame->planner, JOIN_SEMI, domain->node, partners, conjuncts_join(arena, &terms)));
}

const Expr *exists_value(OuterRows *outer, const Node *subquery) {
    Frame *frame = outer->frame;
    Planner *planner = frame->planner;
    subquery = without_values(frame->analysis, subquery, frame->own);
    const Flat *flat = flatten(frame, subquery);
    PulledUp pulled;
    if (!flat || !pull_up(planner, frame->analysis, subquery, frame->own, &pulled))
        return NULL;
    if (!flat->tag_count)
        return mark(outer, flat_with_node(planner->arena, flat, first_row(planner, flat->node)));
    return mark(outer, flat->domain == frame && pulled.is_independent ? domain_with_partners(frame, &pulled)
                                                                      : flat_group(planner, flat, NULL, 0, NULL, 0));
}

// NULL exactly where `expr` compares as NULL: an array does so when any item is NULL.
static const Expr *comparable(Arena *arena, const Expr *expr) {
    return expr && expr->type.length ? expr_binary(arena, OP_EQUAL, expr, expr) : expr;
}

// Whether no comparison is NULL, given the subquery's rows and its values, which are NULL where it has no row.
static const Expr *all_are_known(Arena *arena, const Expr *operand, const Expr *rows, const Expr *values) {
    const Expr *zero = expr_constant(arena, TYPE_INT64, (Value){0});
    const Expr *is_empty = expr_binary(arena, OP_EQUAL, expr_binary(arena, OP_COALESCE, rows, zero), zero);
    const Expr *has_no_nulls = expr_binary(arena, OP_AND, is_present(arena, comparable(arena, operand)),
                                           expr_binary(arena, OP_EQUAL, rows, values));
    return expr_binary(arena, OP_OR, is_empty, has_no_nulls);
}

static const Expr *count_nulls(OuterRows *outer, const Node *subquery, const Expr *operand) {
    Arena *arena = arena_of(outer);
    const Expr *value = comparable(arena, value_of(arena, subquery));
    const AggregateCall calls[] = {{.function = AGGREGATE_COUNT_ROWS}, call_of(AGGREGATE_COUNT, &value)};
    const Flat *counts =
        flat_group(outer->frame->planner, flatten(outer->frame, subquery), NULL, 0, calls, COUNT_OF(calls));
    return attach_facts(outer, counts) ? all_are_known(arena, operand, fact(arena, counts, 0), fact(arena, counts, 1))
                                       : NULL;
}

// `outcome` where some value `decides`; else its opposite, unless a comparison is not `known`.
static const Expr *three_valued(Arena *arena, const Expr *decides, bool outcome, const Expr *known) {
    const Expr *const branches[] = {decides, truth(arena, outcome), known, truth(arena, !outcome)};
    return expr_call(arena, OP_CASE, branches, COUNT_OF(branches));
}

static const Expr *in_value(OuterRows *outer, const Node *subquery, const Expr *operand) {
    Arena *arena = arena_of(outer);
    const bool has_nulls = subquery->schema.fields->nullable || expr_nullable(operand, &outer->rows->schema);
    const Expr *value = value_of(arena, subquery);
    const Flat *values = flat_group(outer->frame->planner, flatten(outer->frame, subquery), &value, 1, NULL, 0);
    const Expr *equal = expr_binary(arena, OP_EQUAL, operand, fact(arena, values, 0));
    if (!equal || !attach(outer, JOIN_LEFT, values, equal))
        return NULL;
    const Expr *found = is_present(arena, fact(arena, values, 0));
    return has_nulls ? three_valued(arena, found, true, count_nulls(outer, subquery, operand)) : found;
}

bool keep_not_in(OuterRows *outer, const Node *subquery, const Expr *operand) {
    Arena *arena = arena_of(outer);
    const Expr *equal = expr_binary(arena, OP_EQUAL, operand, value_of(arena, subquery));
    if (!equal || !attach(outer, JOIN_ANTI, flatten(outer->frame, subquery), equal))
        return false;
    const Expr *known = count_nulls(outer, subquery, operand);
    outer->rows = plan_filter(outer->frame->planner, outer->rows, known);
    return outer->rows != NULL;
}

// Whether the comparison has `outcome` with any value. NaN is the greatest value to max(), and passes no test of order:
// so it is left out in the search for a value that passes, and found in that for one that fails.
static const Expr *by_extremes(OuterRows *outer, const Node *subquery, const Expr *operand, Operator op, bool outcome) {
    Arena *arena = arena_of(outer);
    const Expr *value = value_of(arena, subquery);
    const Expr *ordered = outcome ? expr_for_extremes(arena, value, op) : value;
    const AggregateCall calls[] = {call_of(AGGREGATE_MIN, &ordered),
                                   call_of(AGGREGATE_MAX, &ordered),
                                   {.function = AGGREGATE_COUNT_ROWS},
                                   call_of(AGGREGATE_COUNT, &value)};
    const Flat *facts =
        flat_group(outer->frame->planner, flatten(outer->frame, subquery), NULL, 0, calls, COUNT_OF(calls));
    if (!attach_facts(outer, facts))
        return NULL;
    const Expr *both =
        expr_binary(arena, outcome ? OP_OR : OP_AND, expr_binary(arena, op, operand, fact(arena, facts, 0)),
                    expr_binary(arena, op, operand, fact(arena, facts, 1)));
    return three_valued(arena, outcome ? both : expr_unary(arena, OP_NOT, both), outcome,
                        all_are_known(arena, operand, fact(arena, facts, 2), fact(arena, facts, 3)));
}

const Expr *any_value(OuterRows *outer, const Node *subquery, const Expr *operand, Operator comparison) {
    return comparison == OP_EQUAL ? in_value(outer, subquery, operand)
                                  : by_extremes(outer, subquery, operand, comparison, true);
}

const Expr *all_value(OuterRows *outer, const Node *subquery, const Expr *operand, Operator comparison) {
    return comparison == OP_NOT_EQUAL ? expr_unary(arena_of(outer), OP_NOT, in_value(outer, subquery, operand))
                                      : by_extremes(outer, subquery, operand, comparison, false);
}
