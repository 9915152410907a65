#include "optimize/unnest/flat.h"

#include <assert.h>

// A key makes -0.0 into 0.0, and a subquery could tell them apart.
static bool has_signed_zero(Type type) {
    return kind_is_float(type.kind) && !type.length;
}

static const Expr *real_constant(Arena *arena, Type type, double real) {
    return expr_constant(arena, type.kind, (Value){.real = real});
}

static const Expr *is_negative_zero(Arena *arena, const Expr *value) {
    const Expr *zero = real_constant(arena, value->type, 0);
    const Expr *angle = expr_binary(arena, OP_ATAN2, value, real_constant(arena, value->type, -1));
    const Expr *const branches[] = {expr_binary(arena, OP_EQUAL, value, zero), expr_binary(arena, OP_LESS, angle, zero),
                                    expr_constant(arena, TYPE_BOOL, (Value){0})};
    return expr_call(arena, OP_CASE, branches, COUNT_OF(branches));
}

bool frame_identify(Frame *frame) {
    Arena *arena = frame->planner->arena;
    const Schema *references = &frame->outer.references;
    frame->identity = ARENA_NEW(arena, const Expr *, 2 * (size_t)references->count);
    frame->identity_count = references->count;
    for (uint32_t i = 0; frame->identity && i < references->count; i++) {
        frame->identity[i] = expr_column(arena, &references->fields[i]);
        if (frame->identity[i] && has_signed_zero(references->fields[i].type))
            frame->identity[frame->identity_count++] = is_negative_zero(arena, frame->identity[i]);
    }
    return !failed(arena->ctx);
}

static const Node *make_domain(const Frame *frame) {
    Arena *arena = frame->planner->arena;
    const Schema *references = &frame->outer.references;
    const Expr **exprs = ARENA_NEW(arena, const Expr *, frame->identity_count);
    const char **names = ARENA_NEW(arena, const char *, frame->identity_count);
    for (uint32_t i = 0; exprs && names && i < frame->identity_count; i++) {
        exprs[i] = outer_substitute(arena, frame->identity[i], &frame->outer);
        names[i] = i < references->count ? arena_printf(arena, "outer %s", references->fields[i].name) : "its sign";
    }
    return names ? plan_distinct(frame->planner,
                                 plan_project(frame->planner, frame->rows, exprs, names, frame->identity_count))
                 : NULL;
}

const Flat *flat_of_domain(Frame *frame) {
    Arena *arena = frame->planner->arena;
    assert(frame->identity_count > 0);
    if (!frame->domain)
        frame->domain = make_domain(frame);
    Tag *tags = frame->domain ? ARENA_NEW(arena, Tag, frame->identity_count) : NULL;
    if (!tags)
        return NULL;
    for (uint32_t i = 0; i < frame->identity_count; i++)
        tags[i] = (Tag){frame->identity[i], expr_column(arena, &frame->domain->schema.fields[i]), true};
    const Flat whole = {frame->domain, tags, frame->identity_count, frame, NULL, 0};
    return failed(arena->ctx) ? NULL : flat_project(frame->planner, &whole, &(Schema){0}, NULL, 0);
}

bool flat_bindings(const Frame *frame, const Flat *flat, OuterBindings *bindings) {
    Arena *arena = frame->planner->arena;
    const Schema *references = &frame->outer.references;
    assert(flat->domain == frame);
    *bindings = (OuterBindings){*references, ARENA_NEW(arena, const Expr *, references->count)};
    for (uint32_t i = 0, sign = references->count; bindings->arguments && i < references->count; i++) {
        const Expr *value = flat->tags[i].column;
        if (has_signed_zero(value->type)) {
            const Expr *const branches[] = {flat->tags[sign++].column, real_constant(arena, value->type, -0.0), value};
            value = expr_call(arena, OP_CASE, branches, COUNT_OF(branches));
        }
        bindings->arguments[i] = value;
    }
    return !failed(arena->ctx);
}

const Expr *flat_express(const Frame *frame, const Flat *flat, const Expr *expr) {
    OuterBindings bindings;
    return flat_bindings(frame, flat, &bindings) ? outer_substitute(frame->planner->arena, expr, &bindings) : NULL;
}

bool flat_match(Arena *arena, const Flat *flat, const OuterBindings *outer, const Node *rows, Conjuncts *terms) {
    for (const Tag *tag = flat->tags; tag < flat->tags + flat->tag_count; tag++) {
        const Expr *value = outer_substitute(arena, tag->outer, outer);
        if (!value)
            return false;
        const bool nulls_meet =
            tag->nulls_match && expr_nullable(value, &rows->schema) && expr_nullable(tag->column, &flat->node->schema);
        // Arrays that may hold NULLs are no key of a join, but their hashes are.
        if (nulls_meet && value->type.length)
            conjuncts_add(arena, terms,
                          expr_binary(arena, OP_EQUAL, expr_unary(arena, OP_HASH, value),
                                      expr_unary(arena, OP_HASH, tag->column)));
        conjuncts_add(arena, terms, expr_binary(arena, nulls_meet ? OP_NOT_DISTINCT : OP_EQUAL, value, tag->column));
    }
    return !failed(arena->ctx);
}

