#include "optimize/optimize.h"

#include "optimize/rewrite.h"
#include "optimize/unnest/unnest.h"

const Node *plan_optimize(Planner *planner, const Node *root) {
    if (root && root->size > 100000) {
        record_failure(planner->arena->ctx, STATUS_USAGE,
                       "the query is too large: its plan has more than 100000 steps");
        return NULL;
    }
    root = root ? unnest_subqueries(planner, root) : NULL;
    // Sampling needs the selections that pruning makes, and a new order needs its columns pruned again.
    const Node *(*const passes[])(Planner *, const Node *) = {push_filters, prune_columns, order_joins, reshape_joins,
                                                              prune_columns};
    const Settings *settings = &planner->arena->ctx->settings;
    if (root && !settings->rewrites && settings->join != JOIN_METHOD_SHARES)
        return prune_columns(planner, root);
    for (size_t i = settings->rewrites ? 0 : 1; root && i < COUNT_OF(passes); i++)
        root = passes[i](planner, root);
    return root;
}
