// Each rank formats its own rows. It writes them at their place in a file, or sends them to rank 0 for the stream.
// Nothing is written before the commit, so a run that fails prints no part of a result.
#include "formats/text/writer.h"

#include "formats/text/csv.h"
#include "formats/text/gzip/bgzf.h"
#include "output/stretch.h"
#include "shuffle/comm.h"

enum { HEADER_BUCKET, TEXT_BUCKET, BUCKET_COUNT };
enum { PENDING_BYTES = BGZF_TEXT_BYTES };

typedef struct {
    Writer writer;
    const WriteJob *job;
    CsvLines *lines;
    Store *store;   // this rank's lines, and on rank 0 the header
    Buffer pending; // the newest, until they are worth storing
    uint64_t rows;
    struct libdeflate_compressor *deflater; // NULL for plain text
    Buffer packed;
} TextWriter;

static bool store_member(TextWriter *writer, uint32_t bucket, Bytes text) {
    writer->packed.size = 0;
    return bgzf_append(writer->job->ctx, writer->deflater, text, &writer->packed) &&
           store_append(writer->store, bucket, writer->packed.data, writer->packed.size);
}

// What does not fill a member of gzip's stays pending, unless it `is_last`.
static bool store_pending(TextWriter *writer, uint32_t bucket, bool is_last) {
    Bytes text = buffer_bytes(&writer->pending);
    writer->pending.size = 0;
    if (!writer->deflater)
        return store_append(writer->store, bucket, text.data, text.size);
    while (text.size >= (is_last ? 1 : BGZF_TEXT_BYTES)) {
        const Bytes part = {text.data, min_u64(text.size, BGZF_TEXT_BYTES)};
        if (!store_member(writer, bucket, part))
            return false;
        text = bytes_after(text, part.size);
    }
    if (text.size > 0)
        memmove(writer->pending.data, text.data, writer->pending.size = text.size);
    return true;
}

static bool push(Writer *base, const Batch *batch) {
    TextWriter *writer = (TextWriter *)base;
    writer->rows += batch->rows;
    for (uint32_t row = 0; row < batch->rows; row++)
        if (!csv_append_row(writer->lines, batch, row, &writer->pending) ||
            (writer->pending.size >= PENDING_BYTES && !store_pending(writer, TEXT_BUCKET, false)))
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
    const Context *ctx = writer->job->ctx;
    if (!store_pending(writer, TEXT_BUCKET, true) ||
        (writer->deflater && ctx->rank + 1 == ctx->ranks && !store_member(writer, TEXT_BUCKET, bytes_of(""))) ||
        !csv_append_header(writer->lines, &writer->pending))
        return false;
    if (!writer->job->target.file)
        return commit_to_stream(writer);
    return (ctx->rank != 0 || store_pending(writer, HEADER_BUCKET, true)) && commit_to_file(writer);
}

static void destroy(Writer *base) {
    TextWriter *writer = (TextWriter *)base;
    store_free(writer->store);
    buffer_free(&writer->pending);
    buffer_free(&writer->packed);
    libdeflate_free_compressor(writer->deflater);
    free(writer->lines);
    free(writer);
}

static bool start_deflater(TextWriter *writer) {
    const WriteJob *job = writer->job;
    if (job->compression.method == COMPRESS_ZSTD)
        return fail(job->ctx, STATUS_USAGE, "'%s' is named for gzip, so --compress zstd does not apply to it",
                    job->target.file);
    writer->deflater = libdeflate_alloc_compressor(job->compression.method == COMPRESS_GZIP ? job->compression.level
                                                                                            : USUAL_GZIP_LEVEL);
    return writer->deflater ||
           fail(job->ctx, STATUS_FAILED, "out of memory on rank %u, compressing text", job->ctx->rank);
}

static Writer *create(const WriteJob *job, char separator) {
    Context *ctx = job->ctx;
    TextWriter *writer = allocate(ctx, 1, sizeof *writer);
    if (!writer)
        return NULL;
    *writer = (TextWriter){.writer = {push, commit, destroy}, .job = job, .store = store_create(ctx, BUCKET_COUNT)};
    writer->lines = csv_create(ctx, job->schema, separator, target_escaping(&job->target, job->options));
    if (writer->store && writer->lines &&
        (!job->target.file || !job->target.format->compresses || start_deflater(writer)))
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
const OutputFormat csv_gzip_output_format = {
    .noun = "text", .extensions = ".csv.gz ", .compresses = true, .create = csv_writer_create};
const OutputFormat tsv_gzip_output_format = {
    .noun = "text", .extensions = ".tsv.gz ", .compresses = true, .create = tsv_writer_create};
