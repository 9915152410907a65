// The placeholders that stand for aggregates, window functions and subqueries in a query's expressions.
#include "front/bind/bind_state.h"

// Above the id of any real column or outer reference.
static const ColumnId FIRST_PLACEHOLDER = 1U << 31;

const Pending *pending_add(Binding *binding, Pending pending, Type type, const char *name) {
    const Field field = {FIRST_PLACEHOLDER + binding->pending_count, name, type, true, NULL};
    pending.placeholder = name ? expr_column(binding->arena, &field) : NULL;
    const Pending *kept = pending.placeholder ? arena_copy(binding->arena, &pending, sizeof pending) : NULL;
    return pending_list_add(binding->arena, &binding->pending, &binding->pending_count, kept) ? kept : NULL;
}

bool pending_list_add(Arena *arena, const Pending ***list, uint32_t *count, const Pending *pending) {
    const Pending **grown = pending ? arena_grow(arena, *list, *count, sizeof(const Pending *)) : NULL;
    if (!grown)
        return false;
    grown[(*count)++] = pending;
    *list = grown;
    return true;
}

const Pending *pending_of(const Binding *binding, const Expr *expr) {
    const bool is_placeholder = expr->kind == EXPR_COLUMN && expr->column >= FIRST_PLACEHOLDER;
    return is_placeholder ? binding->pending[expr->column - FIRST_PLACEHOLDER] : NULL;
}

typedef struct {
    const Binding *binding;
    Reads reads;
} Reader;

static bool note_read(void *state, const Expr *column) {
    Reader *reader = state;
    const Pending *pending = pending_of(reader->binding, column);
    reads_add(&reader->reads, pending ? pending->reads : (Reads){.columns = !is_outer_reference(column->column)});
    return true;
}

Reads expr_reads(const Binding *binding, const Expr *expr) {
    Reader reader = {binding, {0}};
    (void)expr_visit_columns(binding->arena->ctx, expr, note_read, &reader);
    return reader.reads;
}
