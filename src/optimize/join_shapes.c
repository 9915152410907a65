// Rewrites the joins that would otherwise try every pair, or meet on one rank.
#include "optimize/disjunction.h"
#include "optimize/rewrite.h"
#include "optimize/strategy.h"

// The most nodes that a rewrite may make by running inputs several times.
enum { MOST_REPEATED_NODES = 20000, LONGEST_CHAIN = 128 };

// Whether two runs give the same rows. Ties under LIMIT and the last bits of a float sum can differ.
static bool is_repeatable(const Node *node) {
    bool repeatable = node->kind != NODE_LIMIT && node->kind != NODE_USER_JOB;
    for (uint32_t i = node->kind == NODE_AGGREGATE ? node->aggregate.key_count : UINT32_MAX; i < node->schema.count;
         i++) {
        const AggregateFunction function = node->aggregate.aggregates[i - node->aggregate.key_count].function;
        repeatable &= !kind_is_float(node->schema.fields[i].type.kind) || function == AGGREGATE_MIN ||
                      function == AGGREGATE_MAX || function == AGGREGATE_ONLY;
    }
    for (uint32_t i = 0; repeatable && i < node->input_count; i++)
        repeatable = is_repeatable(node->inputs[i]);
    return repeatable;
}

// The rows of all parts, with the join's columns and ids.
static const Node *concatenated(Planner *planner, const Node *join, const Node **parts, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        parts[i] = node_padded(planner, parts[i], &join->schema);
    Node *all = node_create(planner->arena, NODE_CONCAT, &join->schema, parts, count);
    if (all)
        all->set = SET_UNION_ALL;
    return all;
}

// Without keys a join has to broadcast a side, which a full join cannot. A left join and an anti join can.
static const Node *split_full_join(Planner *planner, const Node *join) {
    const Node *left = join->inputs[LEFT];
    const Node *right = join->inputs[RIGHT];
    const Node *halves[] = {plan_join(planner, JOIN_LEFT, left, right, join->join.condition),
                            plan_join(planner, JOIN_ANTI, right, left, join->join.condition)};
    return concatenated(planner, join, halves, COUNT_OF(halves));
}

static const Node *without_partner(Planner *planner, const Node *join, const Disjunction *disjunction, Side side) {
    const Node *rows = join->inputs[side];
    for (uint32_t i = 0; i < disjunction->count; i++)
        rows = disjunction_filter(planner, disjunction, i, JOIN_ANTI, rows, join->inputs[other_side(side)]);
    return rows;
}

// Each branch takes the rows that those before it have left.
static const Node *with_partner(Planner *planner, const Node *join, const Disjunction *disjunction) {
    const Node **parts = ARENA_NEW(planner->arena, const Node *, disjunction->count);
    const Node *rows = join->inputs[LEFT];
    for (uint32_t i = 0; parts && i < disjunction->count; i++) {
        parts[i] = disjunction_filter(planner, disjunction, i, JOIN_SEMI, rows, join->inputs[RIGHT]);
        rows = disjunction_filter(planner, disjunction, i, JOIN_ANTI, rows, join->inputs[RIGHT]);
    }
    return parts ? concatenated(planner, join, parts, disjunction->count) : NULL;
}

static bool can_split(const Node *join, const Disjunction *disjunction) {
    const JoinKind kind = join->join.kind;
    const uint64_t runs =
        kind == JOIN_SEMI ? (uint64_t)disjunction->count * disjunction->count : disjunction->count + 2;
    return kind == JOIN_INNER || (disjunction->count <= LONGEST_CHAIN && runs * join->size <= MOST_REPEATED_NODES &&
                                  is_repeatable(kind == JOIN_ANTI ? join->inputs[RIGHT] : join));
}

