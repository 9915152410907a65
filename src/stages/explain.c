#include "stages/explain.h"

#include "optimize/strategy.h"

#include <inttypes.h>
#include <math.h>

typedef struct {
    Arena *arena;
    uint32_t ranks;
    uint32_t stage_count;
    Buffer *text;
} Explainer;

// A pipeline in words: where its rows come from, and what the map does to them.
typedef struct {
    const char *words;
    Flow flow;
} Pipeline;

static bool describe(Explainer *explainer, const Node *node, Pipeline *pipeline);

const char *reducer_name(const Node *node) {
    static const char *const joins[] = {"inner join", "left join", "right join", "full join", "semi join", "anti join"};
    static const char *const sets[] = {"distinct",      "union all",  "union with provenance", "intersect",
                                       "intersect all", "difference", "difference all"};
    if (node->kind == NODE_RECURSION)
        return node->keeps_duplicates ? "recursion" : "recursion with distinct rows";
    if (node->kind == NODE_MULTIWAY || node->kind == NODE_USER_JOB)
        return node->kind == NODE_MULTIWAY ? "multiway join" : "user's reduce";
    if (node->kind == NODE_AGGREGATE || node->kind == NODE_SORT)
        return node->kind == NODE_SORT ? "sort" : "aggregate";
    return node->kind == NODE_JOIN ? joins[node->join.kind] : sets[node->set];
}

static const char *kept_text(Arena *arena, Buffer *list, bool whole) {
    const char *text = whole ? arena_copy(arena, list->data, list->size) : NULL;
    buffer_free(list);
    return text;
}

static const char *list_exprs(Arena *arena, const Expr *const *exprs, uint32_t count) {
    Buffer list = {0};
    bool going = true;
    for (uint32_t i = 0; going && i < count; i++) {
        const char *text = expr_qualified_text(arena, exprs[i]);
        going = text && buffer_printf(arena->ctx, &list, "%s%s", i ? ", " : "", text);
    }
    return kept_text(arena, &list, going);
}

static const char *list_columns(Arena *arena, const Schema *schema) {
    Buffer list = {0};
    bool going = true;
    for (uint32_t i = 0; going && i < schema->count; i++)
        going = buffer_printf(arena->ctx, &list, "%s%s", i ? ", " : "", schema->fields[i].name);
    return kept_text(arena, &list, going);
}

static const char *then(Arena *arena, const char *words, const char *step, const char *detail) {
    return words && detail ? arena_printf(arena, "%s -> %s %s", words, step, detail) : NULL;
}

static bool computes(const Node *project) {
    for (uint32_t i = 0; i < project->schema.count; i++)
        if (project->exprs[i]->kind != EXPR_COLUMN)
            return true;
    return false;
}

static const char *concatenated(Arena *arena, const Pipeline *inputs, uint32_t count) {
    Buffer list = {0};
    bool going = true;
    for (uint32_t i = 0; going && i < count; i++)
        going = buffer_printf(arena->ctx, &list, "%s[%s]", i ? " + " : "", inputs[i].words);
    return kept_text(arena, &list, going);
}

static double rows_sent(const Explainer *explainer, const Pipeline *input, Route route) {
    return input->flow.rows * (route == ROUTE_BROADCAST ? explainer->ranks : route != ROUTE_NONE);
}

static bool print_input(Explainer *explainer, const Pipeline *input, const char *key, const char *combiner, Route route,
                        double sent) {
    return key && combiner &&
           buffer_printf(explainer->arena->ctx, explainer->text,
                         "  map      %s; emit key (%s)\n  combine  %s\n  shuffle  route %s, about %.0f rows sent\n",
                         input->words, key, combiner, route_name(route), sent);
}

static bool begin_stage(Explainer *explainer, const char *name) {
    return buffer_printf(explainer->arena->ctx, explainer->text, "\nStage %u: %s\n", ++explainer->stage_count, name);
}

