// Pushes each batch once for each copy. No column is copied.
#include "exec/producer.h"

typedef struct {
    uint32_t source; // its position in the input
    uint32_t slot;   // and in the node
} Filling;

typedef struct {
    Sink sink;
    Context *ctx;
    const Node *node;
    Sink *next;
    uint32_t *positions; // in the input, of the node's columns
    Filling *fillings;   // for each alternative
    Vector *columns;     // one more than the node has, for a tag that is not in use
    int32_t *tags;
} ExpandSink;

static bool expand_batch(Sink *sink, const Batch *batch) {
    const ExpandSink *expand = (ExpandSink *)sink;
    const Node *node = expand->node;
    const Schema *schema = &node->schema;
    const uint32_t tag = schema_position(schema, node->expand.tag);
    uint32_t next = 0;
    for (uint32_t copy = 0; copy < node->expand.copies; copy++) {
        for (uint32_t i = 0; i < schema->count; i++)
            expand->columns[i] = batch->columns[expand->positions[i]];
        for (; next < node->expand.count && node->expand.alternatives[next].copy == copy; next++)
            if (expand->fillings[next].slot < schema->count)
                expand->columns[expand->fillings[next].slot] = batch->columns[expand->fillings[next].source];
        expand->columns[tag] = (Vector){expand->tags, NULL};
        for (uint32_t row = 0; row < batch->rows; row++)
            expand->tags[row] = (int32_t)copy;
        if (!expand->next->push(expand->next, &(Batch){expand->columns, batch->rows}))
            return false;
    }
    return progress_advance(expand->ctx, 0);
}

static bool produce_expanded(Producer *producer, Sink *sink) {
    Arena *arena = producer->run->arena;
    const Node *node = producer->node;
    const uint32_t width = node->schema.count;
    Producer *input = producer->inputs[0];
    ExpandSink expand = {{expand_batch},
                         arena->ctx,
                         node,
                         sink,
                         ARENA_NEW(arena, uint32_t, width),
                         ARENA_NEW(arena, Filling, node->expand.count),
                         ARENA_NEW(arena, Vector, (size_t)width + 1),
                         ARENA_NEW(arena, int32_t, BATCH_ROWS)};
    if (!expand.positions || !expand.fillings || !expand.columns || !expand.tags)
        return false;
    for (uint32_t i = 0; i < width; i++)
        expand.positions[i] = schema_position(&input->node->schema, node->schema.fields[i].id);
    for (uint32_t i = 0; i < node->expand.count; i++)
        expand.fillings[i] = (Filling){schema_position(&input->node->schema, node->expand.alternatives[i].source),
                                       schema_position(&node->schema, node->expand.alternatives[i].slot)};
    return input->produce(input, &expand.sink);
}

bool open_expand(Producer *producer) {
    producer->produce = produce_expanded;
    return true;
}
