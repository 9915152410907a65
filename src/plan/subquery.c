#include "plan/subquery.h"

#include "plan/build.h"

const Expr *outer_reference(Planner *planner, OuterBindings *bindings, const Expr *argument) {
    Arena *arena = planner->arena;
    const uint32_t count = bindings->references.count;
    if (!argument || argument->kind == EXPR_CONSTANT)
        return argument;
    for (uint32_t i = 0; i < count; i++)
        if (expr_equal(bindings->arguments[i], argument))
            return expr_column(arena, &bindings->references.fields[i]);
    if (count == LIMIT_COLUMNS) {
        record_failure(arena->ctx, STATUS_USAGE, "a subquery is past the limit of %d outer columns", LIMIT_COLUMNS);
        return NULL;
    }
    const char *name = argument->kind == EXPR_COLUMN ? argument->name : expr_text(arena, argument);
    Field *fields = arena_grow(arena, bindings->references.fields, count, sizeof *fields);
    bindings->arguments = arena_grow(arena, bindings->arguments, count, sizeof(const Expr *));
    if (!name || !fields || !bindings->arguments)
        return NULL;
    fields[count] = (Field){FIRST_OUTER_REFERENCE + planner->outer_references++, name, argument->type, true, NULL};
    bindings->arguments[count] = argument;
    bindings->references = (Schema){fields, count + 1};
    return expr_column(arena, &fields[count]);
}

static bool note_kind(void *state, const Expr *column) {
    ColumnsRead *read = state;
    *(is_outer_reference(column->column) ? &read->outer : &read->inner) = true;
    return true;
}

ColumnsRead expr_columns_read(Context *ctx, const Expr *expr) {
    ColumnsRead read = {0};
    (void)(expr && expr_visit_columns(ctx, expr, note_kind, &read));
    return read;
}

const Expr *outer_substitute(Arena *arena, const Expr *expr, const OuterBindings *bindings) {
    return expr_substitute(arena, expr, &bindings->references, bindings->arguments);
}

bool gives_one_row(const Node *node) {
    while (node->kind == NODE_PROJECT)
        node = node->inputs[0];
    return (node->kind == NODE_AGGREGATE && node->aggregate.key_count == 0) ||
           (node->kind == NODE_RANGE && node->range.rows == 1);
}

static Field value_field(Planner *planner, const Node *left, const Node *right, const Subquery *subquery) {
    Field field = {planner->next_id++, "subquery", scalar_type(TYPE_BOOL), false, NULL};
    if (subquery->kind == SUBQUERY_SCALAR) {
        field.type = right->schema.fields->type;
        field.nullable = right->schema.fields->nullable || !gives_one_row(right);
    } else if (subquery->operand) {
        field.nullable = right->schema.fields->nullable || expr_nullable(subquery->operand, &left->schema);
    }
    return field;
}

const Node *plan_dependent_join(Planner *planner, const Node *left, const Node *right, const Subquery *subquery) {
    Arena *arena = planner->arena;
    const bool is_join = subquery->kind == SUBQUERY_JOIN;
    const Node *plain = plan_join(planner, is_join ? subquery->join : JOIN_SEMI, left, right, subquery->condition);
    Subquery *kept = plain ? arena_copy(arena, subquery, sizeof *subquery) : NULL;
    if (!kept)
        return NULL;
    kept->condition = plain->join.condition;
    Schema columns = plain->schema;
    if (subquery_adds_a_value(subquery)) {
        Field *fields = ARENA_NEW(arena, Field, (size_t)columns.count + 1);
        if (!fields)
            return NULL;
        memcpy(fields, columns.fields, columns.count * sizeof *fields);
        fields[columns.count] = value_field(planner, left, right, subquery);
        columns = (Schema){fields, columns.count + 1};
    }
    Node *node = node_create(arena, NODE_DEPENDENT_JOIN, &columns, plain->inputs, 2);
    if (node)
        node->subquery = kept;
    return node;
}
