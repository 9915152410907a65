#include "optimize/unnest/pull_up.h"

#include "plan/build.h"

typedef struct {
    Planner *planner;
    References *references;
    const OuterBindings *bindings;
} Puller;

static bool is_dependent(const Puller *puller, const Node *node) {
    return depends_on(puller->references, node, puller->bindings);
}

static bool is_correlated(const Puller *puller, const Expr *expr) {
    return expr_reads_any(puller->planner->arena->ctx, expr, &puller->bindings->references);
}

// Whether a join would be independent if its first input were.
static bool depends_only_through_first(const Puller *puller, const Node *join) {
    if (is_dependent(puller, join->inputs[RIGHT]))
        return false;
    if (join->kind == NODE_JOIN)
        return !is_correlated(puller, join->join.condition);
    const Subquery *subquery = join->subquery;
    for (uint32_t i = 0; i < subquery->outer.references.count; i++)
        if (is_correlated(puller, subquery->outer.arguments[i]))
            return false;
    return !is_correlated(puller, subquery->condition) && !is_correlated(puller, subquery->operand);
}

// `node` without the terms with outer references of the filters along its first inputs, which it adds to `lifted`.
static const Node *lift_filters(const Puller *puller, const Node *node, Conjuncts *lifted) {
    Arena *arena = puller->planner->arena;
    if (!is_dependent(puller, node) || !keeps_rows_of_first_input(node) ||
        (node->kind != NODE_FILTER && !depends_only_through_first(puller, node)))
        return node;
    const Node *input = lift_filters(puller, node->inputs[0], lifted);
    if (node->kind != NODE_FILTER)
        return node_with_inputs(arena, node, (const Node *const[]){input, node->inputs[RIGHT]});
    Conjuncts all = {0};
    Conjuncts own = {0};
    bool going = conjuncts_add(arena, &all, node->predicate);
    for (uint32_t i = 0; going && i < all.count; i++)
        going = conjuncts_add(arena, expr_columns_read(arena->ctx, all.parts[i]).outer ? lifted : &own, all.parts[i]);
    return going ? node_filtered(puller->planner, input, &own) : NULL;
}

// The tables of a tree of joins, in sets that its own conditions tie together.
typedef struct {
    Context *ctx;
    const Node *tables[LIMIT_JOIN_TABLES];
    uint32_t sets[LIMIT_JOIN_TABLES]; // by table: one table of its set
    uint32_t count;
} Ties;

// Unites the sets of the tables that `term` reads.
static void tie(Ties *ties, const Expr *term) {
    uint32_t set = ties->count;
    for (uint32_t i = 0; i < ties->count; i++) {
        if (ties->sets[i] == set || !expr_reads_any(ties->ctx, term, &ties->tables[i]->schema))
            continue;
        const uint32_t other = ties->sets[i];
        set = set == ties->count ? other : set;
        for (uint32_t j = 0; j < ties->count; j++)
            ties->sets[j] = ties->sets[j] == other ? set : ties->sets[j];
    }
}

static void find_ties(Ties *ties, const Node *node) {
    const bool makes_pairs = node->kind == NODE_JOIN && join_makes_pairs(node->join.kind) && !node->join.nearest;
    if (!makes_pairs && !keeps_rows_of_first_input(node)) {
        if (ties->count < LIMIT_JOIN_TABLES) {
            ties->tables[ties->count] = node;
            ties->sets[ties->count] = ties->count;
            ties->count++;
        }
        return;
    }
    for (uint32_t i = 0; i < (makes_pairs ? 2 : 1); i++)
        find_ties(ties, node->inputs[i]);
    const Expr *condition = makes_pairs ? node->join.condition : node->kind == NODE_FILTER ? node->predicate : NULL;
    const bool is_list = condition && expr_is_call(condition, OP_AND);
    for (uint32_t i = 0; condition && i < (is_list ? condition->operand_count : 1); i++)
        tie(ties, is_list ? condition->operands[i] : condition);
}

// Whether the lifted conditions are all that relates some tables of the core, which without them is a product.
__attribute__((noinline)) static bool leaves_a_product(Context *ctx, const Node *core, const Conjuncts *conditions) {
    Ties ties = {.ctx = ctx};
    find_ties(&ties, core);
    uint32_t set = ties.count;
    for (uint32_t table = 0; table < ties.count; table++)
        for (uint32_t i = 0; i < conditions->count; i++) {
            if (!expr_reads_any(ctx, conditions->parts[i], &ties.tables[table]->schema))
                continue;
            if (set != ties.count && set != ties.sets[table])
                return true;
            set = ties.sets[table];
        }
    return false;
}

static bool restate_below(Arena *arena, const Node *project, uint32_t value_count, PulledUp *pulled) {
    const Expr **values = ARENA_NEW(arena, const Expr *, value_count);
    Conjuncts conditions = {0};
    for (uint32_t i = 0; values && i < value_count; i++)
        values[i] = expr_substitute(arena, pulled->values[i], &project->schema, project->exprs);
    for (uint32_t i = 0; i < pulled->conditions.count; i++)
        conjuncts_add(arena, &conditions,
                      expr_substitute(arena, pulled->conditions.parts[i], &project->schema, project->exprs));
    *pulled = (PulledUp){project->inputs[0], values, conditions, false};
    return !failed(arena->ctx);
}

bool pull_up(Planner *planner, References *references, const Node *subquery, const OuterBindings *bindings,
             PulledUp *pulled) {
    Arena *arena = planner->arena;
    const Puller puller = {planner, references, bindings};
    *pulled = (PulledUp){.core = subquery, .values = column_exprs(arena, &subquery->schema)};
    while (pulled->core && !failed(arena->ctx) && is_dependent(&puller, pulled->core)) {
        const Node *top = pulled->core;
        if (top->kind == NODE_SORT) {
            pulled->core = top->inputs[0];
        } else if (top->kind == NODE_PROJECT) {
            (void)restate_below(arena, top, subquery->schema.count, pulled);
        } else {
            // Conditions keep their order, so that one which guards another still comes first.
            Conjuncts conditions = {0};
            if (top->kind == NODE_FILTER && gives_one_row(top->inputs[0]))
                pulled->core = conjuncts_add(arena, &conditions, top->predicate) ? top->inputs[0] : NULL;
            else
                pulled->core = lift_filters(&puller, top, &conditions);
            const bool moved = conditions.count > 0;
            (void)conjuncts_add_all(arena, &conditions, &pulled->conditions);
            pulled->conditions = conditions;
            if (!moved)
                break;
        }
    }
    if (!pulled->core || failed(arena->ctx))
        return false;
    pulled->is_independent =
        !is_dependent(&puller, pulled->core) && !leaves_a_product(arena->ctx, pulled->core, &pulled->conditions);
    return !failed(arena->ctx);
}

const Node *without_values(References *references, const Node *subquery, const OuterBindings *bindings) {
    const Node *node = subquery;
    while (depends_on(references, node, bindings) &&
           (node->kind == NODE_PROJECT || node->kind == NODE_SORT ||
            (node->kind == NODE_SET && node->set == SET_UNION) ||
            (node->kind == NODE_LIMIT && node->input_count == 1 && node->limit.rows > 0 && node->limit.offset == 0)))
        node = node->inputs[0];
    return node;
}
