#include "plan/conjuncts.h"

bool conjuncts_add(Arena *arena, Conjuncts *list, const Expr *condition) {
    if (!condition)
        return !failed(arena->ctx);
    if (condition->kind == EXPR_CONSTANT && !condition->is_null && condition->value.integer)
        return true;
    if (condition->kind == EXPR_CALL && condition->op == OP_AND) {
        for (uint32_t i = 0; i < condition->operand_count; i++)
            if (!conjuncts_add(arena, list, condition->operands[i]))
                return false;
        return true;
    }
    const Expr **parts = arena_grow(arena, list->parts, list->count, sizeof(const Expr *));
    if (!parts)
        return false;
    parts[list->count++] = condition;
    list->parts = parts;
    return true;
}

const Expr *conjuncts_join(Arena *arena, const Conjuncts *list) {
    if (list->count < 2)
        return list->count ? list->parts[0] : NULL;
    return expr_call(arena, OP_AND, list->parts, list->count);
}

static bool is_in_schema(void *schema, const Expr *column) {
    return schema_has(schema, column->column);
}

bool expr_reads_only(Context *ctx, const Expr *expr, const Schema *schema) {
    Schema wanted = *schema;
    return expr_visit_columns(ctx, expr, is_in_schema, &wanted);
}

typedef struct {
    const Schema *columns;
    bool *read;
} ColumnMarks;

static bool mark_column(void *state, const Expr *column) {
    const ColumnMarks *marks = state;
    marks->read[schema_position(marks->columns, column->column)] = true;
    return true;
}

bool columns_read(Arena *arena, const Expr *const *exprs, uint32_t count, const Schema *columns, Schema *read) {
    ColumnMarks marks = {columns, ARENA_NEW(arena, bool, (size_t)columns->count + 1)};
    Field *fields = ARENA_NEW(arena, Field, columns->count);
    if (!marks.read || !fields)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (!expr_visit_columns(arena->ctx, exprs[i], mark_column, &marks))
            return false;
    *read = (Schema){fields, 0};
    for (uint32_t i = 0; i < columns->count; i++)
        if (marks.read[i])
            fields[read->count++] = columns->fields[i];
    return true;
}

typedef struct {
    const Schema *columns;
    const Expr *const *exprs;
} Replacements;

static const Expr *replace_column(void *state, const Expr *part) {
    const Replacements *replacements = state;
    if (part->kind != EXPR_COLUMN)
        return NULL;
    const uint32_t position = schema_position(replacements->columns, part->column);
    return position < replacements->columns->count ? replacements->exprs[position] : NULL;
}

const Expr *expr_substitute(Arena *arena, const Expr *expr, const Schema *columns, const Expr *const *exprs) {
    return expr_replace(arena, expr, replace_column, &(Replacements){columns, exprs});
}
