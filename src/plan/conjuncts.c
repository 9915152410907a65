#include "plan/conjuncts.h"

// Expressions share their parts, so a walk without a memo needs bounds.
enum { MOST_TERMS_TRIED = 64, DEEPEST_FACTORED = 16 };

static bool is_same_term(const Expr *a, const Expr *b) {
    return expr_equal(a, b) ||
           (expr_is_equality(a) && expr_is_call(b, a->op) && expr_equal(a->operands[0], b->operands[1]) &&
            expr_equal(a->operands[1], b->operands[0]));
}

// Whether `term` is a part of every branch of `condition`.
static bool demands(const Expr *condition, const Expr *term) {
    const bool is_or = expr_is_call(condition, OP_OR);
    if (!is_or && !expr_is_call(condition, OP_AND))
        return is_same_term(condition, term);
    for (uint32_t i = 0; i < condition->operand_count; i++)
        if (demands(condition->operands[i], term) != is_or)
            return !is_or;
    return is_or;
}

// `condition`, given that `term` is true.
static const Expr *assuming(Arena *arena, const Expr *condition, const Expr *term) {
    if (is_same_term(condition, term))
        return expr_constant(arena, TYPE_BOOL, (Value){.integer = 1});
    if (!expr_is_call(condition, OP_OR) && !expr_is_call(condition, OP_AND))
        return condition;
    const Expr **operands = ARENA_NEW(arena, const Expr *, condition->operand_count);
    for (uint32_t i = 0; operands && i < condition->operand_count; i++)
        operands[i] = assuming(arena, condition->operands[i], term);
    return operands ? expr_call(arena, condition->op, operands, condition->operand_count) : NULL;
}

// An equality that every branch of a disjunction has, or NULL. One that can fail stays behind the guards of its branch.
static const Expr *common_term(const Expr *disjunction) {
    const Expr *const *first = disjunction->operands;
    const bool is_list = expr_is_call(*first, OP_AND);
    for (uint32_t i = 0; i < (is_list ? min_u64((*first)->operand_count, MOST_TERMS_TRIED) : 1); i++) {
        const Expr *term = is_list ? (*first)->operands[i] : *first;
        if (expr_is_equality(term) && !expr_can_fail(term) && demands(disjunction, term))
            return term;
    }
    return NULL;
}

bool conjuncts_add(Arena *arena, Conjuncts *list, const Expr *condition) {
    // (k AND p) OR (k AND q) is k AND (p OR q), in which k can be a key.
    while (condition && expr_is_call(condition, OP_OR) && condition->depth <= DEEPEST_FACTORED) {
        const Expr *term = common_term(condition);
        if (!term)
            break;
        condition = conjuncts_add(arena, list, term) ? assuming(arena, condition, term) : NULL;
    }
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

bool conjuncts_add_all(Arena *arena, Conjuncts *list, const Conjuncts *more) {
    for (uint32_t i = 0; i < more->count; i++)
        if (!conjuncts_add(arena, list, more->parts[i]))
            return false;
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

static bool is_absent(void *columns, const Expr *column) {
    return !schema_has(columns, column->column);
}

bool expr_reads_any(Context *ctx, const Expr *expr, const Schema *columns) {
    Schema wanted = *columns;
    return expr && !expr_visit_columns(ctx, expr, is_absent, &wanted);
}

const Expr *expr_for_extremes(Arena *arena, const Expr *value, Operator op) {
    if (!value || op == OP_NOT_EQUAL || !kind_is_float(value->type.kind))
        return value;
    return expr_binary(arena, OP_CASE, expr_binary(arena, OP_LESS_EQUAL, value, value), value);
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
