// Removes dependent joins, the outermost first. No subquery runs once for each row.
//
// A join or a test whose correlation can be pulled up (optimize/unnest/pull_up.h) is an ordinary join. Any other
// subquery gets a frame, is flattened in it (optimize/unnest/flatten.h), and is joined to the outer rows by its tags.
// A subquery inside it that reads its outer references too takes them from the domain, as arguments of its own.
#include "optimize/unnest/unnest.h"

#include "optimize/unnest/flatten.h"
#include "optimize/unnest/pull_up.h"
#include "optimize/unnest/streamed.h"
#include "optimize/unnest/values.h"

static bool pull_up_for(const Frame *frame, const Node *join, PulledUp *pulled, const Node **subquery) {
    const Subquery *kind = join->subquery;
    const Node *right = join->inputs[RIGHT];
    const bool reads_values =
        join_makes_pairs(kind->join) || expr_reads_any(frame->planner->arena->ctx, kind->condition, &right->schema);
    *subquery = reads_values ? right : without_values(frame->analysis, right, &kind->outer);
    return pull_up(frame->planner, frame->analysis, *subquery, &kind->outer, pulled);
}

// All that a row of the core must meet, with the references bound.
static const Expr *pulled_condition(Arena *arena, const Node *subquery, const PulledUp *pulled, const Expr *condition,
                                    const OuterBindings *bindings) {
    Conjuncts terms = {0};
    conjuncts_add_all(arena, &terms, &pulled->conditions);
    conjuncts_add(arena, &terms, expr_substitute(arena, condition, &subquery->schema, pulled->values));
    return outer_substitute(arena, conjuncts_join(arena, &terms), bindings);
}

// The join's columns, of which the subquery's are NULL where `found`, if there is one, is not true.
static const Expr **pulled_columns(Arena *arena, const Node *join, const PulledUp *pulled, const Expr *found,
                                   const OuterBindings *bindings) {
    const Expr **exprs = column_exprs(arena, &join->schema);
    const uint32_t first = join->inputs[LEFT]->schema.count;
    for (uint32_t i = first; exprs && i < join->schema.count; i++) {
        exprs[i] = outer_substitute(arena, pulled->values[i - first], bindings);
        exprs[i] = found ? expr_binary(arena, OP_CASE, found, exprs[i]) : exprs[i];
    }
    return exprs;
}

// Whether each value is a column of the core, and so NULL where a left join pads it.
static bool are_core_columns(const PulledUp *pulled, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (pulled->values[i]->kind != EXPR_COLUMN || !schema_has(&pulled->core->schema, pulled->values[i]->column))
            return false;
    return true;
}

// An ordinary join, which may still read the references of the frames around; NULL, with no failure, if there is none.
__attribute__((noinline)) static const Node *as_ordinary_join(const Frame *frame, const Node *join) {
    Planner *planner = frame->planner;
    Arena *arena = planner->arena;
    const Subquery *kind = join->subquery;
    const Node *subquery = NULL;
    PulledUp pulled;
    const Schema *read = kind->kind == SUBQUERY_SCALAR ? free_references(frame->analysis, join->inputs[RIGHT]) : NULL;
    if (read && read->count == 0) {
        const Node *row = scalar_row(planner, join->inputs[RIGHT], &join->schema.fields[join->schema.count - 1]);
        return plan_join(planner, JOIN_INNER, join->inputs[LEFT], row, NULL);
    }
    if (kind->kind != SUBQUERY_JOIN || !pull_up_for(frame, join, &pulled, &subquery) || !pulled.is_independent)
        return NULL;
    const Expr *condition = pulled_condition(arena, subquery, &pulled, kind->condition, &kind->outer);
    const Node *core = pulled.core;
    if (!join_makes_pairs(kind->join)) {
        core = expr_reads_any(arena->ctx, condition, &core->schema) ? core : first_row(planner, core);
        return plan_join(planner, kind->join, join->inputs[LEFT], core, condition);
    }
    const Expr *found = NULL;
    if (kind->join == JOIN_LEFT && !are_core_columns(&pulled, subquery->schema.count))
        core = with_marker(planner, core, &found);
    return node_computing(arena, plan_join(planner, kind->join, join->inputs[LEFT], core, condition), &join->schema,
                          pulled_columns(arena, join, &pulled, found, &kind->outer));
}

