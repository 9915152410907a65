#include "optimize/estimate/join_input.h"

#include "optimize/estimate/sample.h"
#include "plan/build.h"
#include "shuffle/comm.h"

#include <math.h>

// The plan for a smaller table hardly matters.
static const double FEWEST_ROWS = 1 << 16;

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
