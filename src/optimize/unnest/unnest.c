#include "optimize/unnest/unnest.h"

const Node *unnest_subqueries(Planner *planner, const Node *root) {
    (void)planner; // the binder makes no dependent joins
    return root;
}
