#include "optimize/joins/join_graph.h"

#include "optimize/estimate/estimate.h"
#include "optimize/estimate/sample.h"
#include "plan/build.h"
#include "plan/conjuncts.h"
#include "shuffle/comm.h"

#include <math.h>

typedef struct {
    Planner *planner;
    const Node *(*rewrite)(Planner *, const Node *);
    JoinGraph *graph;
    Conjuncts conditions;
    RelationSet reads; // of the expression being visited
} Builder;

uint32_t join_run_size(const Node *node) {
    return is_inner_join(node) ? join_run_size(node->inputs[LEFT]) + join_run_size(node->inputs[RIGHT]) : 1;
}

static bool collect(Builder *builder, const Node *node) {
    if (is_inner_join(node))
        return collect(builder, node->inputs[LEFT]) && collect(builder, node->inputs[RIGHT]) &&
               conjuncts_add(builder->planner->arena, &builder->conditions, node->join.condition);
    JoinRelation *relation = &builder->graph->relations[builder->graph->relation_count++];
    relation->node = builder->rewrite(builder->planner, node);
    return relation->node != NULL;
}

static bool note_relation(void *state, const Expr *column) {
    Builder *builder = state;
    for (uint32_t i = 0; i < builder->graph->relation_count; i++)
        builder->reads |= (RelationSet)schema_has(&builder->graph->relations[i].node->schema, column->column) << i;
    return true;
}

static RelationSet relations_read(Builder *builder, const Expr *expr) {
    builder->reads = 0;
    (void)expr_visit_columns(builder->planner->arena->ctx, expr, note_relation, builder);
    return builder->reads;
}

// The one relation of a set, or LIMIT_JOIN_TABLES.
static uint32_t only_relation(RelationSet set) {
    uint32_t relation = 0;
    while (relation < LIMIT_JOIN_TABLES && set != (RelationSet)1 << relation)
        relation++;
    return relation;
}

// Until they are numbered, a key's attribute is the index of the first key of its class.
static uint32_t key_for(JoinGraph *graph, const Expr *expr, uint32_t relation) {
    uint32_t i = 0;
    while (i < graph->key_count && !expr_equal(graph->keys[i].expr, expr))
        i++;
    if (i == graph->key_count)
        graph->keys[graph->key_count++] = (JoinKey){.expr = expr, .relation = relation, .attribute = i};
    return graph->keys[i].attribute;
}

static bool add_equality(Builder *builder, const Expr *condition) {
    JoinGraph *graph = builder->graph;
    // A column that is only ever NULL compares with any type, and so could unite keys that do not compare.
    if (condition->kind != EXPR_CALL || condition->op != OP_EQUAL || condition->operands[0]->type.kind == TYPE_NULL ||
        condition->operands[1]->type.kind == TYPE_NULL)
        return false;
    const uint32_t a = only_relation(relations_read(builder, condition->operands[0]));
    const uint32_t b = only_relation(relations_read(builder, condition->operands[1]));
    if (a == LIMIT_JOIN_TABLES || b == LIMIT_JOIN_TABLES || a == b)
        return false;
    const uint32_t first = key_for(graph, condition->operands[0], a);
    const uint32_t second = key_for(graph, condition->operands[1], b);
    for (uint32_t i = 0; i < graph->key_count; i++)
        if (graph->keys[i].attribute == max_u64(first, second))
            graph->keys[i].attribute = (uint32_t)min_u64(first, second);
    return true;
}

