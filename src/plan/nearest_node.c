// Only inner and left joins choose. The other kinds are made from those:
//
//     SEMI, ANTI     whether a left row has a candidate, for which ASOF needs no choice, and NEAREST only that of one
//     RIGHT, FULL    the chosen pairs, and then the right rows whose numbers are in none of them
#include "plan/nearest_node.h"

#include "plan/build.h"
#include "plan/window_node.h"

const Node *as_nearest_join(Arena *arena, const Node *join, const Nearest *nearest) {
    if (!join || !nearest)
        return join;
    Node *marked = node_with_inputs(arena, join, join->inputs);
    if (marked)
        marked->join.nearest = arena_copy(arena, nearest, sizeof *nearest);
    return failed(arena->ctx) ? NULL : marked;
}

// A difference of uint64 is an int128. One that does not fit is an error, since a float would confuse close ones.
const Expr *nearest_distance(Arena *arena, const Expr *value, bool reversed) {
    if (value && reversed && expr_is_call(value, OP_NEGATE))
        return nearest_distance(arena, value->operands[0], false);
    if (value && value->type.kind == TYPE_INT128)
        value = expr_convert(arena, value, scalar_type(expr_is_call(value, OP_ABS) ? TYPE_UINT64 : TYPE_INT64),
                             CONVERT_EXACT);
    if (!value || !reversed)
        return value;
    return expr_unary(arena, type_is(value->type, CLASS_INTEGER) ? OP_BIT_NOT : OP_NEGATE, value);
}

// Whether the column `id` of `node` can be read beside those of `read`. A table's columns can differ in length.
static bool lies_beside(const Node *node, ColumnId id, const Schema *read) {
    if (node->kind == NODE_JOIN || node->kind == NODE_DEPENDENT_JOIN)
        return lies_beside(node->inputs[schema_has(&node->inputs[LEFT]->schema, id) ? LEFT : RIGHT], id, read);
    const uint32_t position = schema_position(&node->schema, id);
    for (uint32_t i = 0; node->kind == NODE_SCAN && position < node->schema.count && i < read->count; i++) {
        const uint32_t other = schema_position(&node->schema, read->fields[i].id);
        if (other < node->schema.count && !table_columns_align(node->scan.table, position, other))
            return false;
    }
    return true;
}

// Leaves only the ties that belong to the rows which the join reads.
static bool align_ties(Arena *arena, const Node *right, const Expr *condition, Nearest *nearest) {
    const Expr *const exprs[] = {nearest->distance ? nearest->distance : nearest->order, condition};
    Field *fields = ARENA_NEW(arena, Field, nearest->ties.count);
    Schema read;
    if (!fields || !columns_read(arena, exprs, condition ? 2 : 1, &right->schema, &read))
        return false;
    uint32_t count = 0;
    for (uint32_t i = 0; i < nearest->ties.count; i++)
        if (lies_beside(right, nearest->ties.fields[i].id, &read))
            fields[count++] = nearest->ties.fields[i];
    nearest->ties = (Schema){fields, count};
    return true;
}

static const Node *test_for_candidate(Planner *planner, JoinKind kind, const Node *left, const Node *right,
                                      const Expr *condition, const Nearest *nearest) {
    Arena *arena = planner->arena;
    if (nearest->order)
        return plan_join(planner, kind, left, right,
                         condition ? expr_binary(arena, OP_AND, condition, nearest->order) : nearest->order);
    const Expr *marker = NULL;
    const Node *pairs = as_nearest_join(arena,
                                        plan_join(planner, kind == JOIN_SEMI ? JOIN_INNER : JOIN_LEFT, left,
                                                  with_marker(planner, right, &marker), condition),
                                        &(Nearest){.count = 1, .distance = nearest->distance});
    if (kind == JOIN_ANTI)
        pairs = plan_filter(planner, pairs, expr_unary(arena, OP_IS_NULL, marker));
    return node_with_columns(arena, pairs, &left->schema);
}

// The numbers come last among the ties, so they only tell apart rows that nothing else does.
static const Node *with_unchosen(Planner *planner, JoinKind kind, const Node *left, const Node *right,
                                 const Expr *condition, const Nearest *nearest) {
    Arena *arena = planner->arena;
    const WindowUse use = {.function = WINDOW_ROW_NUMBER,
                           .result = {.name = "row_number", .type = scalar_type(TYPE_INT64)}};
    const Expr *number = NULL;
    const Node *numbered = plan_windows(planner, right, &use, 1, &number);
    const Node *whole = plan_join(planner, kind, left, right, NULL);
    const Node *pairs = as_nearest_join(
        arena, plan_join(planner, kind == JOIN_FULL ? JOIN_LEFT : JOIN_INNER, left, numbered, condition), nearest);
    const Node *chosen = plan_project(planner, pairs, &number, (const char *const[]){"chosen"}, 1);
    if (!whole || !chosen)
        return NULL;
    const Expr *is_chosen = expr_binary(arena, OP_EQUAL, number, expr_column(arena, chosen->schema.fields));
    const Node *parts[] = {pairs, plan_join(planner, JOIN_ANTI, numbered, chosen, is_chosen)};
    return node_concatenated(planner, &whole->schema, parts, COUNT_OF(parts));
}

const Node *plan_nearest_join(Planner *planner, JoinKind kind, const Node *left, const Node *right,
                              const Expr *condition, const Nearest *nearest) {
    Arena *arena = planner->arena;
    Nearest aligned = *nearest;
    if (!left || !right || failed(arena->ctx) || !align_ties(arena, right, condition, &aligned))
        return NULL;
    if (!join_makes_pairs(kind))
        return test_for_candidate(planner, kind, left, right, condition, &aligned);
    if (join_keeps_unmatched(kind, RIGHT))
        return with_unchosen(planner, kind, left, right, condition, &aligned);
    return as_nearest_join(arena, plan_join(planner, kind, left, right, condition), &aligned);
}
