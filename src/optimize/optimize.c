// The passes, in their order. docs/architecture.md says which rewrites are legal, and why.
#include "optimize/optimize.h"

#include "optimize/joins/joins.h"
#include "optimize/rewrite.h"
#include "optimize/sharing.h"
#include "optimize/unnest/unnest.h"

typedef const Node *Pass(Planner *planner, const Node *root);

static const Node *in_each_tree(Planner *planner, const Node *root, Pass *pass) {
    PartList list;
    if (!list_parts(planner->arena, root, &list))
        return NULL;
    for (uint32_t i = 0; i < list.count; i++) {
        list.parts[i]->root = pass(planner, list.parts[i]->root);
        if (!list.parts[i]->root)
            return NULL;
    }
    return pass(planner, root);
}

static const Node *cut_all_windows(Planner *planner, const Node *root) {
    return in_each_tree(planner, root, cut_windows);
}

static const Node *add_all_implied_filters(Planner *planner, const Node *root) {
    return in_each_tree(planner, root, add_implied_filters);
}

static const Node *aggregate_before_all_joins(Planner *planner, const Node *root) {
    return in_each_tree(planner, root, aggregate_before_joins);
}

static const Node *order_all_joins(Planner *planner, const Node *root) {
    return in_each_tree(planner, root, order_joins);
}

static const Node *reshape_all_joins(Planner *planner, const Node *root) {
    return in_each_tree(planner, root, reshape_joins);
}

const Node *plan_optimize(Planner *planner, const Node *root) {
    const Settings *settings = &planner->arena->ctx->settings;
    const bool reorders = settings->rewrites || settings->join == JOIN_METHOD_SHARES;
    // Sampling needs the projections that pruning makes, and a new order needs its columns pruned again.
    const struct {
        Pass *run;
        bool is_on;
    } passes[] = {
        {push_filters_to_subqueries, settings->rewrites && planner->outer_references},
        {unnest_subqueries, true},
        {share_parts, true},
        {push_filters, settings->rewrites},
        {add_all_implied_filters, settings->rewrites},
        {prune_columns, true},
        {cut_all_windows, settings->rewrites},
        {aggregate_before_all_joins, settings->rewrites && settings->eager != USE_OFF},
        {order_all_joins, reorders},
        {reshape_all_joins, reorders},
        {share_parts, reorders},
        {prune_columns, reorders},
    };
    for (size_t i = 0; root && i < COUNT_OF(passes); i++)
        root = passes[i].is_on ? passes[i].run(planner, root) : root;
    return root;
}
