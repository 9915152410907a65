// Builds a NODE_EXPAND, over a projection that computes its values and the NULLs of its slots.
#include "plan/build.h"

// Those of the input, and the tag.
static void begin_columns(Planner *planner, const Schema *input, Field *fields, const Expr **exprs) {
    for (uint32_t i = 0; i < input->count; i++) {
        fields[i] = input->fields[i];
        exprs[i] = expr_column(planner->arena, &fields[i]);
    }
    fields[input->count] = (Field){planner->next_id++, "alternative", scalar_type(TYPE_INT32), false, NULL};
    exprs[input->count] = expr_constant(planner->arena, TYPE_INT32, (Value){0});
}

const Node *node_expanded(Planner *planner, const Node *input, const Expr *const *values, const uint32_t *slots,
                          uint32_t count) {
    Arena *arena = planner->arena;
    const uint32_t tag = input ? input->schema.count : 0;
    const size_t most = (size_t)tag + 1 + 2 * (size_t)count;
    Field *fields = ARENA_NEW(arena, Field, most);
    const Expr **exprs = ARENA_NEW(arena, const Expr *, most);
    Alternative *alternatives = ARENA_NEW(arena, Alternative, count);
    if (!input || failed(arena->ctx))
        return NULL;
    begin_columns(planner, &input->schema, fields, exprs);
    uint32_t width = tag + 1;
    for (uint32_t i = 0; i < count; i++) {
        if (tag + 1 + slots[i] < width)
            continue;
        fields[width] = (Field){planner->next_id++, "its value", values[i]->type, true, NULL};
        exprs[width++] = expr_null(arena, values[i]->type);
    }
    for (uint32_t i = 0; i < count; i++) {
        fields[width + i] = (Field){planner->next_id++, "value", values[i]->type, true, NULL};
        exprs[width + i] = values[i];
        alternatives[i] = (Alternative){i, fields[width + i].id, fields[tag + 1 + slots[i]].id};
    }
    const Node *computed = node_computing(arena, input, &(Schema){fields, width + count}, exprs);
    Node *node = node_create(arena, NODE_EXPAND, &(Schema){fields, width}, &computed, 1);
    if (node) {
        node->expand.tag = fields[tag].id;
        node->expand.copies = node->expand.count = count;
        node->expand.alternatives = alternatives;
    }
    return node;
}

const Node *node_masked(Planner *planner, const Node *input, const Schema *masked, const bool *shown, uint32_t copies) {
    Arena *arena = planner->arena;
    const uint32_t tag = input ? input->schema.count : 0;
    const uint32_t width = tag + 1 + masked->count;
    size_t count = 0;
    for (size_t i = 0; i < (size_t)copies * masked->count; i++)
        count += shown[i];
    Field *fields = ARENA_NEW(arena, Field, width);
    const Expr **exprs = ARENA_NEW(arena, const Expr *, width);
    Alternative *alternatives = ARENA_NEW(arena, Alternative, count);
    if (!input || failed(arena->ctx))
        return NULL;
    begin_columns(planner, &input->schema, fields, exprs);
    Field *slots = fields + tag + 1;
    for (uint32_t i = 0; i < masked->count; i++) {
        slots[i] = masked->fields[i];
        slots[i].id = planner->next_id++;
        slots[i].nullable = true;
        exprs[tag + 1 + i] = expr_null(arena, slots[i].type);
    }
    const Node *computed = node_computing(arena, input, &(Schema){fields, width}, exprs);
    Node *node = node_create(arena, NODE_EXPAND, &(Schema){fields, width}, &computed, 1);
    if (!node)
        return NULL;
    for (uint32_t copy = 0; copy < copies; copy++)
        for (uint32_t i = 0; i < masked->count; i++)
            if (*shown++)
                alternatives[node->expand.count++] = (Alternative){copy, masked->fields[i].id, slots[i].id};
    node->expand.tag = fields[tag].id;
    node->expand.copies = copies;
    node->expand.alternatives = alternatives;
    return node;
}