// Two keys of one relation in one attribute become a filter of that relation.
static bool number_attributes(Builder *builder) {
    JoinGraph *graph = builder->graph;
    Arena *arena = builder->planner->arena;
    for (uint32_t i = 0; i < graph->key_count; i++) {
        JoinKey *key = &graph->keys[i];
        key->attribute = key->attribute == i ? graph->attribute_count++ : graph->keys[key->attribute].attribute;
    }
    uint32_t kept = 0;
    for (uint32_t i = 0; i < graph->key_count; i++) {
        const JoinKey key = graph->keys[i];
        uint32_t twin = 0;
        while (twin < kept &&
               (graph->keys[twin].relation != key.relation || graph->keys[twin].attribute != key.attribute))
            twin++;
        const Node **node = &graph->relations[key.relation].node;
        if (twin == kept)
            graph->keys[kept++] = key;
        else
            *node =
                plan_filter(builder->planner, *node, expr_binary(arena, OP_EQUAL, graph->keys[twin].expr, key.expr));
    }
    graph->key_count = kept;
    return !failed(arena->ctx);
}

static bool sample_relation(Arena *arena, const JoinGraph *graph, uint32_t relation, double *rows, KeyProfile *all) {
    const Expr **exprs = ARENA_NEW(arena, const Expr *, graph->key_count);
    uint32_t count = 0;
    for (uint32_t i = 0; exprs && i < graph->key_count; i++)
        if (graph->keys[i].relation == relation)
            exprs[count++] = graph->keys[i].expr;
    KeyProfile *profiles = ARENA_NEW(arena, KeyProfile, count);
    if (!exprs || !profiles)
        return false;
    const Node *node = graph->relations[relation].node;
    const bool sampled = sample_node(node, SAMPLE_STUDY, exprs, count, rows, profiles);
    if (!sampled)
        *rows = fmax(1, estimate_plan(arena, node).rows);
    for (uint32_t i = 0; i < graph->key_count; i++)
        if (graph->keys[i].relation == relation)
            all[i] = sampled ? *profiles++ : (KeyProfile){.distinct = *rows};
    return !failed(arena->ctx);
}

// The ranks share out the relations. Each figure is zero on all ranks but one, so summing their bits passes it on.
static bool sample_relations(Arena *arena, JoinGraph *graph) {
    Context *ctx = arena->ctx;
    const size_t bytes = graph->relation_count * sizeof(double) + graph->key_count * sizeof(KeyProfile);
    double *rows = arena_allocate(arena, 1, bytes);
    if (!rows)
        return false;
    KeyProfile *profiles = (KeyProfile *)(rows + graph->relation_count);
    for (uint32_t i = ctx->rank; i < graph->relation_count; i += ctx->ranks)
        if (!sample_relation(arena, graph, i, &rows[i], profiles))
            return false;
    if (!comm_sum(ctx, (void *)rows, bytes / sizeof(uint64_t)))
        return false;
    for (uint32_t i = 0; i < graph->key_count; i++)
        graph->keys[i].profile = profiles[i];
    for (uint32_t i = 0; i < graph->relation_count; i++) {
        JoinRelation *relation = &graph->relations[i];
        Node *sampled = node_with_inputs(arena, relation->node, relation->node->inputs);
        if (!sampled)
            return false;
        sampled->sampled_rows = rows[i];
        *relation = (JoinRelation){sampled, rows[i], sample_table_rows(sampled)};
    }
    return true;
}

JoinGraph *join_graph(Planner *planner, const Node *root, const Node *(*rewrite)(Planner *, const Node *)) {
    Arena *arena = planner->arena;
    JoinGraph *graph = ARENA_NEW(arena, JoinGraph, 1);
    Builder builder = {.planner = planner, .rewrite = rewrite, .graph = graph};
    if (!graph || !collect(&builder, root))
        return NULL;
    graph->keys = ARENA_NEW(arena, JoinKey, 2 * (size_t)builder.conditions.count);
    graph->filters = ARENA_NEW(arena, JoinFilter, builder.conditions.count);
    if (!graph->keys || !graph->filters)
        return NULL;
    for (uint32_t i = 0; i < builder.conditions.count; i++) {
        const Expr *condition = builder.conditions.parts[i];
        if (!add_equality(&builder, condition))
            graph->filters[graph->filter_count++] = (JoinFilter){condition, relations_read(&builder, condition)};
    }
    return number_attributes(&builder) && sample_relations(arena, graph) ? graph : NULL;
}