static bool end_stage(Explainer *explainer, const Node *node, const char *detail, Pipeline *pipeline) {
    pipeline->words = arena_printf(explainer->arena, "stage %u", explainer->stage_count);
    return detail && buffer_printf(explainer->arena->ctx, explainer->text, "  reduce   %s%s, about %.0f rows\n",
                                   reducer_name(node), detail, pipeline->flow.rows);
}

static bool print_choice(Explainer *explainer, const Node *node) {
    Context *ctx = explainer->arena->ctx;
    const JoinChoice *choice = node->choice;
    bool going = buffer_printf(ctx, explainer->text,
                               "  choice   %s; cost in rows: %.0f in one round, %.0f in a cascade\n  shares  ",
                               node->kind == NODE_MULTIWAY ? "one round" : "this cascade",
                               shares_cost(&choice->graph, choice->shares), choice->cascade_cost);
    for (uint32_t i = 0; going && i < choice->graph.attribute_count; i++)
        going = buffer_printf(ctx, explainer->text, " %s=%u", choice->names[i], choice->shares[i]);
    going = going && buffer_printf(ctx, explainer->text, "; copies of each relation in one round:");
    for (uint32_t i = 0; going && i < choice->graph.relation_count; i++)
        going = buffer_printf(ctx, explainer->text, "%s %" PRIu64, i ? "," : "",
                              shares_copies(&choice->graph, choice->shares, i));
    if (going && choice->reread_rows > 0)
        going =
            buffer_printf(ctx, explainer->text, "\n  memory   to keep to the budget, one round reads %.0f rows more",
                          choice->reread_rows);
    return going && buffer_printf(ctx, explainer->text, "\n");
}

static bool describe_multiway(Explainer *explainer, const Node *node, const Pipeline *inputs, Pipeline *pipeline) {
    if (!begin_stage(explainer, reducer_name(node)))
        return false;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (!print_input(explainer, &inputs[i], list_exprs(explainer->arena, node->keys[i].exprs, node->keys[i].count),
                         "none", ROUTE_SHARES,
                         inputs[i].flow.rows * (double)shares_copies(&node->choice->graph, node->choice->shares, i)))
            return false;
    return end_stage(explainer, node, "", pipeline);
}

static bool describe_join(Explainer *explainer, const Node *node, const Pipeline *inputs, const Flow *flows,
                          Pipeline *pipeline) {
    Arena *arena = explainer->arena;
    JoinStrategy strategy;
    if (!join_strategy(arena, node, flows, explainer->ranks, &strategy) ||
        !join_placement(arena, node, flows, &strategy, &pipeline->flow.placement) ||
        !begin_stage(explainer, reducer_name(node)))
        return false;
    for (Side side = LEFT; side <= RIGHT; side++)
        if (!print_input(explainer, &inputs[side], list_exprs(arena, strategy.keys[side], strategy.key_count), "none",
                         strategy.routes[side], rows_sent(explainer, &inputs[side], strategy.routes[side])))
            return false;
    const char *residual = strategy.residual ? expr_qualified_text(arena, strategy.residual) : "";
    return end_stage(explainer, node, residual && *residual ? arena_printf(arena, " where %s", residual) : residual,
                     pipeline);
}

static bool describe_set(Explainer *explainer, const Node *node, const Pipeline *inputs, const Flow *flows,
                         Pipeline *pipeline) {
    Arena *arena = explainer->arena;
    if (!set_placement(arena, node, flows, &pipeline->flow.placement) || !begin_stage(explainer, reducer_name(node)))
        return false;
    for (uint32_t i = 0; i < node->input_count; i++)
        if (!print_input(explainer, &inputs[i], list_columns(arena, &node->inputs[i]->schema),
                         set_drops_duplicates(node) && arena->ctx->settings.combine ? "drop duplicates, while that pays"
                                                                                    : "none",
                         set_route(node, flows, i), rows_sent(explainer, &inputs[i], set_route(node, flows, i))))
            return false;
    return end_stage(explainer, node, "", pipeline);
}

