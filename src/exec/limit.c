// LIMIT and OFFSET. Each rank keeps as many first rows as could be wanted and stops; then the ranks learn how many
// rows come before theirs.
#include "data/encoder.h"
#include "exec/shuffle.h"
#include "shuffle/comm.h"

#include <inttypes.h>

// Passes on the rows from number `first` up to `end`, and stops its producer there.
typedef struct {
    Sink sink;
    Sink *next;
    const Schema *schema;
    Vector *columns; // room for the part of a batch that is passed on
    uint64_t first, end;
    uint64_t seen; // the number of the next row
} Cutter;

static bool pass_wanted(Sink *sink, const Batch *batch) {
    Cutter *cutter = (Cutter *)sink;
    const uint64_t skipped = min_u64(batch->rows, cutter->first - min_u64(cutter->first, cutter->seen));
    const uint64_t end = min_u64(batch->rows, cutter->end - cutter->seen);
    cutter->seen += end;
    if (end <= skipped)
        return cutter->seen < cutter->end;
    const Batch kept = batch_slice(cutter->schema, batch, (uint32_t)skipped, (uint32_t)end, cutter->columns);
    return cutter->next->push(cutter->next, &kept) && cutter->seen < cutter->end;
}

typedef struct {
    Partition *kept;
    Cutter cutter;
} Limit;

static bool produce_limited(Producer *producer, Sink *sink) {
    Context *ctx = producer->run->ctx;
    Limit *limit = producer->state;
    limit->cutter.next = sink;
    const bool done = partition_decode(limit->kept, &limit->kept->layout->schema, READ_CONSUME, &limit->cutter.sink);
    return done || (limit->cutter.seen == limit->cutter.end && !failed(ctx));
}

// Takes the one row that a subquery gives for OFFSET and LIMIT.
typedef struct {
    Sink sink;
    Context *ctx;
    uint64_t counts[2]; // each is one more than its value, or 0 for NULL and on the ranks that lack the row
} CountSink;

static bool take_counts(Sink *sink, const Batch *batch) {
    CountSink *taker = (CountSink *)sink;
    for (size_t i = 0; batch->rows && i < COUNT_OF(taker->counts); i++) {
        const Vector *column = &batch->columns[i];
        const int64_t count = *(const int64_t *)column->values;
        if (column->nulls && column->nulls[0])
            continue;
        if (count < 0)
            return fail(taker->ctx, STATUS_FAILED, "%s cannot be negative, and its subquery gives %" PRId64,
                        i ? "LIMIT" : "OFFSET", count);
        taker->counts[i] = (uint64_t)count + 1;
    }
    return true;
}

// Collective. The places of the first row that is wanted, and of the first after it that is not.
static bool find_places(const Producer *producer, uint64_t *first, uint64_t *end) {
    const Node *node = producer->node;
    *first = node->limit.offset;
    *end = limit_end(node);
    if (node->input_count == 1)
        return true;
    CountSink taker = {{take_counts}, producer->run->ctx, {0}};
    if (!producer->inputs[1]->produce(producer->inputs[1], &taker.sink) ||
        !comm_max(taker.ctx, taker.counts, COUNT_OF(taker.counts)))
        return false;
    *first = taker.counts[0] ? taker.counts[0] - 1 : 0;
    *end = taker.counts[1] ? *first + taker.counts[1] - 1 : NO_LIMIT;
    return true;
}

bool open_limit(Producer *producer) {
    Run *run = producer->run;
    const Node *node = producer->node;
    Producer *input = producer->inputs[0];
    Limit *limit = ARENA_NEW(run->arena, Limit, 1);
    Vector *columns = ARENA_NEW(run->arena, Vector, node->schema.count);
    Partition *kept = run_partition(run, row_layout(run->arena, &node->schema, 0), 1);
    uint64_t first = 0;
    uint64_t end = 0;
    if (!limit || !columns || !kept || !find_places(producer, &first, &end))
        return false;
    Encoder encoder = encoder_for(run->ctx, kept->layout, &kept->sink);
    Cutter cutter = {{pass_wanted}, &encoder.sink, &node->schema, columns, 0, end, 0};
    progress_begin(run->ctx, "finding the first rows", input->work);
    if (cutter.end)
        (void)input->produce(input, &cutter.sink); // the sum below reports a failure
    encoder_free(&encoder);

    uint64_t before = kept->rows;
    if (!comm_sum_before(run->ctx, &before, 1))
        return false;
    cutter.first = first;
    cutter.seen = min_u64(before, cutter.end);
    *limit = (Limit){kept, cutter};
    producer->state = limit;
    producer->produce = produce_limited;
    producer->work = 0;
    return true;
}
