// Each rank hands over its own rows as they come, so the result takes no memory here.
#include "formats/arrow/writer.h"

#include "formats/arrow/builder.h"
#include "shuffle/comm.h"

// Large enough that a consumer's work for each batch does not count, and small enough to stay in the cache.
enum { BATCH_BYTES = 2 << 20, LEAST_COLUMN_BYTES = 16 << 10 };

typedef struct {
    Writer writer;
    Sink sink;
    const WriteJob *job;
    Arena arena;
    ArrowColumn *columns;
    Vector *room;
    struct ArrowSchema schema;
    struct ArrowArray batch;
    uint64_t full_bytes;
    bool has_given;
} ArrowWriter;

static bool give(ArrowWriter *writer, const struct ArrowArray *batch) {
    const relmr_receiver *receiver = writer->job->options->receiver;
    relmr_error error = {"the receiver of the result has failed"};
    writer->has_given = true;
    return receiver->take(receiver->state, &writer->schema, batch, &error) ||
           fail(writer->job->ctx, STATUS_FAILED, "%s", error.message);
}

static bool push_slice(Sink *sink, const Batch *batch) {
    ArrowWriter *writer = (ArrowWriter *)((char *)sink - offsetof(ArrowWriter, sink));
    Context *ctx = writer->job->ctx;
    return arrow_batch_append(ctx, writer->columns, batch, &writer->batch) &&
           (arrow_batch_bytes(&writer->batch) < writer->full_bytes ||
            (give(writer, &writer->batch) && arrow_batch_clear(ctx, writer->columns, &writer->batch)));
}

static bool push(Writer *base, const Batch *batch) {
    ArrowWriter *writer = (ArrowWriter *)base;
    return batch_push_by_text(writer->job->schema, batch, writer->room, &writer->sink);
}

// A batch without rows still has the labels of its dictionaries.
static bool commit(Writer *base) {
    ArrowWriter *writer = (ArrowWriter *)base;
    const uint32_t count = writer->job->schema->count;
    if (((writer->batch.length > 0 || !writer->has_given) && !give(writer, &writer->batch)) ||
        !comm_max(writer->job->ctx, (uint64_t *)writer->columns->found,
                  count * (sizeof(ArrowFindings) / sizeof(uint64_t))))
        return false;
    writer->schema.release(&writer->schema);
    return arrow_schema_make(&writer->arena, writer->columns, count, &writer->schema) && give(writer, NULL);
}

static void destroy(Writer *base) {
    ArrowWriter *writer = (ArrowWriter *)base;
    if (writer->schema.release)
        writer->schema.release(&writer->schema);
    if (writer->batch.release)
        writer->batch.release(&writer->batch);
    arena_free(&writer->arena);
    free(writer);
}

Writer *arrow_writer_create(const WriteJob *job) {
    ArrowWriter *writer = allocate(job->ctx, 1, sizeof *writer);
    if (!writer)
        return NULL;
    const uint32_t count = job->schema->count;
    *writer = (ArrowWriter){.writer = {push, commit, destroy}, .sink = {push_slice}, .job = job, .arena.ctx = job->ctx};
    writer->columns = arrow_columns_plan(&writer->arena, job->schema, false);
    writer->room = ARENA_NEW(&writer->arena, Vector, count);
    if (!writer->columns || !writer->room ||
        !arrow_schema_make(&writer->arena, writer->columns, count, &writer->schema) ||
        !arrow_batch_init(job->ctx, writer->columns, count, &writer->batch)) {
        destroy(&writer->writer);
        return NULL;
    }
    writer->full_bytes = arrow_batch_bytes(&writer->batch) +
                         max_u64(BATCH_BYTES, min_u64((uint64_t)count * LEAST_COLUMN_BYTES, job->ctx->budget / 8));
    return &writer->writer;
}
