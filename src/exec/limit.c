// LIMIT and OFFSET. Each rank keeps as many first rows as could be wanted and stops; then the ranks learn how many
// rows come before theirs.
#include "data/decoder.h"
#include "data/encoder.h"
#include "exec/shuffle.h"
#include "shuffle/comm.h"

// Passes on the rows from number `first` up to `end`, and stops its producer there.
typedef struct {
    Sink sink;
    Sink *next;
    const Schema *schema;
    Vector *columns;
    uint64_t first, end, seen;
} Window;

static bool pass_window(Sink *sink, const Batch *batch) {
    Window *window = (Window *)sink;
    const uint64_t skipped = min_u64(batch->rows, window->first - min_u64(window->first, window->seen));
    const uint64_t end = min_u64(batch->rows, window->end - window->seen);
    window->seen += end;
    for (uint32_t i = 0; i < window->schema->count; i++)
        window->columns[i] = vector_slice(batch->columns[i], window->schema->fields[i].type, skipped);
    return (end <= skipped || window->next->push(window->next, &(Batch){window->columns, (uint32_t)(end - skipped)})) &&
           window->seen < window->end;
}

typedef struct {
    Partition *kept;
    Window window;
} Limit;

static bool produce_limited(Producer *producer, Sink *sink) {
    Context *ctx = producer->run->ctx;
    Limit *limit = producer->state;
    const RowLayout *layout = limit->kept->layout;
    limit->window.next = sink;
    Decoder decoder;
    const bool done = decoder_init(ctx, &decoder, &layout->schema, layout, NULL, &limit->window.sink) &&
                      partition_push_all(limit->kept, READ_CONSUME, &decoder.sink);
    decoder_free(&decoder);
    return done || (limit->window.seen == limit->window.end && !failed(ctx));
}

bool open_limit(Producer *producer) {
    Run *run = producer->run;
    const Node *node = producer->node;
    Producer *input = producer->inputs[0];
    Limit *limit = ARENA_NEW(run->arena, Limit, 1);
    Vector *columns = ARENA_NEW(run->arena, Vector, node->schema.count);
    Partition *kept = run_partition(run, row_layout(run->arena, &node->schema, 0), 1);
    if (!limit || !columns || !kept)
        return false;
    Encoder encoder = encoder_for(run->ctx, kept->layout, &kept->sink);
    Window window = {{pass_window}, &encoder.sink, &node->schema, columns, 0, limit_end(node), 0};
    progress_begin(run->ctx, "finding the first rows", input->work);
    if (window.end)
        (void)input->produce(input, &window.sink); // the sum below reports a failure
    encoder_free(&encoder);

    uint64_t before = kept->rows;
    if (!comm_sum_before(run->ctx, &before, 1))
        return false;
    window.first = node->limit.offset;
    window.seen = min_u64(before, window.end);
    *limit = (Limit){kept, window};
    producer->state = limit;
    producer->produce = produce_limited;
    producer->work = 0;
    return true;
}
