// Each rank formats its own rows. It writes them at their place in a file, or sends them to rank 0 for the stream.
// Nothing is written before the commit, so a run that fails prints no part of a result.
#include "formats/text/writer.h"

#include "formats/text/csv.h"
#include "output/stretch.h"
#include "shuffle/comm.h"

enum { HEADER_BUCKET, TEXT_BUCKET, BUCKET_COUNT };
enum { PENDING_BYTES = 1 << 15 };

typedef struct {
    Writer writer;
    const WriteJob *job;
    CsvLines *lines;
    Store *store;   // this rank's lines, and on rank 0 the header
    Buffer pending; // the newest, until they are worth storing
    uint64_t rows;
} TextWriter;

static bool store_pending(TextWriter *writer, uint32_t bucket) {
    const Bytes text = buffer_bytes(&writer->pending);
    writer->pending.size = 0;
    return store_append(writer->store, bucket, text.data, text.size);
}

static bool push(Writer *base, const Batch *batch) {
    TextWriter *writer = (TextWriter *)base;
    writer->rows += batch->rows;
    for (uint32_t row = 0; row < batch->rows; row++)
        if (!csv_append_row(writer->lines, batch, row, &writer->pending) ||
            (writer->pending.size >= PENDING_BYTES && !store_pending(writer, TEXT_BUCKET)))
            return false;
    return true;
}

static bool commit_to_file(TextWriter *writer) {
    const WriteJob *job = writer->job;
    const uint64_t header = store_bucket_bytes(writer->store, HEADER_BUCKET);
    uint64_t offset = header + store_bucket_bytes(writer->store, TEXT_BUCKET);
    SharedFile file;
    const bool ok = shared_file_open(job->ctx, &file, &job->target, job->options) &&
                    comm_sum_before(job->ctx, &offset, 1) &&
                    shared_file_write_bucket(&file, offset, writer->store, HEADER_BUCKET, 0) &&
                    shared_file_write_bucket(&file, offset + header, writer->store, TEXT_BUCKET, writer->rows) &&
                    shared_file_publish(&file);
    shared_file_close(&file);
    return ok;
}

// Leaves `block` empty at the end.
static bool read_block(Context *ctx, BucketReader *reader, Buffer *block) {
    block->size = 0;
    if (bucket_next(reader))
        for (size_t i = 0; i < reader->span_count; i++)
            if (!buffer_append(ctx, block, reader->spans[i].data, reader->spans[i].size))
                return false;
    return !failed(ctx);
}

// The header is pending.
static bool commit_to_stream(TextWriter *writer) {
    Context *ctx = writer->job->ctx;
    Buffer *block = &writer->pending;
    BucketReader reader = bucket_reader(writer->store, TEXT_BUCKET, READ_CONSUME);
    bool ok = ctx->rank != 0 || output_print(ctx, writer->job->options->stream, buffer_bytes(block));
    for (uint32_t source = 0; ok && source < ctx->ranks;) {
        uint64_t size = 0;
        ok = (ctx->rank != source || read_block(ctx, &reader, block)) &&
             comm_send_to_first(ctx, source, block, &size) &&
             (ctx->rank != 0 || output_print(ctx, writer->job->options->stream, buffer_bytes(block)));
        source += size == 0;
    }
    return bucket_close(&reader) && ok;
}

static bool commit(Writer *base) {
    TextWriter *writer = (TextWriter *)base;
    if (!store_pending(writer, TEXT_BUCKET) || !csv_append_header(writer->lines, &writer->pending))
        return false;
    if (!writer->job->target.file)
        return commit_to_stream(writer);
    return (writer->job->ctx->rank != 0 || store_pending(writer, HEADER_BUCKET)) && commit_to_file(writer);
}

static void destroy(Writer *base) {
    TextWriter *writer = (TextWriter *)base;
    store_free(writer->store);
    buffer_free(&writer->pending);
    free(writer->lines);
    free(writer);
}

static Writer *create(const WriteJob *job, char separator) {
    Context *ctx = job->ctx;
    TextWriter *writer = allocate(ctx, 1, sizeof *writer);
    if (!writer)
        return NULL;
    *writer = (TextWriter){.writer = {push, commit, destroy}, .job = job, .store = store_create(ctx, BUCKET_COUNT)};
    writer->lines = csv_create(ctx, job->schema, separator, target_escaping(&job->target, job->options));
    if (writer->store && writer->lines)
        return &writer->writer;
    destroy(&writer->writer);
    return NULL;
}

Writer *csv_writer_create(const WriteJob *job) {
    return create(job, ',');
}

static Writer *tsv_writer_create(const WriteJob *job) {
    return create(job, '\t');
}

const OutputFormat csv_output_format = {.noun = "text", .extensions = ".csv ", .create = csv_writer_create};
const OutputFormat tsv_output_format = {.noun = "text", .extensions = ".tsv ", .create = tsv_writer_create};
