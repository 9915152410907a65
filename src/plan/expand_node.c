// Builds a NODE_EXPAND, over a projection that computes its values and the NULLs of its slots.
#include "plan/build.h"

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
    for (uint32_t i = 0; i < tag; i++) {
        fields[i] = input->schema.fields[i];
        exprs[i] = expr_column(arena, &fields[i]);
    }
    fields[tag] = (Field){planner->next_id++, "alternative", scalar_type(TYPE_INT32), false, NULL};
    exprs[tag] = expr_constant(arena, TYPE_INT32, (Value){0});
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
        alternatives[i] = (Alternative){fields[width + i].id, fields[tag + 1 + slots[i]].id};
    }
    const Node *computed = node_computing(arena, input, &(Schema){fields, width + count}, exprs);
    Node *node = node_create(arena, NODE_EXPAND, &(Schema){fields, width}, &computed, 1);
    if (node) {
        node->expand.tag = fields[tag].id;
        node->expand.count = count;
        node->expand.alternatives = alternatives;
    }
    return node;
}
