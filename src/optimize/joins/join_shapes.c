// Rewrites the joins that would otherwise try every pair, or meet on one rank.
#include "optimize/joins/disjunction.h"
#include "optimize/joins/joins.h"
#include "optimize/joins/near_join.h"
#include "plan/join_keys.h"

// An outer, semi or anti join becomes a chain with a join for each branch, and a plan's depth has a limit.
enum { LONGEST_CHAIN = 128, DEEPEST_CHAIN = 5 * LIMIT_NESTING };

// Without keys a join has to broadcast a side, which a full join cannot. A left join and an anti join can.
static const Node *split_full_join(Planner *planner, const Node *join) {
    const Node *left = join->inputs[LEFT];
    const Node *right = join->inputs[RIGHT];
    const Node *halves[] = {plan_join(planner, JOIN_LEFT, left, right, join->join.condition),
                            plan_join(planner, JOIN_ANTI, right, left, join->join.condition)};
    return node_concatenated(planner, &join->schema, halves, COUNT_OF(halves));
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
    return parts ? node_concatenated(planner, &join->schema, parts, disjunction->count) : NULL;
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
                      : node_concatenated(planner, &join->schema, parts, count);
}

// Where a semi or anti join has keys and one comparison, as in EXISTS (... b.k = a.k AND b.i <> a.i), only the least
// and the greatest value of each key can decide. So a hot key has one right row.
static const Node *compare_with_extremes(Planner *planner, const Node *join, const JoinKeys *equal) {
    Arena *arena = planner->arena;
    const Expr *test = equal->residual;
    if (!test || test->kind != EXPR_CALL || test->op < OP_NOT_EQUAL || test->op > OP_GREATER_EQUAL)
        return join;
    const Schema *right = &join->inputs[RIGHT]->schema;
    const uint32_t place = !expr_reads_only(arena->ctx, test->operands[0], right); // of the right side's operand
    const Expr *value = test->operands[place];
    if (value->type.length || value->type.scale || test->operands[!place]->type.scale || expr_can_fail(value) ||
        !expr_reads_only(arena->ctx, value, right) ||
        !expr_reads_only(arena->ctx, test->operands[!place], &join->inputs[LEFT]->schema))
        return join;
    value = expr_for_extremes(arena, value, test->op);
    const AggregateCall calls[] = {call_of(AGGREGATE_MIN, &value), call_of(AGGREGATE_MAX, &value)};
    const uint32_t keys = equal->count;
    const Node *extremes =
        plan_aggregate(planner, join->inputs[RIGHT], equal->exprs[RIGHT], keys, calls, COUNT_OF(calls));
    const Expr **terms = extremes ? column_exprs(arena, &extremes->schema) : NULL;
    if (!terms)
        return NULL;
    for (uint32_t i = 0; i < keys; i++)
        terms[i] = expr_binary(arena, OP_EQUAL, equal->exprs[LEFT][i], terms[i]);
    for (uint32_t i = keys; i < keys + COUNT_OF(calls); i++)
        terms[i] =
            expr_binary(arena, test->op, place ? test->operands[0] : terms[i], place ? terms[i] : test->operands[1]);
    terms[keys] = expr_binary(arena, OP_OR, terms[keys], terms[keys + 1]);
    return plan_join(planner, join->join.kind, join->inputs[LEFT], extremes, expr_call(arena, OP_AND, terms, keys + 1));
}

// Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static const Node *reshape(Planner *planner, const Node *join) {
    Disjunction disjunction;
    JoinKeys equal;
    if (!disjunction_find(planner->arena, join, &disjunction) || !join_keys_find(planner->arena, join, &equal))
        return NULL;
    if (disjunction.count && (join->join.kind == JOIN_INNER ||
                              (disjunction.count <= LONGEST_CHAIN && join->depth + disjunction.count <= DEEPEST_CHAIN)))
        return split_disjunction(planner, join, &disjunction);
    const Nearness *nearness = NULL;
    if (!join_nearness(planner->arena, join, &nearness))
        return NULL;
    if (nearness)
        return join;
    if (join->join.kind == JOIN_FULL && !equal.count)
        return split_full_join(planner, join);
    const Node *compared = join_makes_pairs(join->join.kind) ? join : compare_with_extremes(planner, join, &equal);
    return compared == join ? note_crowded_keys(planner->arena, join) : compared;
}

const Node *reshape_joins(Planner *planner, const Node *root) {
    Arena *arena = planner->arena;
    const Node **inputs = ARENA_NEW(arena, const Node *, root->input_count);
    for (uint32_t i = 0; inputs && i < root->input_count && !failed(arena->ctx); i++)
        inputs[i] = reshape_joins(planner, root->inputs[i]);
    const Node *node = inputs ? node_with_inputs(arena, root, inputs) : NULL;
    return node && node->kind == NODE_JOIN && !node->join.nearest ? reshape(planner, node) : node;
}
