// Joins inside a correlated subquery.
//
// One side of a join, the driver, gets the domain, and the other side's tags become terms of the condition. The driver
// is the side whose rows are kept, so that padded rows have their tags too.
#include "optimize/unnest/flatten.h"
#include "plan/nearest_node.h"

static const Flat *join_flats(Frame *frame, JoinKind kind, const Flat *left, const Flat *right, const Expr *condition) {
    Arena *arena = frame->planner->arena;
    if (!left || !right)
        return NULL;
    const Side side = kind == JOIN_RIGHT || (kind == JOIN_INNER && !left->tag_count && right->tag_count) ? RIGHT : LEFT;
    const Flat *flats[] = {left, right};
    const Flat *other = flats[other_side(side)];
    Conjuncts terms = {0};
    if (join_makes_pairs(kind) || other->tag_count || expr_columns_read(arena->ctx, condition).outer) {
        flats[side] = flat_with_domain(frame, flats[side]);
        if (!flats[side] || !flat_match_domain(frame, other, flats[side], &terms))
            return NULL;
        condition = flat_express(frame, flats[side], condition);
    }
    conjuncts_add(arena, &terms, condition);
    return flat_unordered(
        arena, flats[side],
        plan_join(frame->planner, kind, flats[LEFT]->node, flats[RIGHT]->node, conjuncts_join(arena, &terms)));
}

// Both sides have the domain, and a row takes its tags from whichever is there.
static const Flat *flatten_full_join(Frame *frame, const Node *node, const Flat *left, const Flat *right) {
    Arena *arena = frame->planner->arena;
    left = flat_with_domain(frame, left);
    right = flat_with_domain(frame, right);
    const Flat *both = join_flats(frame, JOIN_FULL, left, right, node->join.condition);
    Tag *tags = both ? arena_copy(arena, both->tags, both->tag_count * sizeof *tags) : NULL;
    if (!tags || !right)
        return NULL;
    for (uint32_t i = 0; i < both->tag_count; i++)
        tags[i].column = expr_binary(arena, OP_COALESCE, tags[i].column, right->tags[i].column);
    const Flat merged = {both->node, tags, both->tag_count, frame, NULL, 0};
    return failed(arena->ctx) ? NULL : flat_project(frame->planner, &merged, &node->schema, NULL, node->schema.count);
}

// A semi join of independent rows with correlated ones would begin with the product of the first and the domain. Where
// its terms are all equalities, it is an inner join with the right side's distinct keys, which that side can drive.
// NULL, with no failure, for other terms.
static const Flat *join_with_distinct_keys(Frame *frame, const Node *node, const Flat *left, const Flat *right) {
    Arena *arena = frame->planner->arena;
    const Schema *columns = &node->inputs[RIGHT]->schema;
    Conjuncts all = {0};
    const Expr **keys =
        conjuncts_add(arena, &all, node->join.condition) ? ARENA_NEW(arena, const Expr *, all.count) : NULL;
    const Expr **partners = ARENA_NEW(arena, const Expr *, all.count);
    if (!keys || !partners)
        return NULL;
    for (uint32_t i = 0; i < all.count; i++) {
        const Expr *term = all.parts[i];
        const bool swapped = expr_is_equality(term) && expr_reads_any(arena->ctx, term->operands[1], columns);
        if (!expr_is_equality(term) || !expr_reads_any(arena->ctx, term->operands[swapped], columns) ||
            !expr_reads_only(arena->ctx, term->operands[swapped], columns) ||
            expr_reads_any(arena->ctx, term->operands[!swapped], columns))
            return NULL;
        keys[i] = term->operands[swapped];
        partners[i] = term->operands[!swapped];
    }
    const Flat *distinct = all.count ? flat_group(frame->planner, right, keys, all.count, NULL, 0) : NULL;
    if (!distinct)
        return NULL;
    Conjuncts terms = {0};
    for (uint32_t i = 0; i < all.count; i++)
        conjuncts_add(arena, &terms,
                      expr_binary(arena, all.parts[i]->op, partners[i],
                                  expr_column(arena, &distinct->node->schema.fields[right->tag_count + i])));
    return join_flats(frame, JOIN_INNER, left, flat_with_domain(frame, distinct), conjuncts_join(arena, &terms));
}

// The left side drives, so that the choice is made for each outer row. Each operand of an order keeps to its own side.
static const Flat *flatten_nearest_join(Frame *frame, const Node *node, const Flat *left, const Flat *right) {
    Arena *arena = frame->planner->arena;
    Nearest nearest = *node->join.nearest;
    const Expr *other = nearest.order ? nearest.order->operands[1] : NULL;
    if (expr_columns_read(arena->ctx, other).outer) {
        right = flat_with_domain(frame, right);
        other = right ? flat_express(frame, right, other) : NULL;
    }
    left = flat_with_domain(frame, left);
    const Flat *pairs = join_flats(frame, node->join.kind, left, right, node->join.condition);
    if (!pairs)
        return NULL;
    if (nearest.order)
        nearest.order =
            expr_binary(arena, nearest.order->op, flat_express(frame, left, nearest.order->operands[0]), other);
    else
        nearest.distance = flat_express(frame, left, nearest.distance);
    return flat_with_node(arena, pairs, as_nearest_join(arena, pairs->node, &nearest));
}

const Flat *flatten_join(Frame *frame, const Node *join) {
    const Flat *left = flatten(frame, join->inputs[LEFT]);
    const Flat *right = left ? flatten(frame, join->inputs[RIGHT]) : NULL;
    if (!right)
        return NULL;
    if (join->join.nearest)
        return flatten_nearest_join(frame, join, left, right);
    if (join->join.kind == JOIN_FULL)
        return flatten_full_join(frame, join, left, right);
    const Flat *flat =
        join->join.kind == JOIN_SEMI && !left->tag_count ? join_with_distinct_keys(frame, join, left, right) : NULL;
    return flat ? flat : join_flats(frame, join->join.kind, left, right, join->join.condition);
}
