// The ranks list to each other the rows that they lack, and each sends what it has of those in one shuffle. Rows from
// one rank arrive in order, but mixed with those of others, so they wait in a bucket for each sender.
#include "data/encoder.h"
#include "exec/shuffle.h"
#include "exec/window/across.h"
#include "shuffle/comm.h"

typedef struct {
    Span rows;
    uint64_t rank; // that lacks them
} Request;

typedef struct {
    RowSink sink; // sends to `target`
    Track *track;
    const RowLayout *layout; // the halo's columns, and then the sender's rank
    const Request *requests;
    size_t count;
    Exchange *exchange;
    uint32_t target;
} Sender;

static bool send_rows(RowSink *sink, const RowBatch *batch) {
    const Sender *sender = (Sender *)sink;
    uint32_t ranks[ROW_BATCH];
    for (uint32_t i = 0; i < batch->count; i++)
        ranks[i] = sender->target;
    return exchange_send(sender->exchange, batch, ranks);
}

static bool serve_requests(void *state, Exchange *exchange) {
    Sender *sender = state;
    Track *track = sender->track;
    const uint32_t width = track->halo.schema.count;
    uint32_t sources[BATCH_ROWS];
    for (size_t i = 0; i < BATCH_ROWS; i++)
        sources[i] = track->ctx->rank;
    sender->exchange = exchange;
    Encoder encoder = encoder_for(track->ctx, sender->layout, &sender->sink);
    Vector *columns = allocate(track->ctx, (size_t)width + 1, sizeof *columns);
    Pile pile;
    bool going = pile_init(track->ctx, &pile, &track->halo.schema, NULL, width) && columns;
    for (const Request *request = sender->requests; going && request < sender->requests + sender->count; request++) {
        sender->target = (uint32_t)request->rank;
        for (Span rows = span_overlap(request->rows, track->owned); going && !span_is_empty(rows);
             rows.first += pile.rows) {
            going = track_read(track, NULL, track_step(track, rows), &pile);
            memcpy(columns, pile_columns(&pile), width * sizeof *columns);
            columns[width] = (Vector){sources, NULL};
            going = going && encoder.sink.push(&encoder.sink, &(Batch){columns, pile.rows}) &&
                    progress_advance(track->ctx, 0);
        }
    }
    pile_free(&pile);
    free(columns);
    encoder_free(&encoder);
    return going;
}

typedef struct {
    RowSink sink;
    Partition *by_sender;
} Receiver;

static bool receive_rows(RowSink *sink, const RowBatch *batch) {
    Partition *partition = ((Receiver *)sink)->by_sender;
    const RowSlot *source = &partition->layout->slots[partition->layout->schema.count - 1];
    uint32_t buckets[ROW_BATCH];
    for (uint32_t i = 0; i < batch->count; i++)
        memcpy(&buckets[i], batch->rows[i] + source->offset, sizeof *buckets);
    return partition_scatter(partition, batch, buckets);
}

typedef struct {
    Sink sink;
    Tape *tape;
} Appender;

static bool append_rows(Sink *sink, const Batch *batch) {
    return tape_append(((Appender *)sink)->tape, batch);
}

static bool exchange_rows(Producer *producer, Track *track, const Request *requests, size_t count) {
    Run *run = producer->run;
    const Schema *columns = &track->halo.schema;
    Field *fields = ARENA_NEW(run->arena, Field, (size_t)columns->count + 1);
    if (!fields)
        return false;
    memcpy(fields, columns->fields, columns->count * sizeof *fields);
    fields[columns->count] = (Field){.id = columns->count, .name = "rank", .type = scalar_type(TYPE_UINT32)};
    const RowLayout *layout = row_layout(run->arena, &(Schema){fields, columns->count + 1}, 0);
    Receiver receiver = {{receive_rows}, run_partition(run, layout, run->ctx->ranks)};
    Sender sender = {.sink = {send_rows}, .track = track, .layout = layout, .requests = requests, .count = count};
    if (!receiver.by_sender || !stage_exchange(run, producer->stats, layout, serve_requests, &sender, &receiver.sink))
        return false;
    Appender appender = {{append_rows}, &track->halo};
    return partition_decode(receiver.by_sender, columns, READ_CONSUME, &appender.sink);
}

static int compare_spans(const void *a, const void *b) {
    const uint64_t firsts[] = {((const Span *)a)->first, ((const Span *)b)->first};
    return (firsts[0] > firsts[1]) - (firsts[0] < firsts[1]);
}

// Lists the rows of `wanted` that lie in `within`, each once and in order, and returns the new count.
static uint32_t add_spans(const Span *wanted, size_t count, Span within, Span *spans, uint32_t listed) {
    for (size_t i = 0; i < count; i++) {
        const Span part = span_overlap(wanted[i], within);
        if (span_is_empty(part))
            continue;
        if (listed && part.first <= spans[listed - 1].end)
            spans[listed - 1].end = max_u64(spans[listed - 1].end, part.end);
        else
            spans[listed++] = part;
    }
    return listed;
}

bool window_fetch_halo(Producer *producer, Track *track, Span *wanted, size_t count) {
    Context *ctx = track->ctx;
    Span *fetched = ARENA_NEW(producer->run->arena, Span, 2 * count);
    Request *mine = ARENA_NEW(producer->run->arena, Request, 2 * count);
    if (!fetched || !mine)
        return false;
    qsort(wanted, count, sizeof *wanted, compare_spans);
    track->fetched = fetched;
    track->fetched_count = add_spans(wanted, count, (Span){track->owned.end, UINT64_MAX}, fetched,
                                     add_spans(wanted, count, (Span){0, track->owned.first}, fetched, 0));
    for (uint32_t i = 0; i < track->fetched_count; i++)
        mine[i] = (Request){fetched[i], ctx->rank};
    Buffer all = {0};
    const bool done = comm_gather_all(ctx, (Bytes){(const char *)mine, track->fetched_count * sizeof *mine}, &all) &&
                      (!all.size || exchange_rows(producer, track, (const Request *)all.data, all.size / sizeof *mine));
    buffer_free(&all);
    return done;
}
