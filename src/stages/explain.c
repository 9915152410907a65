#include "stages/explain.h"

#include "optimize/joins/shares.h"
#include "plan/generate_node.h"
#include "plan/window_node.h"
#include "stages/explain_near.h"
#include "stages/sieving.h"

#include <inttypes.h>
#include <math.h>

// Printing goes on after a failure, which only its end reports.
typedef struct {
    Arena *arena;
    uint32_t ranks;
    Buffer *text;
} Printer;

#define print(printer, ...) (void)buffer_printf((printer)->arena->ctx, (printer)->text, __VA_ARGS__)

static void print_exprs(const Printer *printer, const char *before, const Expr *const *exprs, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const char *text = expr_qualified_text(printer->arena, exprs[i]);
        print(printer, "%s%s", i ? ", " : before, text ? text : "");
    }
}

static void print_columns(const Printer *printer, const Schema *schema, uint32_t first) {
    for (uint32_t i = first; i < schema->count; i++)
        print(printer, "%s%s", i > first ? ", " : "", schema->fields[i].name);
}

static void print_order(const Printer *printer, const Schema *schema, const SortKey *keys, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        print(printer, "%s%s%s%s", i ? ", " : "", schema->fields[keys[i].column].name,
              keys[i].descending ? " DESC" : "", keys[i].nulls_first ? " NULLS FIRST" : "");
}

static bool computes(const Node *project) {
    for (uint32_t i = 0; i < project->schema.count; i++)
        if (project->exprs[i]->kind != EXPR_COLUMN)
            return true;
    return false;
}

static void print_limit(const Printer *printer, uint64_t offset, uint64_t rows) {
    if (offset)
        print(printer, " -> skip %" PRIu64, offset);
    if (rows != NO_LIMIT)
        print(printer, " -> limit %" PRIu64, rows);
}

static void print_series(const Printer *printer, const Node *node) {
    static const char *const names[] = {
        [SERIES_ITEMS] = "unnest", [SERIES_RANGE] = "range", [SERIES_CLOSED_RANGE] = "generate_series"};
    for (uint32_t i = 0; i < node->generate.count; i++) {
        const Series *series = &node->generate.series[i];
        print(printer, "%s%s(", i ? ", " : " -> rows from ", names[series->kind]);
        for (uint32_t j = 0; j < series_argument_count(series->kind); j++)
            print(printer, "%s%s", j ? ", " : "", generate_argument(node, series, j)->name);
        print(printer, ")");
    }
    print(printer, "%s", node->generate.keeps_empty ? ", or one of NULLs" : "");
}

static void print_map(const Printer *printer, const Map *map) {
    const Node *node = map->node;
    for (uint32_t i = 0; i < map->input_count; i++) {
        print(printer, "%s", map->kind == MAP_CONCAT ? (i ? "] + [" : "[") : i ? " -> skip and limit by [" : "");
        print_map(printer, map->inputs[i]);
    }
    switch (map->kind) {
    case MAP_SCAN:
        print(printer, "scan %s (", map->scan->scan.table->reference);
        print_columns(printer, &map->scan->schema, 0);
        print(printer, "), %" PRIu64 " rows", map->scan->scan.projection->rows);
        print_exprs(printer, " -> filter ", &node->predicate, node != map->scan);
        break;
    case MAP_RANGE: print(printer, "range of %" PRIu64 " rows", node->range.rows); break;
    case MAP_STAGE: print(printer, "stage %u", map->stage->number); break;
    case MAP_NEW_ROWS: print(printer, "the last iteration's new rows"); break;
    case MAP_FILTER: print_exprs(printer, " -> filter ", &node->predicate, 1); break;
    case MAP_PROJECT: print_exprs(printer, " -> compute ", node->exprs, computes(node) ? node->schema.count : 0); break;
    case MAP_EXPAND: print(printer, " -> copy each row for %u alternatives", node->expand.copies); break;
    case MAP_GENERATE: print_series(printer, node); break;
    case MAP_CONCAT: print(printer, "]"); break;
    case MAP_LIMIT:
        print_limit(printer, node->limit.offset, node->limit.rows);
        print(printer, "%s", map->input_count > 1 ? "]" : "");
        break;
    }
}