static bool describe_aggregate(Explainer *explainer, const Node *node, const Pipeline *input, Pipeline *pipeline) {
    Arena *arena = explainer->arena;
    const uint32_t keys = node->aggregate.key_count;
    const Route route = aggregate_route(node, &input->flow);
    const char *folds = list_columns(arena, &(Schema){node->schema.fields + keys, node->schema.count - keys});
    if (!folds || !aggregate_placement(arena, node, &input->flow, &pipeline->flow.placement))
        return false;
    const bool combines = arena->ctx->settings.combine || !keys;
    const double folded = combines ? pipeline->flow.rows * explainer->ranks : INFINITY;
    return begin_stage(explainer, reducer_name(node)) &&
           print_input(explainer, input, list_columns(arena, &(Schema){node->schema.fields, keys}),
                       combines ? arena_printf(arena, "fold %s%s", folds, keys ? ", while that pays" : "") : "none",
                       route, fmin(folded, rows_sent(explainer, input, route))) &&
           end_stage(explainer, node, arena_printf(arena, " %s", folds), pipeline);
}

static bool describe_sort(Explainer *explainer, const Node *node, const Pipeline *input, Pipeline *pipeline) {
    Arena *arena = explainer->arena;
    Buffer list = {0};
    bool going = true;
    for (uint32_t i = 0; going && i < node->sort.key_count; i++) {
        const SortKey *key = &node->sort.keys[i];
        going = buffer_printf(arena->ctx, &list, "%s%s%s%s", i ? ", " : "", node->schema.fields[key->column].name,
                              key->descending ? " DESC" : "", key->nulls_first ? " NULLS FIRST" : "");
    }
    const char *keys = kept_text(arena, &list, going);
    const double wanted = (double)node->sort.wanted;
    pipeline->flow.rows = fmin(input->flow.rows, wanted * explainer->ranks);
    const char *combiner =
        node->sort.wanted == NO_LIMIT ? "none" : arena_printf(arena, "keep each rank's first %.0f rows", wanted);
    return begin_stage(explainer, reducer_name(node)) &&
           print_input(explainer, input, keys, combiner, ROUTE_RANGE, pipeline->flow.rows) &&
           end_stage(explainer, node, "", pipeline);
}

static bool describe_user_job(Explainer *explainer, const Node *node, Pipeline *inputs, Pipeline *pipeline) {
    Arena *arena = explainer->arena;
    bool going = begin_stage(explainer, reducer_name(node));
    for (uint32_t i = 0; going && i < node->input_count; i++) {
        const UserInput *input = &node->job->inputs[i];
        inputs[i].words = input->map.call ? then(arena, inputs[i].words, "user's", "map") : inputs[i].words;
        going = inputs[i].words &&
                print_input(explainer, &inputs[i], list_columns(arena, &node->job->key),
                            input->combine.call ? "user's, while that pays" : "none", ROUTE_HASH, inputs[i].flow.rows);
    }
    return going && end_stage(explainer, node, node->job->sorted ? " in the order of the keys" : "", pipeline);
}

static bool describe_recursion(Explainer *explainer, const Node *node, const Pipeline *inputs, Pipeline *pipeline) {
    const Route route = node->keeps_duplicates ? ROUTE_NONE : ROUTE_HASH;
    const char *key =
        list_columns(explainer->arena, &(Schema){node->schema.fields, node->keeps_duplicates ? 0 : node->schema.count});
    bool going = begin_stage(explainer, reducer_name(node));
    for (uint32_t i = 0; going && i < node->input_count; i++)
        going = print_input(explainer, &inputs[i], key,
                            node->keeps_duplicates ? "none" : "drop duplicates, while that pays", route,
                            rows_sent(explainer, &inputs[i], route));
    return going &&
           end_stage(explainer, node,
                     ": repeats the second map, and the stages that read the new rows, until none are new", pipeline);
}