// Joins an aggregate without keys, which has a row for every outer row, with no help from the domain.
static const Expr *const *join_one_row(OuterRows *outer, const Node *join, const Node *subquery, PulledUp *pulled,
                                       const Expr *condition) {
    Planner *planner = outer->frame->planner;
    Arena *arena = planner->arena;
    const JoinKind kind = join->subquery->join;
    const Expr *const *columns = one_row_values(outer, pulled->core);
    const Expr *holds = pulled_condition(arena, subquery, pulled, condition, &outer->frame->outer);
    const Expr **exprs = pulled_columns(arena, join, pulled, kind == JOIN_LEFT ? holds : NULL, &outer->frame->outer);
    if (!columns || !exprs || failed(arena->ctx))
        return NULL;
    for (uint32_t i = join->inputs[LEFT]->schema.count; i < join->schema.count; i++)
        exprs[i] = expr_substitute(arena, exprs[i], &pulled->core->schema, columns);
    const Expr *yes = expr_constant(arena, TYPE_BOOL, (Value){.integer = 1});
    holds = holds ? expr_substitute(arena, holds, &pulled->core->schema, columns) : yes;
    if (kind == JOIN_ANTI)
        holds = expr_unary(arena, OP_NOT, expr_binary(arena, OP_NOT_DISTINCT, holds, yes));
    if (kind != JOIN_LEFT)
        outer->rows = plan_filter(planner, outer->rows, holds);
    return exprs;
}

static const Expr *const *join_flattened(OuterRows *outer, const Node *join, const Expr *condition) {
    const Node *subquery = NULL;
    PulledUp pulled;
    if (!pull_up_for(outer->frame, join, &pulled, &subquery))
        return NULL;
    if (gives_one_row(pulled.core))
        return join_one_row(outer, join, subquery, &pulled, condition);
    return attach(outer, join->subquery->join, flatten(outer->frame, subquery), condition)
               ? column_exprs(outer->frame->planner->arena, &join->schema)
               : NULL;
}

// Joins the subquery to the outer rows, and returns the values of the dependent join's columns over them.
static const Expr *const *join_subquery(OuterRows *outer, const Node *join, const OuterBindings *around) {
    Arena *arena = outer->frame->planner->arena;
    const Subquery *subquery = join->subquery;
    const Node *right = join->inputs[RIGHT];
    const Expr *operand = outer_substitute(arena, subquery->operand, around);
    const Expr **exprs = column_exprs(arena, &join->schema);
    if (!exprs || failed(arena->ctx))
        return NULL;
    const Expr *value = NULL;
    switch (subquery->kind) {
    case SUBQUERY_JOIN: return join_flattened(outer, join, outer_substitute(arena, subquery->condition, around));
    case SUBQUERY_NOT_IN: return keep_not_in(outer, right, operand) ? exprs : NULL;
    case SUBQUERY_SCALAR: value = scalar_value(outer, right); break;
    case SUBQUERY_EXISTS: value = exists_value(outer, right); break;
    case SUBQUERY_ANY: value = any_value(outer, right, operand, subquery->comparison); break;
    case SUBQUERY_ALL: value = all_value(outer, right, operand, subquery->comparison); break;
    }
    exprs[join->schema.count - 1] = value;
    return value ? exprs : NULL;
}

// Whether anything of a dependent join but its left input reads the references of the frames around it.
static bool reads_frames_around(const Frame *frame, const Node *join) {
    Context *ctx = frame->planner->arena->ctx;
    const Subquery *subquery = join->subquery;
    const Schema *read = free_references(frame->analysis, join->inputs[RIGHT]);
    bool reads = expr_columns_read(ctx, subquery->condition).outer || expr_columns_read(ctx, subquery->operand).outer;
    for (uint32_t i = 0; read && i < read->count; i++)
        reads |= !schema_has(&subquery->outer.references, read->fields[i].id);
    for (uint32_t i = 0; i < subquery->outer.references.count; i++)
        reads |= expr_columns_read(ctx, subquery->outer.arguments[i]).outer;
    return reads;
}

