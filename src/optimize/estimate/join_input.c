#include "optimize/estimate/join_input.h"

#include "optimize/estimate/estimate.h"
#include "optimize/estimate/sample.h"
#include "plan/build.h"
#include "shuffle/comm.h"

#include <math.h>

// The plan for a smaller table hardly matters.
static const double FEWEST_ROWS = 1 << 16;

// So many pairs are tried sooner than a sample is read.
static const double FEWEST_PAIRS = 1 << 20;

enum { DEEPEST_GROUPING = 4 };

static bool is_step(const Node *node) {
    return node->kind == NODE_FILTER || node->kind == NODE_PROJECT;
}

// `node`, with the rows of `sampled` as its estimate; or their distinct values of `key`, unless that is NULL.
static const Node *with_estimate(Arena *arena, const Node *node, const Node *sampled, const Expr *key) {
    if (!(sample_table_rows(sampled) >= FEWEST_ROWS))
        return node;
    double rows = 0;
    KeyProfile profile = {0};
    uint64_t estimate = 0;
    if (arena->ctx->rank == 0 && sample_node(sampled, SAMPLE_GLANCE, &key, key != NULL, &rows, &profile))
        estimate = (uint64_t)ceil(key ? fmin(rows, profile.distinct) : rows);
    Node *sized = comm_max(arena->ctx, &estimate, 1) ? node_with_inputs(arena, node, node->inputs) : NULL;
    if (sized)
        sized->sampled_rows = (double)estimate;
    return sized;
}

static const Node *size_groups_within(Arena *arena, const Node *node, uint32_t depth_left) {
    if (!node || !depth_left)
        return node;
    if (is_step(node)) {
        const Node *input = size_groups_within(arena, node->inputs[0], depth_left - 1);
        return node_with_inputs(arena, node, &input);
    }
    const uint32_t count = node->kind == NODE_AGGREGATE ? node->aggregate.key_count
                           : node->kind == NODE_SET && node->input_count == 1 && node->set == SET_UNION
                               ? node->schema.count
                               : 0;
    if (count == 0)
        return node;
    const Expr **keys = column_exprs(arena, &(Schema){node->inputs[0]->schema.fields, count});
    const Expr *key = !keys ? NULL : count == 1 ? keys[0] : expr_call(arena, OP_HASH, keys, count);
    return key ? with_estimate(arena, node, node->inputs[0], key) : NULL;
}

const Node *size_groups(Arena *arena, const Node *node) {
    return size_groups_within(arena, node, DEEPEST_GROUPING);
}

const Node *size_join_input(Arena *arena, const Node *node) {
    node = size_groups(arena, node);
    const Node *step = node;
    while (step && step->kind == NODE_PROJECT)
        step = step->inputs[0];
    return step && step->kind == NODE_FILTER ? with_estimate(arena, node, node, NULL) : node;
}

// Whether its rows are the groups of at most so many keys, which are then taken to be the join's.
static bool is_grouped(const Node *node, uint32_t key_count) {
    while (is_step(node))
        node = node->inputs[0];
    return node->kind == NODE_AGGREGATE && node->aggregate.key_count <= key_count;
}

// Local. A side without a sample is taken to have the keys of the other. With none at all, a search is the safe choice.
static double share_of_equal_keys(Arena *arena, const Node *join, const JoinKeys *keys, double rows[2]) {
    KeyProfile profiles[2];
    bool is_sampled[2];
    for (Side side = LEFT; side <= RIGHT; side++) {
        const Expr *key = expr_call(arena, OP_HASH, keys->exprs[side], keys->count);
        is_sampled[side] = key && sample_node(join->inputs[side], SAMPLE_GLANCE, &key, 1, &rows[side], &profiles[side]);
    }
    return is_sampled[LEFT] || is_sampled[RIGHT]
               ? profile_match_share(&profiles[is_sampled[LEFT] ? LEFT : RIGHT], rows[LEFT],
                                     &profiles[is_sampled[RIGHT] ? RIGHT : LEFT], rows[RIGHT])
               : 1;
}

bool keys_are_crowded(Arena *arena, const Node *join, const JoinKeys *keys) {
    double rows[] = {estimate_plan(arena, join->inputs[LEFT]).rows, estimate_plan(arena, join->inputs[RIGHT]).rows};
    if (rows[LEFT] * rows[RIGHT] < FEWEST_PAIRS || is_grouped(join->inputs[LEFT], keys->count) ||
        is_grouped(join->inputs[RIGHT], keys->count))
        return false;
    const double share = arena->ctx->rank == 0 ? share_of_equal_keys(arena, join, keys, rows) : 0;
    uint64_t are_crowded = share * rows[LEFT] * rows[RIGHT] > PAIRS_PER_PLACED_ROW * (rows[LEFT] + rows[RIGHT]);
    return comm_max(arena->ctx, &are_crowded, 1) && are_crowded;
}