static const char *limit_words(Arena *arena, const Node *node, const char *input) {
    if (node->limit.offset)
        input = then(arena, input, "skip", arena_printf(arena, "%" PRIu64, node->limit.offset));
    return node->limit.rows == NO_LIMIT
               ? input
               : then(arena, input, "limit", arena_printf(arena, "%" PRIu64, node->limit.rows));
}

static const char *map_words(Arena *arena, const Node *node, const Pipeline *inputs) {
    if (node->kind == NODE_NEW_ROWS)
        return "the last iteration's new rows";
    if (node->kind == NODE_RANGE)
        return arena_printf(arena, "range of %" PRIu64 " rows", node->range.rows);
    if (node->kind == NODE_LIMIT)
        return limit_words(arena, node, inputs->words);
    if (node->kind == NODE_FILTER)
        return then(arena, inputs->words, "filter", expr_qualified_text(arena, node->predicate));
    if (node->kind == NODE_EXPAND)
        return then(arena, inputs->words, "copy",
                    arena_printf(arena, "each row for %u alternatives", node->expand.count));
    if (node->kind == NODE_CONCAT)
        return concatenated(arena, inputs, node->input_count);
    if (node->kind == NODE_PROJECT)
        return computes(node)
                   ? then(arena, inputs->words, "compute", list_exprs(arena, node->exprs, node->schema.count))
                   : inputs->words;
    const char *columns = list_columns(arena, &node->schema);
    return columns ? arena_printf(arena, "scan %s (%s), %llu rows", node->scan.table->reference, columns,
                                  (unsigned long long)node->scan.projection->rows)
                   : NULL;
}

static bool describe(Explainer *explainer, const Node *node, Pipeline *pipeline) {
    Arena *arena = explainer->arena;
    Pipeline *inputs = ARENA_NEW(arena, Pipeline, node->input_count);
    Flow *flows = ARENA_NEW(arena, Flow, node->input_count);
    if (!inputs || !flows)
        return false;
    for (uint32_t i = 0; i < node->input_count; i++) {
        if (!describe(explainer, node->inputs[i], &inputs[i]))
            return false;
        flows[i] = inputs[i].flow;
    }
    if (!flow_through(arena, node, flows, &pipeline->flow))
        return false;
    if (node->kind == NODE_JOIN)
        describe_join(explainer, node, inputs, flows, pipeline);
    else if (node->kind == NODE_MULTIWAY)
        describe_multiway(explainer, node, inputs, pipeline);
    else if (node->kind == NODE_RECURSION)
        describe_recursion(explainer, node, inputs, pipeline);
    else if (node->kind == NODE_USER_JOB)
        describe_user_job(explainer, node, inputs, pipeline);
    else if (node->kind == NODE_SET)
        describe_set(explainer, node, inputs, flows, pipeline);
    else if (node->kind == NODE_AGGREGATE)
        describe_aggregate(explainer, node, inputs, pipeline);
    else if (node->kind == NODE_SORT)
        describe_sort(explainer, node, inputs, pipeline);
    else
        pipeline->words = map_words(arena, node, inputs);
    return !failed(arena->ctx) && (!node->choice || print_choice(explainer, node));
}

bool plan_explain(Planner *planner, const Node *root, uint32_t ranks, Buffer *text) {
    Context *ctx = planner->arena->ctx;
    Explainer explainer = {planner->arena, ranks, 0, text};
    Pipeline last;
    if (!buffer_printf(ctx, text, "Plan for %u rank%s\n", ranks, ranks == 1 ? "" : "s") ||
        !describe(&explainer, root, &last) || !begin_stage(&explainer, "output"))
        return false;
    const char *columns = list_columns(planner->arena, &root->schema);
    return columns &&
           buffer_printf(ctx, text, "  map      %s\n  shuffle  route none\n  write    (%s), about %.0f rows\n",
                         last.words, columns, last.flow.rows);
}
