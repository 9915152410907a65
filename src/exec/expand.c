// Pushes each batch once for each alternative. No column is copied.
#include "exec/producer.h"

typedef struct {
    Sink sink;
    const Node *node;
    Sink *next;
    uint32_t *positions; // in the input: of the node's columns, and then of each alternative's source
    Vector *columns;     // one more than the node has, for a tag or slot that is not in use
    int32_t *tags;
} ExpandSink;

static bool expand_batch(Sink *sink, const Batch *batch) {
    const ExpandSink *expand = (ExpandSink *)sink;
    const Node *node = expand->node;
    const Schema *schema = &node->schema;
    for (uint32_t i = 0; i < schema->count; i++)
        expand->columns[i] = batch->columns[expand->positions[i]];
    expand->columns[schema_position(schema, node->expand.tag)] = (Vector){expand->tags, NULL};
    for (uint32_t i = 0; i < node->expand.count; i++) {
        const uint32_t slot = schema_position(schema, node->expand.alternatives[i].slot);
        const Vector blank = expand->columns[slot];
        if (slot < schema->count)
            expand->columns[slot] = batch->columns[expand->positions[schema->count + i]];
        for (uint32_t row = 0; row < batch->rows; row++)
            expand->tags[row] = (int32_t)i;
        if (!expand->next->push(expand->next, &(Batch){expand->columns, batch->rows}))
            return false;
        expand->columns[slot] = blank;
    }
    return true;
}

static bool produce_expanded(Producer *producer, Sink *sink) {
    Arena *arena = producer->run->arena;
    const Node *node = producer->node;
    const uint32_t width = node->schema.count;
    Producer *input = producer->inputs[0];
    ExpandSink expand = {{expand_batch},
                         node,
                         sink,
                         ARENA_NEW(arena, uint32_t, (size_t)width + node->expand.count),
                         ARENA_NEW(arena, Vector, (size_t)width + 1),
                         ARENA_NEW(arena, int32_t, BATCH_ROWS)};
    if (!expand.positions || !expand.columns || !expand.tags)
        return false;
    for (uint32_t i = 0; i < width + node->expand.count; i++)
        expand.positions[i] = schema_position(
            &input->node->schema, i < width ? node->schema.fields[i].id : node->expand.alternatives[i - width].source);
    return input->produce(input, &expand.sink);
}

bool open_expand(Producer *producer) {
    producer->produce = produce_expanded;
    return true;
}
