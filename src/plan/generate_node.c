// Builds a NODE_GENERATE, over a projection that computes the arguments of its series.
#include "plan/generate_node.h"

#include "plan/build.h"

const Node *plan_generate(Planner *planner, const Node *input, const SeriesCall *calls, uint32_t count,
                          bool keeps_empty) {
    Arena *arena = planner->arena;
    const uint32_t passed = input ? input->schema.count : 0;
    const size_t most = passed + (size_t)count * SERIES_ARGUMENTS;
    Field *below = ARENA_NEW(arena, Field, most);
    const Expr **exprs = ARENA_NEW(arena, const Expr *, most);
    Field *fields = ARENA_NEW(arena, Field, (size_t)passed + count + 1);
    Series *series = ARENA_NEW(arena, Series, count);
    if (!input || failed(arena->ctx))
        return NULL;
    uint32_t width = 0;
    for (; width < passed; width++) {
        fields[width] = below[width] = input->schema.fields[width];
        exprs[width] = expr_column(arena, &below[width]);
    }
    for (uint32_t i = 0; i < count; i++) {
        const SeriesCall *call = &calls[i];
        const bool is_nullable = keeps_empty || count > 1 || type_is_list(call->arguments[0]->type) ||
                                 (call->kind == SERIES_ITEMS && expr_nullable(call->arguments[0], &input->schema));
        fields[passed + i] =
            (Field){planner->next_id++, "value", type_unnested(call->arguments[0]->type), is_nullable, NULL};
        series[i] = (Series){.kind = call->kind, .value = fields[passed + i].id};
        for (uint32_t j = 0; j < series_argument_count(call->kind); j++, width++) {
            const Expr *argument = exprs[width] = call->arguments[j];
            below[width] = (Field){planner->next_id++, expr_text(arena, argument), argument->type,
                                   expr_nullable(argument, &input->schema), NULL};
            series[i].arguments[j] = below[width].id;
        }
    }
    fields[passed + count] = (Field){planner->next_id++, "ordinality", scalar_type(TYPE_INT64), keeps_empty, NULL};
    const Node *computed = node_computing(arena, input, &(Schema){below, width}, exprs);
    Node *node = node_create(arena, NODE_GENERATE, &(Schema){fields, passed + count + 1}, &computed, 1);
    if (node) {
        node->generate.series = series;
        node->generate.count = count;
        node->generate.place = fields[passed + count].id;
        node->generate.keeps_empty = keeps_empty;
    }
    return node;
}

uint32_t generate_passed_count(const Node *generate) {
    uint32_t count = generate->schema.count;
    while (count && !schema_has(&generate->inputs[0]->schema, generate->schema.fields[count - 1].id))
        count--;
    return count;
}

const Field *generate_argument(const Node *generate, const Series *series, uint32_t index) {
    const Schema *input = &generate->inputs[0]->schema;
    return &input->fields[schema_position(input, series->arguments[index])];
}
