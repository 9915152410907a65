// What the constructors of nodes and the rewrites of plans share.
#pragma once

#include "plan/conjuncts.h"
#include "plan/node.h"
#include "reduce/group/aggregate_function.h"

// Copies `inputs`. NULL when an input, or the schema's fields, are NULL.
Node *node_create(Arena *arena, NodeKind kind, const Schema *schema, const Node *const *inputs, uint32_t count);
Node *node_with_inputs(Arena *arena, const Node *original, const Node *const *inputs);

// A projection that gives `exprs` the fields of `columns`, with their ids. Neither is copied.
const Node *node_computing(Arena *arena, const Node *input, const Schema *columns, const Expr *const *exprs);

// Picks or reorders columns of `input`, which keep their ids.
const Node *node_with_columns(Arena *arena, const Node *input, const Schema *columns);

// One expression for each column.
const Expr **column_exprs(Arena *arena, const Schema *schema);

// `node` itself for no conditions.
const Node *node_filtered(Planner *planner, const Node *node, const Conjuncts *conditions);

// `columns` of `input` as new ones, with NULL for those that it lacks.
const Node *node_padded(Planner *planner, const Node *input, const Schema *columns);

// The rows of all `parts`, which it overwrites, each padded to `columns`. The result has the ids of `columns`.
const Node *node_concatenated(Planner *planner, const Schema *columns, const Node **parts, uint32_t count);

// The columns of `node`, and a `marker` that is true, and so NULL only where a left join pads the row.
const Node *with_marker(Planner *planner, const Node *node, const Expr **marker);

// Copies each row once for each of `count` values. The columns are those of `input`, then the copy's number, and then
// the slots. Copy i has `values[i]` in the slot `slots[i]`, and NULL in the others. Slots are first used in order.
const Node *node_expanded(Planner *planner, const Node *input, const Expr *const *values, const uint32_t *slots,
                          uint32_t count);

// Makes copies of each row, with the same columns as node_expanded() gives. There is a slot for each of `masked`, which
// are columns of `input`. `shown` says by copy, and then by slot, whether it has that column's value or NULL.
const Node *node_masked(Planner *planner, const Node *input, const Schema *masked, const bool *shown, uint32_t copies);

// For plans: the name of the column that holds a key or an argument, and that of a call's result.
const char *aggregate_input_name(Arena *arena, const Expr *expr);
const char *aggregate_call_text(Arena *arena, const AggregateCall *call);

// plan_aggregate() for many DISTINCT arguments.
const Node *aggregate_many_distinct(Planner *planner, const Node *input, const Expr *const *keys, uint32_t key_count,
                                    const AggregateCall *calls, uint32_t call_count);

// plan_aggregate() for calls of which some are holistic.
const Node *aggregate_holistic(Planner *planner, const Node *input, const Expr *const *keys, uint32_t key_count,
                               const AggregateCall *calls, uint32_t call_count);

// The first argument of a holistic call as it is computed: an int128 is interpolated as a float64.
const Expr *holistic_argument(Arena *arena, AggregateFunction function, const Expr *value);

// plan_aggregate() for calls that one stage can compute.
const Node *aggregate_together(Planner *planner, const Node *input, const Expr *const *keys, uint32_t key_count,
                               const AggregateCall *calls, uint32_t call_count);

// One row for each group from aggregations that have the same groups; it overwrites `parts`. Its columns are the keys,
// and then the results of each part in turn, which may all be NULL as far as their fields tell.
const Node *aggregates_side_by_side(Planner *planner, const Node **parts, uint32_t count, uint32_t key_count);

// The keys of such a node, and then for each call its column at `positions`.
const Node *aggregates_in_order(Planner *planner, const Node *results, uint32_t key_count, const AggregateCall *calls,
                                const uint32_t *positions, uint32_t call_count);

// Whether it is a join that counts all partners, and that the query has written.
static inline bool is_plain_join(const Node *node) {
    return node->kind == NODE_JOIN && !node->join.nearest && !node->join.is_window;
}

// Whether a NODE_AGGREGATE has holistic aggregates. They are then quantiles of one column, or one string_agg().
static inline bool node_is_holistic(const Node *aggregate) {
    return aggregate->schema.count > aggregate->aggregate.key_count &&
           aggregate_info(aggregate->aggregate.aggregates->function)->is_holistic;
}

static inline bool needs_distinct_stage(const AggregateCall *call) {
    return call->distinct && call->argument_count && !aggregate_info(call->function)->ignores_duplicates;
}
