// A STAGE_STORE. Its first reader to open it runs its input, and each rank keeps its own rows in their order, in pages
// that can spill. So all readers see the same rows, which lie as the input's did. The last reader frees the pages as it
// goes. A store that varies is filled anew in each iteration.
#include "exec/store.h"

#include "exec/shuffle.h"
#include "shuffle/comm.h"
#include "stages/routing.h"

#include <assert.h>

typedef struct {
    Partition *rows;
    Properties properties; // with the exact size
    uint32_t unopened;     // of its readers
    uint32_t unread;       // of its readers: those that have not produced
} Stored;

static bool push_stored(Producer *producer, const Partition *rows, ReadMode mode, Sink *sink) {
    return partition_decode(rows, &producer->node->schema, mode, sink) &&
           progress_advance(producer->run->ctx, rows->rows);
}

static bool produce_kept(Producer *producer, Sink *sink) {
    return push_stored(producer, producer->state, READ_KEEP, sink);
}

static bool produce_consumed(Producer *producer, Sink *sink) {
    return push_stored(producer, producer->state, READ_CONSUME, sink);
}

void produce_from(Producer *producer, const Partition *rows, ReadMode mode) {
    producer->state = (void *)rows;
    producer->produce = mode == READ_KEEP ? produce_kept : produce_consumed;
    producer->work = rows->rows;
}

bool release_after_loop(const Run *run, void (*release)(void *kept), void *kept) {
    return buffer_append(run->ctx, run->loop->releases, &(Release){release, kept}, sizeof(Release));
}

typedef struct {
    Producer *producer;
    const RowLayout *layout;
} Held;

static bool feed_held(void *state, RowSink *router) {
    const Held *held = state;
    return produce_rows(held->producer, held->layout, router);
}

// Collective. Fills a partition of `run` with the rows of input `i`, and counts them.
static Partition *hold(Producer *producer, uint32_t i, Run *run, const Schema *columns) {
    Producer *input = producer->inputs[i];
    Partition *rows = run_partition(run, row_layout(run->arena, columns, 0), 1);
    if (!rows || !stage_shuffle(run, producer->stats, &(Feeder){feed_held, &(Held){input, rows->layout}, input->work},
                                ROUTE_NONE, rows))
        return NULL;
    uint64_t size[] = {rows->rows, rows->bytes};
    if (!comm_sum(run->ctx, size, COUNT_OF(size)))
        return NULL;
    input->properties.size = producer->input_properties[i].size = estimate_exact(size[0], size[1]);
    return rows;
}

const Partition *producer_hold_input(Producer *producer, uint32_t i) {
    Producer *input = producer->inputs[i];
    if (!input->held && (input->held = hold(producer, i, producer->run, &input->node->schema))) {
        produce_from(input, input->held, READ_CONSUME);
        input->stack_bytes = 0;
    }
    return input->held;
}

// Not inlined, since the walk that calls it is as deep as the plan.
__attribute__((noinline)) static bool fill(Producer *producer, Run *run, Stored *stored) {
    const Stage *stage = producer->stage;
    Partition *rows = hold(producer, 0, run, &stage->node->schema);
    if (!rows)
        return false;
    *stored = (Stored){rows, producer->input_properties[0], stage->readers, stage->readers};
    producer->stats->rows_produced += rows->rows;
    return !stage->is_read_in_a_loop || stage->readers > 1 ||
           release_after_loop(producer->run, release_partition, rows);
}

static bool produce_shared(Producer *producer, Sink *sink) {
    Stored *stored = producer->state;
    assert(stored->unread > 0);
    return push_stored(producer, stored->rows, --stored->unread ? READ_KEEP : READ_CONSUME, sink);
}

bool open_store(Producer *producer) {
    const Stage *stage = producer->stage;
    Run *run = stage->node->varies ? producer->run : producer->run->statement;
    StageState *state = run_stage_state(run, stage);
    Stored *stored = state->kept;
    if (!stored) {
        state->kept = stored = ARENA_NEW(run->arena, Stored, 1);
        if (!stored || !producer_open_input(producer, run, 0) || !fill(producer, run, stored))
            return false;
    }
    produce_from(producer, stored->rows, READ_KEEP);
    if (!stage->is_read_in_a_loop) {
        producer->state = stored;
        producer->produce = produce_shared;
        state->kept = --stored->unopened ? stored : NULL;
    }
    return map_properties(producer->run->arena, producer->map, &stored->properties, &producer->properties);
}

bool open_new_rows(Producer *producer) {
    const Loop *loop = producer->run->loop;
    const Schema *columns = &producer->node->schema;
    // The rows are in the recursion's layout, whose columns are these in order under other ids.
    Partition *rows = arena_copy(producer->run->arena, loop->new_rows, sizeof *rows);
    RowLayout *layout = arena_copy(producer->run->arena, loop->new_rows->layout, sizeof *layout);
    if (!rows || !layout)
        return false;
    layout->schema = *columns;
    rows->layout = layout;
    producer->properties.size.rows = producer->properties.size.most_rows = (double)loop->new_row_count;
    produce_from(producer, rows, READ_KEEP);
    return true;
}