static void print_combiner(const Printer *printer, const Stage *stage, const StageInput *input) {
    const Node *node = stage->node;
    switch (input->combining) {
    case COMBINE_NOTHING: print(printer, "none"); break;
    case COMBINE_DUPLICATES: print(printer, "drop duplicates, while that pays"); break;
    case COMBINE_USER: print(printer, "user's, while that pays"); break;
    case COMBINE_GROUPS:
        print(printer, "fold ");
        print_columns(printer, &node->schema, input->key_count);
        print(printer, "%s", input->key_count ? ", while that pays" : "");
        break;
    case COMBINE_RUNS:
        print(printer, "%s",
              input->key_count
                  ? "pack each group's values, while that pays; large groups stay, and the ranks add up histograms"
                  : "the values stay, and the ranks add up histograms");
        break;
    case COMBINE_FIRST_ROWS:
        if (stage->kind == STAGE_SORT && !node->sort.cut.last)
            print(printer, "keep each rank's first %" PRIu64 " rows", node->sort.wanted);
        else
            print(printer, "keep each group's first %" PRIu64 " rows%s, while that pays",
                  stage->kind == STAGE_SORT ? node->sort.cut.last : node->group_limit.end,
                  stage->kind == STAGE_SORT && node->sort.cut.numbering != NUMBER_ROWS ? " and their ties" : "");
    }
}

static double rows_sent(const Printer *printer, const Stage *stage, uint32_t i) {
    const double rows = stage->inputs[i].map->planned.size.rows;
    const double results = stage->planned.gives.size.rows;
    switch (stage->planned.routes[i]) {
    case ROUTE_NONE: return 0;
    case ROUTE_BROADCAST: return rows * printer->ranks;
    case ROUTE_SHARES: return rows * (double)shares_copies(&stage->node->choice->graph, stage->node->choice->shares, i);
    case ROUTE_RANGE: return results;
    case ROUTE_CELLS:
    case ROUTE_ORDER:
    case ROUTE_HASH: break;
    }
    return stage->inputs[i].combining == COMBINE_GROUPS ? fmin(rows, results * printer->ranks) : rows;
}

static void print_input(const Printer *printer, const Stage *stage, uint32_t i) {
    const StageInput *input = &stage->inputs[i];
    const Node *node = stage->node;
    print(printer, "  map      ");
    print_map(printer, input->map);
    if (stage->kind == STAGE_STORE || stage->kind == STAGE_OUTPUT || stage->kind == STAGE_WINDOW) {
        print(printer, "\n  shuffle  route none%s\n",
              stage->kind == STAGE_WINDOW ? ", but for the ranks' borders" : "");
        return;
    }
    print(printer, "%s; emit key (",
          stage->kind == STAGE_USER_JOB && node->job->inputs[i].map.call ? " -> user's map" : "");
    if (stage->kind == STAGE_SORT)
        print_order(printer, &node->schema, node->sort.keys, node->sort.key_count);
    else
        print_exprs(printer, "", input->keys, input->key_count);
    print(printer, ")\n  combine  ");
    print_combiner(printer, stage, input);
    const Route route = stage->planned.routes[i];
    print(printer, "\n  shuffle  route %s, about %.0f rows sent%s\n", route_name(route), rows_sent(printer, stage, i),
          stage->spreads_hot_keys && route == ROUTE_HASH ? "; heavy keys are spread" : "");
}

