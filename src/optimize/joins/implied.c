// Filters that a disjunction over several tables implies for each of them.
//
// (a.x = 1 AND b.y = 2) OR (a.x = 3 AND b.y = 4) cannot sink below the join of a and b. But it holds only where
// a.x = 1 OR a.x = 3, which can. The disjunction stays where it is. Only terms that cannot fail are copied.
#include "optimize/joins/joins.h"

// Expressions share their parts, so a walk without a memo needs bounds.
enum { MOST_OPERANDS = 64, DEEPEST_LOGIC = 3, DEEPEST_JOIN = 64 };

static bool has_term(const Conjuncts *terms, const Expr *term) {
    for (uint32_t i = 0; i < terms->count; i++)
        if (expr_equal(terms->parts[i], term))
            return true;
    return false;
}

// Adds the terms that all branches have, and the OR of what is left of each.
static void add_disjunction(Arena *arena, const Conjuncts *branches, uint32_t count, Conjuncts *implied) {
    Conjuncts common = {0};
    for (uint32_t term = 0; term < min_u64(branches->count, MOST_OPERANDS); term++) {
        uint32_t having = 1;
        while (having < count && has_term(&branches[having], branches->parts[term]))
            having++;
        if (having == count)
            conjuncts_add(arena, &common, branches->parts[term]);
    }
    conjuncts_add_all(arena, implied, &common);
    const Expr *rests[MOST_OPERANDS];
    for (uint32_t i = 0; i < count; i++) {
        Conjuncts rest = {0};
        for (uint32_t term = 0; term < branches[i].count; term++)
            if (!has_term(&common, branches[i].parts[term]))
                conjuncts_add(arena, &rest, branches[i].parts[term]);
        rests[i] = conjuncts_join(arena, &rest);
        if (!rests[i])
            return;
    }
    conjuncts_add(arena, implied, expr_call(arena, OP_OR, rests, count));
}

// Adds terms about `columns` alone that hold wherever `condition` does.
static void add_implied(Arena *arena, const Expr *condition, const Schema *columns, uint32_t depth_left,
                        Conjuncts *implied) {
    const bool is_or = expr_is_call(condition, OP_OR);
    if (!expr_reads_any(arena->ctx, condition, columns))
        return;
    if (!expr_can_fail(condition) && expr_reads_only(arena->ctx, condition, columns)) {
        conjuncts_add(arena, implied, condition);
        return;
    }
    const uint32_t count = condition->operand_count;
    if (!depth_left || count > MOST_OPERANDS || (!is_or && !expr_is_call(condition, OP_AND)))
        return;
    Conjuncts branches[MOST_OPERANDS] = {0};
    for (uint32_t i = 0; i < count; i++) {
        add_implied(arena, condition->operands[i], columns, depth_left - 1, is_or ? &branches[i] : implied);
        if (is_or && !branches[i].count)
            return;
    }
    if (is_or)
        add_disjunction(arena, branches, count, implied);
}

// For rows that matter only if they can meet the disjunction.
static const Node *restricted(Planner *planner, const Node *node, const Expr *disjunction, uint32_t depth_left) {
    Arena *arena = planner->arena;
    if (!node || !expr_reads_any(arena->ctx, disjunction, &node->schema))
        return node;
    if (node->kind == NODE_JOIN && depth_left) {
        const Node *inputs[] = {node->inputs[LEFT], node->inputs[RIGHT]};
        for (Side side = LEFT; side <= RIGHT; side++)
            if (!join_keeps_unmatched(node->join.kind, other_side(side)) && !(node->join.nearest && side == RIGHT))
                inputs[side] = restricted(planner, inputs[side], disjunction, depth_left - 1);
        return node_with_inputs(arena, node, inputs);
    }
    Conjuncts terms = {0};
    if (node->kind == NODE_FILTER)
        conjuncts_add(arena, &terms, node->predicate);
    const uint32_t own = terms.count;
    add_implied(arena, disjunction, &node->schema, DEEPEST_LOGIC, &terms);
    return terms.count == own ? node
                              : node_filtered(planner, node->kind == NODE_FILTER ? node->inputs[0] : node, &terms);
}

// Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static void restrict_inputs(Planner *planner, const Node *node, const Node **inputs) {
    const bool is_join = node->kind == NODE_JOIN;
    Conjuncts terms = {0};
    if (is_join || (node->kind == NODE_FILTER && inputs[0]->kind == NODE_JOIN))
        conjuncts_add(planner->arena, &terms, is_join ? node->join.condition : node->predicate);
    for (uint32_t term = 0; term < terms.count && term < MOST_OPERANDS; term++)
        for (uint32_t i = 0; expr_is_call(terms.parts[term], OP_OR) && i < node->input_count; i++)
            if (!is_join || !join_keeps_unmatched(node->join.kind, (Side)i))
                inputs[i] = restricted(planner, inputs[i], terms.parts[term], DEEPEST_JOIN);
}

const Node *add_implied_filters(Planner *planner, const Node *root) {
    Arena *arena = planner->arena;
    const Node **inputs = ARENA_NEW(arena, const Node *, root->input_count);
    for (uint32_t i = 0; inputs && i < root->input_count && !failed(arena->ctx); i++)
        inputs[i] = add_implied_filters(planner, root->inputs[i]);
    if (!inputs || failed(arena->ctx))
        return NULL;
    restrict_inputs(planner, root, inputs);
    return failed(arena->ctx) ? NULL : node_with_inputs(arena, root, inputs);
}