// The join's own references that its subquery really reads, and all of `around`.
static bool bind_references(Frame *frame, const Node *join, const OuterBindings *around) {
    Arena *arena = frame->planner->arena;
    const OuterBindings *own = frame->own;
    const Schema *read = free_references(frame->analysis, join->inputs[RIGHT]);
    const size_t most = (size_t)own->references.count + around->references.count;
    Field *fields = ARENA_NEW(arena, Field, most);
    const Expr **arguments = ARENA_NEW(arena, const Expr *, most);
    if (!read || !fields || !arguments)
        return false;
    uint32_t count = 0;
    for (; count < around->references.count; count++) {
        fields[count] = around->references.fields[count];
        arguments[count] = around->arguments[count];
    }
    for (uint32_t i = 0; i < own->references.count; i++) {
        if (!schema_has(read, own->references.fields[i].id))
            continue;
        fields[count] = own->references.fields[i];
        arguments[count++] = outer_substitute(arena, own->arguments[i], around);
    }
    frame->outer = (OuterBindings){{fields, count}, arguments};
    return !failed(arena->ctx) && frame_identify(frame);
}

// The rows from which to take the domain: those before any other subqueries added their values, so that several
// subqueries of one table share it and need no store of each other's results.
static const Node *domain_source(const Frame *frame, const Node *node) {
    Context *ctx = frame->planner->arena->ctx;
    while (node->kind == NODE_DEPENDENT_JOIN && subquery_adds_a_value(node->subquery)) {
        const Schema value = {&node->schema.fields[node->schema.count - 1], 1};
        for (uint32_t i = 0; i < frame->outer.references.count; i++)
            if (expr_reads_any(ctx, frame->outer.arguments[i], &value))
                return node;
        node = node->inputs[LEFT];
    }
    return node;
}

// Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static const Flat *join_in_frame(Frame *parent, const Node *join, const Flat *left) {
    Planner *planner = parent->planner;
    OuterBindings around = {0};
    // A second row is an error, which rows that no outer row asks for must not cause.
    const bool may_fail = join->subquery->kind == SUBQUERY_SCALAR && !gives_at_most_one_row(join->inputs[RIGHT]);
    const bool reads_around = reads_frames_around(parent, join);
    if (reads_around || (may_fail && left->tag_count))
        left = flat_with_domain(parent, left);
    if (!left || (reads_around && !flat_bindings(parent, left, &around)))
        return NULL;
    Frame *frame = ARENA_NEW(planner->arena, Frame, 1);
    if (!frame)
        return NULL;
    *frame = (Frame){planner, parent->analysis, parent, &join->subquery->outer, .flats.ctx = planner->arena->ctx};
    if (!bind_references(frame, join, &around))
        return NULL;
    const Flat *source = around.references.count ? left : flatten(parent, domain_source(frame, join->inputs[LEFT]));
    if (!source)
        return NULL;
    frame->rows = source->node;
    OuterRows outer = {frame, left->node};
    const Expr *const *exprs = join_subquery(&outer, join, &around);
    memo_free(&frame->flats);
    return exprs ? flat_project(planner, flat_unordered(planner->arena, left, outer.rows), &join->schema, exprs,
                                join->schema.count)
                 : NULL;
}

const Flat *flatten_dependent_join(Frame *frame, const Node *join) {
    const Node *ordinary = join_streamed(frame->planner, join);
    ordinary = ordinary ? ordinary : as_ordinary_join(frame, join);
    if (ordinary)
        return flatten(frame, ordinary);
    const Flat *left = flatten(frame, join->inputs[LEFT]);
    return left ? join_in_frame(frame, join, left) : NULL;
}

const Node *unnest_subqueries(Planner *planner, const Node *root) {
    Context *ctx = planner->arena->ctx;
    References analysis = {planner->arena, {.ctx = ctx}};
    Frame statement = {planner, &analysis, .flats.ctx = ctx};
    const Flat *flat = flatten(&statement, root);
    memo_free(&statement.flats);
    memo_free(&analysis.free);
    return flat ? flat->node : NULL;
}
