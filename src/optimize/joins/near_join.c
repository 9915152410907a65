#include "optimize/joins/near_join.h"

#include "optimize/estimate/estimate.h"
#include "optimize/estimate/join_input.h"
#include "optimize/joins/joins.h"
#include "plan/build.h"
#include "plan/join_keys.h"
#include "plan/near/recognise.h"
#include "plan/subquery.h"

bool join_has_many_rows(Arena *arena, const Node *join) {
    return estimate_plan(arena, join->inputs[LEFT]).most_rows > 1 &&
           estimate_plan(arena, join->inputs[RIGHT]).most_rows > 1;
}

static bool recognise(Arena *arena, const Node *join, JoinKeys *keys, Nearness *nearness) {
    const Schema *const columns[] = {&join->inputs[LEFT]->schema, &join->inputs[RIGHT]->schema};
    return join_keys_find(arena, join, keys) &&
           nearness_recognise(arena, columns, keys->residual, keys->count > 0, join->join.nearest, nearness);
}

// A recursion keeps the table of a fixed side.
static bool bands_pay(Arena *arena, const Node *join, const Nearness *nearness, bool has_keys) {
    Side invariant = LEFT;
    if (!nearness->band_count || (has_keys && (!(nearness_encloses(nearness) || join->join.is_crowded) ||
                                               join_invariant_side(join, &invariant))))
        return false;
    return join_has_many_rows(arena, join);
}

bool join_nearness(Arena *arena, const Node *join, const Nearness **nearness) {
    JoinKeys keys;
    Nearness found;
    *nearness = NULL;
    if (!recognise(arena, join, &keys, &found))
        return false;
    if (join->join.nearest || found.ball.metric != METRIC_NONE || bands_pay(arena, join, &found, keys.count > 0))
        *nearness = arena_copy(arena, &found, sizeof found);
    return !failed(arena->ctx);
}

bool condition_encloses(Arena *arena, const Node *left, const Node *right, const Expr *condition, bool has_keys) {
    Nearness found;
    return nearness_recognise(arena, (const Schema *const[]){&left->schema, &right->schema}, condition, has_keys, NULL,
                              &found) &&
           nearness_encloses(&found);
}

const Node *note_crowded_keys(Arena *arena, const Node *join) {
    JoinKeys keys;
    Nearness found;
    if (!recognise(arena, join, &keys, &found))
        return NULL;
    if (!keys.count || !found.band_count || join->varies || !keys_are_crowded(arena, join, &keys))
        return failed(arena->ctx) ? NULL : join;
    Node *crowded = node_with_inputs(arena, join, join->inputs);
    if (crowded)
        crowded->join.is_crowded = true;
    return crowded;
}

static bool has_one_row(const Node *node) {
    return gives_one_row(node) || (node->kind == NODE_SCAN && node->scan.projection->rows == 1);
}

// Whether the join's result stays the same if the columns of `row` come with its other side.
static bool may_change_sides(const Node *join, Side from, const Node *row) {
    const Nearest *nearest = join->join.nearest;
    bool may = !nearest || (from == LEFT && !nearest->order);
    for (uint32_t i = 0; join->join.kind != JOIN_INNER && i < row->schema.count; i++)
        may &= !schema_has(&join->schema, row->schema.fields[i].id);
    return may;
}

// The join with the one row that its side `from` is multiplied by on its other side; or NULL.
static const Node *with_row_moved(Planner *planner, const Node *join, Side from) {
    const Node *product = join->inputs[from];
    if (product->kind != NODE_JOIN || product->join.kind != JOIN_INNER || product->join.condition ||
        product->join.nearest)
        return NULL;
    const Side place = has_one_row(product->inputs[RIGHT]) ? RIGHT : LEFT;
    const Node *row = product->inputs[place];
    if (!has_one_row(row) || !may_change_sides(join, from, row))
        return NULL;
    const Node *inputs[2];
    inputs[from] = product->inputs[other_side(place)];
    inputs[other_side(from)] = plan_join(planner, JOIN_INNER, join->inputs[other_side(from)], row, NULL);
    return node_with_inputs(planner->arena, join, inputs);
}

const Node *give_box_to_smaller_side(Planner *planner, const Node *join) {
    Arena *arena = planner->arena;
    JoinKeys keys;
    Nearness found;
    if (join->varies || !recognise(arena, join, &keys, &found) || found.ball.metric == METRIC_NONE)
        return failed(arena->ctx) ? NULL : join;
    const Side larger =
        estimate_plan(arena, join->inputs[LEFT]).rows >= estimate_plan(arena, join->inputs[RIGHT]).rows ? LEFT : RIGHT;
    for (const Node *moved = NULL; (moved = with_row_moved(planner, join, larger)); join = moved) {
        // A key or a position may read the row too.
        JoinKeys kept;
        Nearness left;
        if (!recognise(arena, moved, &kept, &left) || kept.count != keys.count || left.ball.axes != found.ball.axes ||
            left.ball.radius > found.ball.radius || left.ball_orders != found.ball_orders)
            break;
    }
    return failed(arena->ctx) ? NULL : join;
}
