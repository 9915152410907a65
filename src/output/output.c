#include "output/output.h"

#include "base/limits.h"
#include "output/existing.h"
#include "output/leftovers.h"
#include "output/writer.h"
#include "shuffle/comm.h"

#include <errno.h>

struct Output {
    Sink sink;
    WriteJob job;
    Arena arena;
    Writer *writer;
    uint64_t rows;
};

static bool check_value_size(Context *ctx, const Field *field, size_t size) {
    return size <= LIMIT_VALUE_BYTES ||
           fail(ctx, STATUS_FAILED, "a value of the column '%s' takes %zu bytes, and the limit is %d MiB", field->name,
                size, LIMIT_VALUE_BYTES >> 20);
}

static bool check_schema(Context *ctx, const Schema *schema) {
    if (schema->count > LIMIT_COLUMNS)
        return fail(ctx, STATUS_USAGE, "the result has %u columns, and the limit is %d; choose fewer with --columns",
                    schema->count, LIMIT_COLUMNS);
    for (uint32_t i = 0; i < schema->count; i++)
        if (!check_value_size(ctx, &schema->fields[i], type_size(schema->fields[i].type)))
            return false;
    return true;
}

static bool check_strings(Context *ctx, const Schema *schema, const Batch *batch) {
    for (uint32_t i = 0; i < schema->count; i++) {
        if (schema->fields[i].type.kind != TYPE_STRING)
            continue;
        const Bytes *strings = batch->columns[i].values;
        const uint8_t *nulls = batch->columns[i].nulls;
        for (uint32_t row = 0; row < batch->rows; row++)
            if (!(nulls && nulls[row]) && !check_value_size(ctx, &schema->fields[i], strings[row].size))
                return false;
    }
    return true;
}

static bool push(Sink *sink, const Batch *batch) {
    Output *output = (Output *)sink;
    Context *ctx = output->job.ctx;
    if (batch->rows == 0)
        return true;
    const Phase outer = meter_enter(ctx, PHASE_WRITE);
    const bool ok = check_strings(ctx, output->job.schema, batch) && output->writer->push(output->writer, batch);
    output->rows += batch->rows;
    meter_enter(ctx, outer);
    return ok;
}

// The trial draft is not kept, so that a run which is killed before it writes leaves nothing.
static bool check_writable(const WriteJob *job) {
    Context *ctx = job->ctx;
    if (ctx->rank == 0 && !target_check(ctx, &job->target, job->options))
        return false;
    Draft trial;
    const bool ok = draft_try(ctx, &trial, &job->target, job->options) && (ctx->rank != 0 || remove_leftovers(&trial));
    draft_close(&trial);
    return ok;
}

static Writer *create_writer(const WriteJob *job) {
    const OutputOptions *options = job->options;
    if (job->target.kind == TARGET_FILE)
        return job->target.format->create(job);
    if (job->target.kind == TARGET_STREAM)
        return options->formats->stream(job);
    return options->into       ? options->formats->into(job)
           : options->receiver ? options->formats->receiver(job)
                               : preview_writer_create(job);
}

Output *output_open(Context *ctx, const OutputOptions *options, const Schema *schema) {
    Output *output = allocate(ctx, 1, sizeof *output);
    if (output) {
        *output =
            (Output){.sink = {push}, .job = {.ctx = ctx, .options = options, .schema = schema}, .arena = {.ctx = ctx}};
        WriteJob *job = &output->job;
        if (check_schema(ctx, schema) && compression_parse(ctx, options->compress, &job->compression) &&
            target_parse(&output->arena, options, &job->target) && (!job->target.file || check_writable(job)))
            output->writer = create_writer(job);
    }
    if (comm_agree(ctx))
        return output;
    output_close(output);
    return NULL;
}

Sink *output_sink(Output *output) {
    return &output->sink;
}

bool output_takes_forecast(const Output *output) {
    return output->job.target.kind == TARGET_FILE && output->job.target.format->expect;
}

bool output_expect(Output *output, const Forecast *forecast) {
    Context *ctx = output->job.ctx;
    const Phase outer = meter_enter(ctx, PHASE_WRITE);
    uint64_t is_unknown = !forecast;
    const bool ok = comm_max(ctx, &is_unknown, 1) &&
                    (is_unknown || !forecast || output->job.target.format->expect(output->writer, *forecast));
    meter_enter(ctx, outer);
    return ok;
}

bool output_commit(Output *output) {
    Context *ctx = output->job.ctx;
    const Phase outer = meter_enter(ctx, PHASE_WRITE);
    progress_begin(ctx, "writing the result", output->rows);
    const bool committed = output->writer->commit(output->writer);
    meter_enter(ctx, outer);
    return comm_agree(ctx) && committed;
}

void output_close(Output *output) {
    if (!output)
        return;
    if (output->writer)
        output->writer->destroy(output->writer);
    arena_free(&output->arena);
    free(output);
}

bool output_print(Context *ctx, FILE *stream, Bytes text) {
    return ctx->rank != 0 || (fwrite(text.data, 1, text.size, stream) == text.size && fflush(stream) == 0) ||
           errno == EPIPE || fail(ctx, STATUS_FAILED, "cannot write to standard output: %s", strerror(errno));
}
