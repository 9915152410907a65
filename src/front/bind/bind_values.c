// A long VALUES of constants. As a union of one SELECT for each row, its plan would take kilobytes for each. Here a
// block of rows is a range of their places, from which a CASE picks each column's values. Each range is made from one
// row, so all lie on one rank and keep their order.
#include "front/bind/bind_state.h"

enum { BLOCK_ROWS = 64 }; // a CASE tries each of its branches, so its work for a row grows with this

bool syntax_is_constant(const Syntax *syntax) {
    bool constant = syntax->kind != SYNTAX_NAME && !syntax->query && !syntax_is_aggregate(syntax) &&
                    !syntax_is_window_function(syntax) && !syntax_is_series(syntax) && !syntax_is_grouping(syntax);
    for (uint32_t i = 0; constant && i < syntax->operand_count; i++)
        constant = syntax_is_constant(syntax->operands[i]);
    return constant;
}

bool values_are_long_and_constant(const Query *query) {
    if (!query->is_values || query->input_count <= BLOCK_ROWS)
        return false;
    for (uint32_t row = 0; row < query->input_count; row++)
        for (uint32_t i = 0; i < query->inputs[row]->select.item_count; i++)
            if (!syntax_is_constant(query->inputs[row]->select.items[i].expression))
                return false;
    return true;
}

// Fills in the value of each row, all of one type, and returns the column.
static ScopeColumn bind_column(const Place *place, const Query *query, uint32_t column, const Expr **values) {
    Arena *arena = place->binding->arena;
    const char *name = query->inputs[0]->select.items[column].alias.text;
    Type united = scalar_type(TYPE_NULL);
    for (uint32_t row = 0; row < query->input_count && !failed(arena->ctx); row++) {
        const Syntax *syntax = query->inputs[row]->select.items[column].expression;
        values[row] = bind_constant(place, syntax, "VALUES");
        if (!values[row] || values[row]->type.kind == TYPE_NULL)
            continue;
        const Type own = values[row]->type;
        const Type before = united;
        if (before.kind == TYPE_NULL)
            united = own;
        else if (!type_unite(before, own, &united))
            (void)fail_in(place, syntax->offset,
                          "cannot compare column %u of this row (%s) with \"%s\" (%s) before it: %s", column + 1,
                          type_name(own).text, name, type_name(before).text, types_remedy(arena, before, own));
    }
    const Expr *null = expr_null(arena, united.kind == TYPE_NULL ? scalar_type(TYPE_INT32) : united);
    for (uint32_t row = 0; row < query->input_count && !failed(arena->ctx) && values[row]; row++)
        values[row] =
            values[row]->type.kind == TYPE_NULL ? null : expr_convert(arena, values[row], united, CONVERT_EXACT);
    return (ScopeColumn){.name = name, .expr = expr_null(arena, united)};
}

static const Expr *whole(Arena *arena, size_t value) {
    return expr_constant(arena, TYPE_INT64, (Value){.integer = (int128)value});
}

// `values` points at the block's first row in the first column, and the columns are `stride` apart.
static const Node *plan_block(Planner *planner, const Scope *columns, const Expr *const *values, size_t stride,
                              size_t rows) {
    Arena *arena = planner->arena;
    const SeriesCall range = {SERIES_RANGE, {whole(arena, 0), whole(arena, rows), whole(arena, 1)}};
    const Node *one = failed(arena->ctx) ? NULL : plan_range(planner, 0, 1, 1);
    const Node *places = one ? plan_generate(planner, one, &range, 1, false) : NULL;
    const Expr *place = places ? expr_column(arena, &places->schema.fields[one->schema.count]) : NULL;
    const Expr **exprs = ARENA_NEW(arena, const Expr *, columns->count);
    const Expr **choice = ARENA_NEW(arena, const Expr *, 2 * rows);
    for (size_t row = 0; !failed(arena->ctx) && row + 1 < rows; row++)
        choice[2 * row] = expr_binary(arena, OP_EQUAL, place, whole(arena, row));
    for (uint32_t i = 0; !failed(arena->ctx) && i < columns->count; i++, values += stride) {
        for (size_t row = 0; row + 1 < rows; row++)
            choice[2 * row + 1] = values[row];
        choice[2 * rows - 2] = values[rows - 1];
        exprs[i] = rows == 1 ? values[0] : expr_call(arena, OP_CASE, choice, (uint32_t)(2 * rows - 1));
    }
    return failed(arena->ctx) ? NULL : plan_project(planner, places, exprs, columns->index.names, columns->count);
}

bool bind_values_of_constants(const Place *place, const Query *query, Relation *result) {
    Planner *planner = place->binding->planner;
    Arena *arena = planner->arena;
    const size_t rows = query->input_count;
    const uint32_t count = query->inputs[0]->select.item_count;
    const uint32_t block_count = (query->input_count + BLOCK_ROWS - 1) / BLOCK_ROWS;
    const Expr **values = ARENA_NEW(arena, const Expr *, rows *count);
    const Node **blocks = ARENA_NEW(arena, const Node *, block_count);
    Scope columns = {0};
    for (uint32_t i = 0; !failed(arena->ctx) && i < count; i++) {
        const ScopeColumn column = bind_column(place, query, i, values + i * rows);
        (void)scope_add(arena, &columns, &column);
    }
    for (size_t i = 0; !failed(arena->ctx) && i < block_count; i++)
        blocks[i] =
            plan_block(planner, &columns, values + i * BLOCK_ROWS, rows, min_u64(BLOCK_ROWS, rows - i * BLOCK_ROWS));
    return !failed(arena->ctx) &&
           set_result(arena, plan_set(planner, SET_UNION_ALL, blocks, block_count), columns.columns, result);
}
