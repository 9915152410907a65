#include "optimize/unnest/references.h"

static const Schema NONE = {0};

bool keeps_rows_of_first_input(const Node *node) {
    if (node->kind == NODE_DEPENDENT_JOIN)
        return node->subquery->kind != SUBQUERY_JOIN || !join_makes_pairs(node->subquery->join);
    return node->kind == NODE_FILTER || (node->kind == NODE_JOIN && !join_makes_pairs(node->join.kind));
}

typedef struct {
    Arena *arena;
    Schema found;
} Collector;

static bool collect_field(Collector *collector, const Field *field) {
    if (schema_has(&collector->found, field->id))
        return true;
    Field *fields = arena_grow(collector->arena, collector->found.fields, collector->found.count, sizeof *fields);
    if (!fields)
        return false;
    fields[collector->found.count++] = *field;
    collector->found.fields = fields;
    return true;
}

static bool collect_column(void *collector, const Expr *column) {
    return !is_outer_reference(column->column) ||
           collect_field(collector, &(Field){column->column, column->name, column->type, true, NULL});
}

static bool collect_from(Collector *collector, const Expr *const *exprs, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (exprs[i] && !expr_visit_columns(collector->arena->ctx, exprs[i], collect_column, collector))
            return false;
    return true;
}

// Those of the node's own expressions. The binder gives none to other kinds of node.
static bool collect_own(Collector *collector, const Node *node) {
    switch (node->kind) {
    case NODE_FILTER: return collect_from(collector, &node->predicate, 1);
    case NODE_PROJECT: return collect_from(collector, node->exprs, node->schema.count);
    case NODE_JOIN: {
        const Nearest *nearest = node->join.nearest;
        return collect_from(collector, &node->join.condition, 1) &&
               (!nearest || collect_from(collector, nearest->order ? &nearest->order : &nearest->distance, 1));
    }
    case NODE_DEPENDENT_JOIN: {
        const Subquery *subquery = node->subquery;
        return collect_from(collector, &subquery->condition, 1) && collect_from(collector, &subquery->operand, 1) &&
               collect_from(collector, subquery->outer.arguments, subquery->outer.references.count);
    }
    default: return true;
    }
}

const Schema *free_references(References *references, const Node *node) {
    const Schema *known = memo_find(&references->free, (uintptr_t)node);
    if (known)
        return known;
    Collector collector = {references->arena, {0}};
    for (uint32_t i = 0; i < node->input_count; i++) {
        const Schema *below = free_references(references, node->inputs[i]);
        const Schema *bound = node->kind == NODE_DEPENDENT_JOIN ? &node->subquery->outer.references : &NONE;
        for (uint32_t j = 0; below && j < below->count; j++)
            if (!schema_has(bound, below->fields[j].id) && !collect_field(&collector, &below->fields[j]))
                return NULL;
        if (!below)
            return NULL;
    }
    if (!collect_own(&collector, node))
        return NULL;
    known = collector.found.count ? arena_copy(references->arena, &collector.found, sizeof(Schema)) : &NONE;
    return known && memo_add(&references->free, (uintptr_t)node, known) ? known : NULL;
}

bool depends_on(References *references, const Node *node, const OuterBindings *bindings) {
    const Schema *read = bindings->references.count ? free_references(references, node) : NULL;
    for (uint32_t i = 0; read && i < read->count; i++)
        if (schema_has(&bindings->references, read->fields[i].id))
            return true;
    return false;
}
