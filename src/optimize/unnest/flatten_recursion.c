// A recursion inside a correlated subquery.
//
// One recursion serves all outer rows, with the domain's columns in each of its rows. The base gets them from the
// domain. In the step, the new rows are filtered for one outer row, and flatten() then carries them like any tags.
// Under UNION they are part of what makes a row new, so the outer rows' searches never meet.
#include "optimize/unnest/flatten.h"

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
    return flat_arranged(frame->planner, flat_with_domain(frame, flatten(frame, part)), &part->schema,
                         part->schema.count);
}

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
