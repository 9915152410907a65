// Gives each join of a plan the form in which it runs best.
#include "optimize/estimate/join_input.h"
#include "optimize/joins/cascade.h"
#include "optimize/joins/joins.h"
#include "optimize/joins/multiway.h"
#include "optimize/joins/near_join.h"

// The multiway join recurses once for each.
enum { MOST_ATTRIBUTES = 512 };

static const Node *order_relation(Planner *planner, const Node *relation) {
    return size_groups(planner->arena, order_joins(planner, relation));
}

static const Node *plan_join_run(Planner *planner, const Node *root) {
    Arena *arena = planner->arena;
    const JoinGraph *graph = join_graph(planner, root, order_relation);
    JoinChoice *choice = graph ? weigh_one_round(planner, graph) : NULL;
    bool needs_nearness = false;
    const Node *cascade = choice ? plan_cascade(planner, graph, &choice->cascade_cost, &needs_nearness) : NULL;
    if (!cascade)
        return NULL;
    // In a recursion only a cascade can keep its fixed sides from one iteration to the next.
    const JoinMethod method = arena->ctx->settings.join;
    if (graph->attribute_count && graph->attribute_count <= MOST_ATTRIBUTES &&
        (method == JOIN_METHOD_SHARES ||
         (method == JOIN_METHOD_AUTO && !root->varies && !needs_nearness && one_round_pays(graph, choice))))
        return plan_multiway(planner, graph, choice, cascade->sampled_rows);
    Node *last = node_with_inputs(arena, cascade, cascade->inputs);
    if (last)
        last->choice = choice;
    return last;
}

const Node *order_joins(Planner *planner, const Node *root) {
    Arena *arena = planner->arena;
    // Two relations need no order, and the executor counts them before it chooses their routes.
    const uint32_t fewest = arena->ctx->settings.join == JOIN_METHOD_SHARES ? 2 : 3;
    const uint32_t relations = join_run_size(root);
    if (relations >= fewest && relations <= LIMIT_JOIN_TABLES)
        return node_with_columns(arena, plan_join_run(planner, root), &root->schema);
    if (root->kind == NODE_JOIN && !is_inner_join(root) && !(root = give_box_to_smaller_side(planner, root)))
        return NULL;
    const Node **inputs = ARENA_NEW(arena, const Node *, root->input_count);
    for (uint32_t i = 0; inputs && i < root->input_count && !failed(arena->ctx); i++) {
        inputs[i] = order_joins(planner, root->inputs[i]);
        if (root->kind == NODE_JOIN && root->join.condition)
            inputs[i] = size_join_input(arena, inputs[i]);
    }
    const Node *node = inputs ? node_with_inputs(arena, root, inputs) : NULL;
    return node && node->kind == NODE_JOIN ? probe_with_new_rows(planner, node) : node;
}
