#include "stages/distribution.h"

bool distribution_begin_hash(Arena *arena, Distribution *distribution, const Expr *const *keys, uint32_t count) {
    Type *types = ARENA_NEW(arena, Type, count);
    for (uint32_t i = 0; types && i < count; i++)
        types[i] = keys[i]->type;
    *distribution = (Distribution){.key_count = count, .key_types = types};
    return types != NULL;
}

static bool add_column(Arena *arena, Distribution *distribution, KeyColumn column) {
    KeyColumn *columns = arena_grow(arena, distribution->columns, distribution->column_count, sizeof column);
    if (!columns)
        return false;
    columns[distribution->column_count++] = column;
    distribution->columns = columns;
    return true;
}

// The column that a key is, perhaps in another type; else NULL.
static const Expr *column_of(const Expr *key) {
    const Expr *inner = key->kind == EXPR_CONVERT && key->mode == CONVERT_OR_NULL ? key->operands[0] : key;
    return inner->kind == EXPR_COLUMN ? inner : NULL;
}

bool distribution_add(Arena *arena, Distribution *distribution, uint32_t key, const Expr *expr, const Schema *columns,
                      bool covers_nulls) {
    const Expr *column = column_of(expr);
    return !column || !schema_has(columns, column->column) ||
           add_column(arena, distribution, (KeyColumn){key, column->column, covers_nulls});
}

static bool holds_key(const Distribution *distribution, uint32_t key, ColumnId id, bool with_nulls) {
    for (const KeyColumn *held = distribution->columns; held < distribution->columns + distribution->column_count;
         held++)
        if (held->key == key && held->column == id && (held->covers_nulls || !with_nulls))
            return true;
    return false;
}

bool distribution_has_key(const Distribution *distribution, uint32_t key, const Expr *expr, bool with_nulls) {
    const Expr *column = column_of(expr);
    return column && key < distribution->key_count && type_equal(expr->type, distribution->key_types[key]) &&
           distribution->column_count && holds_key(distribution, key, column->column, with_nulls);
}

bool distribution_groups(const Distribution *distribution, const Expr *const *columns, uint32_t count) {
    for (uint32_t key = 0; key < distribution->key_count; key++) {
        bool is_covered = false;
        for (uint32_t i = 0; !is_covered && i < distribution->column_count; i++) {
            const KeyColumn *held = &distribution->columns[i];
            for (uint32_t j = 0; held->key == key && held->covers_nulls && !is_covered && j < count; j++)
                is_covered = columns[j]->column == held->column;
        }
        if (!is_covered)
            return false;
    }
    return distribution->key_count > 0;
}

bool distribution_project(Arena *arena, const Distribution *input, const Schema *output, const Expr *const *exprs,
                          Distribution *projected) {
    *projected = (Distribution){input->key_count, input->key_types, NULL, 0};
    for (uint32_t i = 0; i < output->count; i++) {
        const ColumnId id = output->fields[i].id;
        for (uint32_t j = 0; (!exprs || exprs[i]->kind == EXPR_COLUMN) && j < input->column_count; j++) {
            const KeyColumn *held = &input->columns[j];
            if (held->column == (exprs ? exprs[i]->column : id) &&
                !add_column(arena, projected, (KeyColumn){held->key, id, held->covers_nulls}))
                return false;
        }
    }
    return true;
}