static void print_reducer(const Printer *printer, const Stage *stage) {
    const Node *node = stage->node;
    if (stage->kind == STAGE_STORE || stage->kind == STAGE_OUTPUT) {
        print(printer, "  %s    (", stage->kind == STAGE_STORE ? "store" : "write");
        print_columns(printer, &node->schema, 0);
        print(printer, ")");
    } else {
        print(printer, "  reduce   %s", stage->name);
    }
    if (stage->kind == STAGE_STORE) {
        print(printer, " for %u reader%s%s", stage->readers, stage->readers == 1 ? "" : "s",
              stage->is_read_in_a_loop ? " and every iteration" : "");
    } else if (stage->kind == STAGE_AGGREGATE) {
        print(printer, " ");
        print_columns(printer, &node->schema, node->aggregate.key_count);
        const AggregateOptions *options =
            node->schema.count > node->aggregate.key_count ? node->aggregate.aggregates->options : NULL;
        print(printer, "%s", options && options->gives_states ? ", unfinished" : "");
    } else if (stage->kind == STAGE_WINDOW) {
        print(printer, " ");
        print_columns(printer, &node->schema, window_passed_count(node));
    } else if (stage->kind == STAGE_GROUP_LIMIT) {
        const uint64_t end = node->group_limit.end;
        print(printer, ": sort by ");
        print_order(printer, &node->schema, node->group_limit.keys, node->group_limit.key_count);
        print_limit(printer, node->group_limit.offset, end == NO_LIMIT ? end : end - node->group_limit.offset);
    } else if (stage->kind == STAGE_USER_JOB && node->job->sorted) {
        print(printer, " in the order of the keys");
    } else if (stage->kind == STAGE_RECURSION) {
        print(printer, ": repeats the second map, and the stages that read the new rows, until none are new");
    }
    print_exprs(printer, " where ", &stage->residual, stage->residual != NULL);
    print(printer, ", about %.0f rows\n", stage->planned.gives.size.rows);
}

static void print_sieving(const Printer *printer, const Stage *stage) {
    static const char *const places[] = {"first", "second"};
    Sieving sieving;
    if (sieving_choose(printer->arena->ctx, stage, (const double[]){1, 1}, &sieving))
        print(printer, "  sieve    the keys of the %s map drop rows of the %s, and of the stages below it\n",
              places[sieving.source], places[other_side(sieving.source)]);
}

static void print_choice(const Printer *printer, const Node *node) {
    const JoinChoice *choice = node->choice;
    print(printer, "  choice   %s; cost in rows: %.0f in one round, %.0f in a cascade\n  shares  ",
          node->kind == NODE_MULTIWAY ? "one round" : "this cascade", shares_cost(&choice->graph, choice->shares),
          choice->cascade_cost);
    for (uint32_t i = 0; i < choice->graph.attribute_count; i++)
        print(printer, " %s=%u", choice->names[i], choice->shares[i]);
    print(printer, "; copies of each relation in one round:");
    for (uint32_t i = 0; i < choice->graph.relation_count; i++)
        print(printer, "%s %" PRIu64, i ? "," : "", shares_copies(&choice->graph, choice->shares, i));
    if (choice->reread_rows > 0)
        print(printer, "\n  memory   to keep to the budget, one round reads %.0f rows more", choice->reread_rows);
    print(printer, "\n");
}

static void print_outcome(const Printer *printer, const Stage *stage, const StageOutcome *outcome) {
    print(printer,
          "  actual   %" PRIu64 " rows, estimated %.0f; shuffled %" PRIu64 " rows and %" PRIu64
          " bytes by route %s; %.3f s\n",
          outcome->rows, stage->planned.gives.size.rows, outcome->rows_shuffled, outcome->bytes_shuffled,
          route_name(outcome->route), outcome->seconds);
    if (stage->nearness)
        print(printer, "           copied %" PRIu64 " rows to further cells, and tried %" PRIu64 " pairs\n",
              outcome->rows_copied, outcome->pairs_tried);
}

bool stages_explain(Arena *arena, const StagePlan *plan, const StageOutcome *outcomes, Buffer *text) {
    const Printer printer = {arena, plan->ranks, text};
    print(&printer, "Plan for %u rank%s\n", plan->ranks, plan->ranks == 1 ? "" : "s");
    for (uint32_t i = 0; i < plan->count && !failed(arena->ctx); i++) {
        const Stage *stage = plan->stages[i];
        print(&printer, "\nStage %u: %s\n", stage->number, stage->name);
        for (uint32_t input = 0; input < stage->input_count; input++)
            print_input(&printer, stage, input);
        print_sieving(&printer, stage);
        if (stage->nearness)
            explain_nearness(arena, stage->nearness, text);
        print_reducer(&printer, stage);
        if (stage->node->choice && stage->kind != STAGE_STORE && stage->kind != STAGE_OUTPUT)
            print_choice(&printer, stage->node);
        if (outcomes)
            print_outcome(&printer, stage, &outcomes[i]);
    }
    return !failed(arena->ctx);
}