bool flat_match_domain(const Frame *frame, const Flat *flat, const Flat *driver, Conjuncts *terms) {
    OuterBindings bindings;
    return flat_bindings(frame, driver, &bindings) &&
           flat_match(frame->planner->arena, flat, &bindings, driver->node, terms);
}

Flat *flat_with_node(Arena *arena, const Flat *flat, const Node *node) {
    Flat *copy = flat && node ? arena_copy(arena, flat, sizeof *flat) : NULL;
    if (copy)
        copy->node = node;
    return copy;
}

const Flat *flat_unordered(Arena *arena, const Flat *flat, const Node *node) {
    return flat ? flat_with_node(arena, &(Flat){NULL, flat->tags, flat->tag_count, flat->domain, NULL, 0}, node) : NULL;
}

const Flat *flat_with_domain(Frame *frame, const Flat *flat) {
    if (!flat || flat->domain == frame)
        return flat;
    Arena *arena = frame->planner->arena;
    const Flat *domain = flat_of_domain(frame);
    Conjuncts terms = {0};
    if (!domain || !flat_match_domain(frame, flat, domain, &terms))
        return NULL;
    Flat *joined = flat_with_node(
        arena, domain, plan_join(frame->planner, JOIN_INNER, flat->node, domain->node, conjuncts_join(arena, &terms)));
    if (joined) {
        joined->order = flat->order;
        joined->order_count = flat->order_count;
    }
    return joined;
}

// Makes an expression over `input` a new column of a projection, and returns that.
static const Expr *carry(Planner *planner, const Node *input, const Expr *column, Field *field, const Expr **expr) {
    *field = (Field){planner->next_id++, column->kind == EXPR_COLUMN ? column->name : "key", column->type,
                     expr_nullable(column, &input->schema), NULL};
    *expr = column;
    return expr_column(planner->arena, field);
}

Flat *flat_project(Planner *planner, const Flat *flat, const Schema *columns, const Expr *const *exprs, uint32_t at) {
    Arena *arena = planner->arena;
    if (!flat)
        return NULL;
    const uint32_t width = columns->count + flat->tag_count;
    Field *fields = ARENA_NEW(arena, Field, (size_t)width + flat->order_count);
    const Expr **all = ARENA_NEW(arena, const Expr *, (size_t)width + flat->order_count);
    Tag *tags = ARENA_NEW(arena, Tag, flat->tag_count);
    OrderColumn *order = ARENA_NEW(arena, OrderColumn, flat->order_count);
    if (!fields || !all || !tags || !order || failed(arena->ctx))
        return NULL;
    for (uint32_t i = 0; i < columns->count; i++) {
        const uint32_t place = i < at ? i : i + flat->tag_count;
        fields[place] = columns->fields[i];
        all[place] = exprs ? exprs[i] : expr_column(arena, &columns->fields[i]);
    }
    for (uint32_t i = 0; i < flat->tag_count; i++) {
        tags[i] = flat->tags[i];
        tags[i].column = carry(planner, flat->node, tags[i].column, &fields[at + i], &all[at + i]);
    }
    for (uint32_t i = 0; i < flat->order_count; i++) {
        order[i] = flat->order[i];
        order[i].column = carry(planner, flat->node, order[i].column, &fields[width + i], &all[width + i]);
    }
    const Flat projected = {NULL, tags, flat->tag_count, flat->domain, order, flat->order_count};
    return flat_with_node(arena, &projected,
                          node_computing(arena, flat->node, &(Schema){fields, width + flat->order_count}, all));
}

const Flat *flat_arranged(Planner *planner, const Flat *flat, const Schema *columns, uint32_t at) {
    return flat ? flat_project(planner, flat_unordered(planner->arena, flat, flat->node), columns, NULL, at) : NULL;
}

const Flat *flat_group(Planner *planner, const Flat *flat, const Expr *const *keys, uint32_t key_count,
                       const AggregateCall *calls, uint32_t call_count) {
    Arena *arena = planner->arena;
    const uint32_t count = flat ? flat->tag_count + key_count : 0;
    const Expr **all = ARENA_NEW(arena, const Expr *, count);
    Tag *tags = ARENA_NEW(arena, Tag, count);
    if (!flat || failed(arena->ctx))
        return NULL;
    for (uint32_t i = 0; i < count; i++)
        all[i] = i < flat->tag_count ? flat->tags[i].column : keys[i - flat->tag_count];
    const Node *node = plan_aggregate(planner, flat->node, all, count, calls, call_count);
    for (uint32_t i = 0; node && i < flat->tag_count; i++)
        tags[i] = (Tag){flat->tags[i].outer, expr_column(arena, &node->schema.fields[i]), flat->tags[i].nulls_match};
    return failed(arena->ctx)
               ? NULL
               : flat_with_node(arena, &(Flat){NULL, tags, flat->tag_count, flat->domain, NULL, 0}, node);
}
