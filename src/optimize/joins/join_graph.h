// A run of inner joins as a hypergraph: its relations, and the attributes that equalities make of their keys.
#pragma once

#include "optimize/estimate/profile.h"
#include "plan/node.h"

typedef struct {
    const Node *node;
    double rows;
    double table_rows; // before its filters; NaN unless it is made of tables
} JoinRelation;

// An expression of one relation that must equal all others of its attribute. A relation has at most one for each.
typedef struct {
    const Expr *expr;
    uint32_t relation;
    uint32_t attribute;
    KeyProfile profile;
} JoinKey;

// Any other condition.
typedef struct {
    const Expr *expr;
    RelationSet reads;
} JoinFilter;

typedef struct {
    JoinRelation relations[LIMIT_JOIN_TABLES];
    uint32_t relation_count;
    JoinKey *keys;
    uint32_t key_count;
    uint32_t attribute_count;
    JoinFilter *filters;
    uint32_t filter_count;
} JoinGraph;

static inline bool is_inner_join(const Node *node) {
    return node->kind == NODE_JOIN && node->join.kind == JOIN_INNER && !node->join.nearest;
}

// The relations in the run of inner joins that `node` tops.
uint32_t join_run_size(const Node *node);

// Collective. For a pruned run of at most LIMIT_JOIN_TABLES. Each relation passes through `rewrite` first.
JoinGraph *join_graph(Planner *planner, const Node *root, const Node *(*rewrite)(Planner *, const Node *));
