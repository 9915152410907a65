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
