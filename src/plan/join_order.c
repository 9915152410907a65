// Gives each join of a plan the form in which it runs best.
#include "plan/cascade.h"
#include "plan/multiway.h"
#include "plan/rewrite.h"
#include "plan/strategy.h"

// The multiway join recurses once for each.
enum { MOST_ATTRIBUTES = 512 };

// `columns` of `input` as new ones, with NULL for those that it lacks.
static const Node *padded(Planner *planner, const Node *input, const Schema *columns) {
    Arena *arena = planner->arena;
    const Expr **exprs = column_exprs(arena, columns);
    const char **names = ARENA_NEW(arena, const char *, columns->count);
    if (!input || !exprs || !names)
        return NULL;
    for (uint32_t i = 0; i < columns->count; i++) {
        names[i] = columns->fields[i].name;
        if (!schema_has(&input->schema, columns->fields[i].id))
            exprs[i] = expr_null(arena, columns->fields[i].type);
    }
    return plan_project(planner, input, exprs, names, columns->count);
}

// Without keys a join has to broadcast a side, which a full join cannot. A left join and an anti join can.
static const Node *split_full_join(Planner *planner, const Node *join) {
    JoinStrategy strategy = {0};
    if (!join_split_condition(planner->arena, join, &strategy))
        return NULL;
    if (strategy.key_count)
        return join;
    const Node *left = join->inputs[LEFT];
    const Node *right = join->inputs[RIGHT];
    const Node *const halves[] = {
        padded(planner, plan_join(planner, JOIN_LEFT, left, right, join->join.condition), &join->schema),
        padded(planner, plan_join(planner, JOIN_ANTI, right, left, join->join.condition), &join->schema),
    };
    Node *both = node_create(planner->arena, NODE_CONCAT, &join->schema, halves, 2);
    if (both)
        both->set = SET_UNION_ALL;
    return both;
}

static const Node *plan_join_run(Planner *planner, const Node *root) {
    Arena *arena = planner->arena;
    const JoinGraph *graph = join_graph(planner, root, order_joins);
    JoinChoice *choice = graph ? weigh_one_round(planner, graph) : NULL;
    const Node *cascade = choice ? plan_cascade(planner, graph, &choice->cascade_cost) : NULL;
    if (!cascade)
        return NULL;
    // In a recursion only a cascade can keep its fixed sides from one iteration to the next.
    const JoinMethod method = arena->ctx->settings.join;
    if (graph->attribute_count && graph->attribute_count <= MOST_ATTRIBUTES &&
        (method == JOIN_METHOD_SHARES ||
         (method == JOIN_METHOD_AUTO && !root->varies && one_round_pays(graph, choice))))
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
    const Node **inputs = ARENA_NEW(arena, const Node *, root->input_count);
    for (uint32_t i = 0; inputs && i < root->input_count && !failed(arena->ctx); i++)
        inputs[i] = order_joins(planner, root->inputs[i]);
    const Node *node = inputs ? node_with_inputs(arena, root, inputs) : NULL;
    if (!node || node->kind != NODE_JOIN)
        return node;
    return node->join.kind == JOIN_FULL ? split_full_join(planner, node) : probe_with_new_rows(planner, node);
}