static const Node *split_disjunction(Planner *planner, const Node *join, const Disjunction *disjunction) {
    const JoinKind kind = join->join.kind;
    if (kind == JOIN_SEMI)
        return with_partner(planner, join, disjunction);
    const Node *parts[3];
    uint32_t count = 0;
    if (kind != JOIN_ANTI)
        parts[count++] = disjunction_pairs(planner, join, disjunction);
    for (Side side = LEFT; side <= RIGHT; side++)
        if (join_keeps_unmatched(kind, side))
            parts[count++] = without_partner(planner, join, disjunction, side);
    return count == 1 ? node_with_columns(planner->arena, parts[0], &join->schema)
                      : concatenated(planner, join, parts, count);
}

// Where a semi or anti join has keys and one comparison, as in EXISTS (... b.k = a.k AND b.i <> a.i), only the least
// and the greatest value of each key can decide. So a hot key has one right row.
static const Node *compare_with_extremes(Planner *planner, const Node *join, const JoinStrategy *strategy) {
    Arena *arena = planner->arena;
    const Expr *test = strategy->residual;
    if (!test || test->kind != EXPR_CALL || test->op < OP_NOT_EQUAL || test->op > OP_GREATER_EQUAL)
        return join;
    const Schema *right = &join->inputs[RIGHT]->schema;
    const uint32_t place = !expr_reads_only(arena->ctx, test->operands[0], right); // of the right side's operand
    const Expr *value = test->operands[place];
    if (value->type.length || expr_can_fail(value) || !expr_reads_only(arena->ctx, value, right) ||
        !expr_reads_only(arena->ctx, test->operands[!place], &join->inputs[LEFT]->schema))
        return join;
    if (test->op != OP_NOT_EQUAL &&
        kind_is_float(value->type.kind)) // max() would take a NaN, which passes no such test
        value = expr_binary(arena, OP_CASE, expr_binary(arena, OP_LESS_EQUAL, value, value), value);
    const AggregateCall calls[] = {{AGGREGATE_MIN, value, false}, {AGGREGATE_MAX, value, false}};
    const uint32_t keys = strategy->key_count;
    const Node *extremes =
        plan_aggregate(planner, join->inputs[RIGHT], strategy->keys[RIGHT], keys, calls, COUNT_OF(calls));
    const Expr **terms = extremes ? column_exprs(arena, &extremes->schema) : NULL;
    if (!terms)
        return NULL;
    for (uint32_t i = 0; i < keys; i++)
        terms[i] = expr_binary(arena, OP_EQUAL, strategy->keys[LEFT][i], terms[i]);
    for (uint32_t i = keys; i < keys + COUNT_OF(calls); i++)
        terms[i] =
            expr_binary(arena, test->op, place ? test->operands[0] : terms[i], place ? terms[i] : test->operands[1]);
    terms[keys] = expr_binary(arena, OP_OR, terms[keys], terms[keys + 1]);
    return plan_join(planner, join->join.kind, join->inputs[LEFT], extremes, expr_call(arena, OP_AND, terms, keys + 1));
}

// Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static const Node *reshape(Planner *planner, const Node *join) {
    Disjunction disjunction;
    JoinStrategy strategy = {0};
    if (!disjunction_find(planner->arena, join, &disjunction) || !join_split_condition(planner->arena, join, &strategy))
        return NULL;
    if (disjunction.count && can_split(join, &disjunction))
        return split_disjunction(planner, join, &disjunction);
    if (join->join.kind == JOIN_FULL && !strategy.key_count && is_repeatable(join))
        return split_full_join(planner, join);
    return join_makes_pairs(join->join.kind) ? join : compare_with_extremes(planner, join, &strategy);
}

const Node *reshape_joins(Planner *planner, const Node *root) {
    Arena *arena = planner->arena;
    const Node **inputs = ARENA_NEW(arena, const Node *, root->input_count);
    for (uint32_t i = 0; inputs && i < root->input_count && !failed(arena->ctx); i++)
        inputs[i] = reshape_joins(planner, root->inputs[i]);
    const Node *node = inputs ? node_with_inputs(arena, root, inputs) : NULL;
    return node && node->kind == NODE_JOIN ? reshape(planner, node) : node;
}
