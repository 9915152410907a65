#include "exec/loop.h"

#include "data/decoder.h"
#include "exec/stage.h"
#include "shuffle/comm.h"

LoopEntry *loop_entry(Loop *loop, const Node *node) {
    LoopEntry *const *entries = (LoopEntry *const *)loop->entries.data;
    for (size_t i = 0; i < loop->entries.size / sizeof(LoopEntry *); i++)
        if (entries[i]->node == node)
            return entries[i];
    LoopEntry *entry = arena_copy(loop->outer->arena, &(LoopEntry){.node = node}, sizeof *entry);
    return entry && buffer_append(loop->outer->ctx, &loop->entries, &entry, sizeof(LoopEntry *)) ? entry : NULL;
}

void loop_free(Loop *loop) {
    LoopEntry *const *entries = (LoopEntry *const *)loop->entries.data;
    for (size_t i = 0; i < loop->entries.size / sizeof(LoopEntry *); i++) {
        lasting_join_free(entries[i]->join);
        if (entries[i]->rows)
            partition_free(entries[i]->rows);
    }
    buffer_free(&loop->entries);
}

static bool produce_stored(Producer *producer, Sink *sink, ReadMode mode) {
    const Partition *rows = producer->state;
    Decoder decoder;
    const bool done = decoder_init(producer->run->ctx, &decoder, &rows->layout->schema, rows->layout, NULL, sink) &&
                      partition_push_all(rows, mode, &decoder.sink);
    decoder_free(&decoder);
    return done && progress_advance(producer->run->ctx, rows->rows);
}

static bool produce_kept(Producer *producer, Sink *sink) {
    return produce_stored(producer, sink, READ_KEEP);
}

static bool produce_consumed(Producer *producer, Sink *sink) {
    return produce_stored(producer, sink, READ_CONSUME);
}

void produce_from(Producer *producer, const Partition *rows, ReadMode mode) {
    producer->state = (void *)rows;
    producer->produce = mode == READ_KEEP ? produce_kept : produce_consumed;
    producer->work = rows->rows;
}

Producer *open_fixed_part(Run *run, const Node *node) {
    Run *outer = run->loop->outer;
    LoopEntry *entry = loop_entry(run->loop, node);
    if (entry && !entry->rows) {
        Producer *once = producer_open(outer, node);
        entry->rows = stage_partition(outer, row_layout(outer->arena, &node->schema, 0), 1);
        if (!once || !entry->rows || !produce_rows(once, entry->rows->layout, &entry->rows->sink))
            return NULL;
    }
    Producer *producer = entry ? arena_copy(run->arena, &(Producer){.run = run, .node = node}, sizeof *producer) : NULL;
    if (!producer)
        return NULL;
    uint64_t size[2] = {entry->rows->rows, entry->rows->bytes};
    if (!comm_sum(run->ctx, size, 2))
        return NULL;
    producer->flow = (Flow){.rows = (double)size[0],
                            .most_rows = (double)size[0],
                            .row_bytes = (double)size[1] / (double)max_u64(1, size[0])};
    produce_from(producer, entry->rows, READ_KEEP);
    return producer;
}

bool open_new_rows(Producer *producer) {
    const Loop *loop = producer->run->loop;
    producer->flow.rows = producer->flow.most_rows = (double)loop->new_row_count;
    produce_from(producer, loop->new_rows, READ_KEEP);
    return true;
}
