// Joins and recursions inside a correlated subquery.
//
// One side of a join, the driver, gets the domain, and the other side's tags become terms of the condition. The driver
// is the side whose rows are kept, so that padded rows have their tags too.
#include "optimize/unnest/flatten.h"

// The same rows with no order: a join keeps none.
static const Flat *joined(Arena *arena, const Flat *driver, const Node *join) {
    return driver ? flat_with_node(arena, &(Flat){NULL, driver->tags, driver->tag_count, driver->domain, NULL, 0}, join)
                  : NULL;
}

static const Flat *join_flats(Frame *frame, JoinKind kind, const Flat *left, const Flat *right, const Expr *condition) {
    Arena *arena = frame->planner->arena;
    if (!left || !right)
        return NULL;
    const Side side = kind == JOIN_RIGHT || (kind == JOIN_INNER && !left->tag_count && right->tag_count) ? RIGHT : LEFT;
    const Flat *flats[] = {left, right};
    const Flat *other = flats[other_side(side)];
    Conjuncts terms = {0};
    if (join_makes_pairs(kind) || other->tag_count || expr_columns_read(arena->ctx, condition).outer) {
        OuterBindings bindings;
        flats[side] = flat_with_domain(frame, flats[side]);
        if (!flats[side] || !flat_bindings(frame, flats[side], &bindings) ||
            !flat_match(arena, other, &bindings, flats[side]->node, &terms))
            return NULL;
        condition = expr_substitute(arena, condition, &bindings.references, bindings.arguments);
    }
    conjuncts_add(arena, &terms, condition);
    return joined(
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

const Flat *flatten_join(Frame *frame, const Node *join) {
    const Flat *left = flatten(frame, join->inputs[LEFT]);
    const Flat *right = left ? flatten(frame, join->inputs[RIGHT]) : NULL;
    if (!right)
        return NULL;
    if (join->join.kind == JOIN_FULL)
        return flatten_full_join(frame, join, left, right);
    const Flat *flat =
        join->join.kind == JOIN_SEMI && !left->tag_count ? join_with_distinct_keys(frame, join, left, right) : NULL;
    return flat ? flat : join_flats(frame, join->join.kind, left, right, join->join.condition);
}

// The columns of `schema`, and then new ones like `tags`.
static bool widen(Planner *planner, const Schema *schema, const Field *tags, uint32_t count, Schema *wide) {
    Field *fields = ARENA_NEW(planner->arena, Field, (size_t)schema->count + count);
    for (uint32_t i = 0; fields && i < schema->count + count; i++)
        fields[i] = i < schema->count ? schema->fields[i]
                                      : (Field){planner->next_id++, tags[i - schema->count].name,
                                                tags[i - schema->count].type, true, NULL};
    *wide = (Schema){fields, schema->count + count};
    return fields != NULL;
}

typedef struct {
    Frame *frame;
    const Field *tags; // as the recursion's rows have them
    Memo copies;       // by node
} StepCopier;

// The new rows of all outer rows, filtered for one: to flatten() that is a correlation like any other.
static const Node *own_new_rows(const StepCopier *copier, const Node *node) {
    const Frame *frame = copier->frame;
    Arena *arena = frame->planner->arena;
    Node *all = node_with_inputs(arena, node, NULL);
    if (!all || !widen(frame->planner, &node->schema, copier->tags, frame->identity_count, &all->schema))
        return NULL;
    Conjuncts terms = {0};
    for (uint32_t i = 0; i < frame->identity_count; i++)
        conjuncts_add(arena, &terms,
                      expr_binary(arena, OP_NOT_DISTINCT,
                                  expr_column(arena, &all->schema.fields[node->schema.count + i]), frame->identity[i]));
    return node_with_columns(arena, node_filtered(frame->planner, all, &terms), &node->schema);
}

static const Node *copy_step(StepCopier *copier, const Node *node) {
    Arena *arena = copier->frame->planner->arena;
    const Node *copy = node->varies ? memo_find(&copier->copies, (uintptr_t)node) : node;
    if (copy)
        return copy;
    const Node **inputs = ARENA_NEW(arena, const Node *, node->input_count);
    for (uint32_t i = 0; inputs && i < node->input_count && !failed(arena->ctx); i++)
        inputs[i] = node->kind == NODE_RECURSION && i == 1 ? node->inputs[i] : copy_step(copier, node->inputs[i]);
    if (inputs)
        copy = node->kind == NODE_NEW_ROWS ? own_new_rows(copier, node) : node_with_inputs(arena, node, inputs);
    return copy && memo_add(&copier->copies, (uintptr_t)node, copy) ? copy : NULL;
}

static const Flat *flatten_part(Frame *frame, const Node *part) {
    const Flat *flat = flat_with_domain(frame, flatten(frame, part));
    return flat ? flat_project(frame->planner, joined(frame->planner->arena, flat, flat->node), &part->schema, NULL,
                               part->schema.count)
                : NULL;
}

// One recursion serves all outer rows, with the domain's columns in each of its rows.
const Flat *flatten_recursion(Frame *frame, const Node *recursion) {
    Arena *arena = frame->planner->arena;
    if (frame->rows->varies) {
        record_failure(arena->ctx, STATUS_USAGE, "a recursive query inside another that it uses is not supported");
        return NULL;
    }
    const uint32_t width = recursion->schema.count;
    const Flat *base = flatten_part(frame, recursion->inputs[0]);
    if (!base)
        return NULL;
    StepCopier copier = {frame, base->node->schema.fields + width, {.ctx = arena->ctx}};
    const Node *copy = copy_step(&copier, recursion->inputs[1]);
    memo_free(&copier.copies);
    const Flat *step = flatten_part(frame, copy);
    Node *node = step ? node_with_inputs(arena, recursion, (const Node *const[]){base->node, step->node}) : NULL;
    Tag *tags = arena_copy(arena, base->tags, base->tag_count * sizeof *tags);
    if (!node || !tags || !widen(frame->planner, &recursion->schema, copier.tags, base->tag_count, &node->schema))
        return NULL;
    for (uint32_t i = 0; i < base->tag_count; i++)
        tags[i].column = expr_column(arena, &node->schema.fields[width + i]);
    return failed(arena->ctx) ? NULL
                              : flat_with_node(arena, &(Flat){NULL, tags, base->tag_count, frame, NULL, 0}, node);
}
