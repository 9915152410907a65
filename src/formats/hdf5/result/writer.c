// Writes a result. The ranks agree on each column's form, rank 0 lays the file out, and every rank writes its
// rows in place with plain system calls: those report a full disk, where a collective MPI-IO write can lose data.
#include "formats/hdf5/result/writer.h"

#include "formats/hdf5/result/columns.h"
#include "formats/hdf5/result/foreign.h"
#include "formats/hdf5/result/format.h"
#include "formats/hdf5/result/image.h"
#include "shuffle/comm.h"

// Strings are padded to one width unless the padding would exceed both of these.
enum { PADDING_BYTES_ALLOWED = 64 << 20, PADDING_TO_TEXT_ALLOWED = 8 };

enum { GATHERED_BYTES = 1 << 19, PADDED_AT_ONCE = 4096 };

typedef struct {
    Writer writer;
    const WriteJob *job;
    ResultColumns columns;
    uint64_t *totals; // each column's bytes of text, and last the rows, over all ranks
    uint64_t *before; // the same over the lower ranks
    Buffer layouts;   // a ColumnLayout for each column; rank 0 fills in the offsets
    SharedFile file;  // open only during the commit
} Hdf5Writer;

// A stretch that is gathered into large writes.
typedef struct {
    Context *ctx;
    Stretch stretch;
    Buffer pending;
} Gatherer;

static Gatherer gatherer_open(Hdf5Writer *writer, uint64_t offset, uint64_t size) {
    return (Gatherer){writer->job->ctx, stretch_open(&writer->file, offset, size), {0}};
}

static bool gatherer_flush(Gatherer *gatherer) {
    const Bytes bytes = buffer_bytes(&gatherer->pending);
    gatherer->pending.size = 0;
    return stretch_write(&gatherer->stretch, &bytes, 1) && progress_advance(gatherer->ctx, 0);
}

// Adds `size` bytes, and zeros after them up to `width`.
static bool gatherer_add(Gatherer *gatherer, const void *data, size_t size, size_t width) {
    char *target = buffer_extend(gatherer->ctx, &gatherer->pending, width);
    if (!target)
        return false;
    memset(mempcpy(target, data, size), 0, width - size);
    return gatherer->pending.size < GATHERED_BYTES || gatherer_flush(gatherer);
}

static bool gatherer_finish(Gatherer *gatherer) {
    const bool ok = !failed(gatherer->ctx) && gatherer_flush(gatherer);
    stretch_close(&gatherer->stretch);
    buffer_free(&gatherer->pending);
    return ok;
}

typedef struct {
    const ColumnLayout *layout;
    Gatherer values; // padded strings, or offsets
    Gatherer text;
    uint64_t text_end; // of the last string, among the bytes of all ranks
} StringDrain;

static Bytes take_string(const char **next) {
    StringSize size = 0;
    memcpy(&size, *next, sizeof size);
    *next += sizeof size + size;
    return (Bytes){*next - size, size};
}

static bool drain_ragged(StringDrain *drain, Bytes page) {
    bool ok = true;
    for (const char *next = page.data; ok && next < page.data + page.size;) {
        const Bytes text = take_string(&next);
        drain->text_end += text.size;
        ok = gatherer_add(&drain->text, text.data, text.size, text.size) &&
             gatherer_add(&drain->values, &drain->text_end, sizeof(int64_t), sizeof(int64_t));
    }
    return ok;
}

// Room is taken and zeroed for many strings at a time.
static bool drain_padded(StringDrain *drain, Bytes page) {
    Gatherer *gatherer = &drain->values;
    const size_t width = drain->layout->item_bytes;
    const size_t room = round_up(PADDED_AT_ONCE, width);
    for (const char *next = page.data, *end = page.data + page.size; next < end;) {
        if (!buffer_reserve(gatherer->ctx, &gatherer->pending, gatherer->pending.size + room))
            return false;
        char *target = memset(gatherer->pending.data + gatherer->pending.size, 0, room);
        size_t used = 0;
        for (; used < room && next < end; used += width)
            copy_text(target + used, take_string(&next));
        gatherer->pending.size += used;
        if (gatherer->pending.size >= GATHERED_BYTES && !gatherer_flush(gatherer))
            return false;
    }
    return true;
}

static bool write_strings(Hdf5Writer *writer, uint32_t column, const ColumnLayout *layout, uint64_t first_row) {
    // Each row writes the offset of its end, so rank 0 also writes the 0 before them all.
    const bool leads = layout->ragged && writer->job->ctx->rank == 0;
    const uint64_t first = first_row + (layout->ragged && !leads);
    const uint64_t text_bytes = layout->ragged ? result_columns_text_bytes(&writer->columns, column) : 0;
    StringDrain drain = {layout,
                         gatherer_open(writer, layout->values_at + first * layout->item_bytes,
                                       (writer->columns.rows + leads) * layout->item_bytes),
                         gatherer_open(writer, layout->text_at + writer->before[column], text_bytes),
                         writer->before[column]};
    bool ok = !leads || gatherer_add(&drain.values, "", 0, sizeof(int64_t));
    BucketReader reader = bucket_reader(writer->columns.store, values_bucket(column), READ_CONSUME);
    while (ok && bucket_next(&reader))
        for (size_t i = 0; ok && i < reader.span_count; i++)
            ok = (layout->ragged ? drain_ragged : drain_padded)(&drain, reader.spans[i]);
    ok = bucket_close(&reader) && ok;
    ok = gatherer_finish(&drain.values) && ok;
    return gatherer_finish(&drain.text) && ok;
}

static bool write_mask(Hdf5Writer *writer, uint32_t column, uint64_t offset, uint64_t items) {
    Store *store = writer->columns.store;
    const uint64_t unrecorded = items - store_bucket_bytes(store, mask_bucket(column));
    Gatherer zeros = gatherer_open(writer, offset, unrecorded);
    bool ok = true;
    for (uint64_t done = 0; ok && done < unrecorded; done += GATHERED_BYTES)
        ok = gatherer_add(&zeros, "", 0, min_u64(GATHERED_BYTES, unrecorded - done));
    return gatherer_finish(&zeros) && ok &&
           shared_file_write_bucket(&writer->file, offset + unrecorded, store, mask_bucket(column), 0);
}

static bool write_column(Hdf5Writer *writer, uint32_t column) {
    const Schema *schema = writer->job->schema;
    const ColumnLayout *layout = (const ColumnLayout *)writer->layouts.data + column;
    const uint64_t items = type_items(schema->fields[column].type);
    const uint64_t first = writer->before[schema->count] * items;
    const uint64_t rows = writer->columns.rows;
    const uint64_t progress = share_start(rows, column + 1, schema->count) - share_start(rows, column, schema->count);
    const bool ok = layout->kind == TYPE_STRING
                        ? write_strings(writer, column, layout, first) && progress_advance(writer->job->ctx, progress)
                        : shared_file_write_bucket(&writer->file, layout->values_at + first * layout->item_bytes,
                                                   writer->columns.store, values_bucket(column), progress);
    return ok && (!layout->masked || write_mask(writer, column, layout->mask_at + first, rows * items));
}

static bool choose_form(const Hdf5Writer *writer, uint32_t column, ColumnLayout *layout) {
    const Schema *schema = writer->job->schema;
    const ColumnTraits *traits = &writer->columns.traits[column];
    layout->kind = schema->fields[column].type.kind;
    layout->masked = traits->has_nulls;
    if (layout->kind == TYPE_INT128 &&
        !narrow_wide_kind(writer->job->ctx, &schema->fields[column], traits, &layout->kind))
        return false;
    layout->item_bytes = kind_size(layout->kind);
    if (layout->kind == TYPE_STRING) {
        const uint64_t width = max_u64(traits->longest, 1); // HDF5 has no strings of width 0
        layout->text_bytes = writer->totals[column];
        const uint128 padding = (uint128)width * writer->totals[schema->count] - layout->text_bytes;
        // Readers take a NUL for the start of the padding.
        layout->ragged = traits->has_nul_bytes || (padding > PADDING_BYTES_ALLOWED &&
                                                   padding > (uint128)PADDING_TO_TEXT_ALLOWED * layout->text_bytes);
        layout->item_bytes = layout->ragged ? sizeof(int64_t) : width;
    }
    return true;
}

static bool agree_on_forms(Hdf5Writer *writer) {
    Context *ctx = writer->job->ctx;
    const uint32_t count = writer->job->schema->count;
    for (uint32_t i = 0; i <= count; i++)
        writer->totals[i] = writer->before[i] =
            i < count ? result_columns_text_bytes(&writer->columns, i) : writer->columns.rows;
    ColumnLayout *layouts = buffer_extend(ctx, &writer->layouts, count * sizeof *layouts);
    if (!layouts || !comm_sum(ctx, writer->totals, count + 1) || !comm_sum_before(ctx, writer->before, count + 1) ||
        !comm_max(ctx, (uint64_t *)writer->columns.traits, count * (sizeof(ColumnTraits) / sizeof(uint64_t))))
        return false;
    memset(layouts, 0, writer->layouts.size);
    for (uint32_t i = 0; i < count; i++)
        if (!choose_form(writer, i, &layouts[i]))
            return false;
    return true;
}

static bool fill_draft(Hdf5Writer *writer) {
    const WriteJob *job = writer->job;
    const uint64_t rows = writer->totals[job->schema->count];
    if (job->ctx->rank == 0 && !image_write(job, &writer->file, rows, (ColumnLayout *)writer->layouts.data))
        return false;
    bool ok = comm_broadcast(job->ctx, &writer->layouts, 0);
    for (uint32_t column = 0; ok && column < job->schema->count; column++)
        ok = write_column(writer, column);
    return ok;
}

static bool commit(Writer *base) {
    Hdf5Writer *writer = (Hdf5Writer *)base;
    const WriteJob *job = writer->job;
    if (!result_columns_finish(&writer->columns) || !agree_on_forms(writer))
        return false;
    const bool ok = shared_file_open(job->ctx, &writer->file, &job->target, job->options) && fill_draft(writer) &&
                    shared_file_publish(&writer->file);
    shared_file_close(&writer->file);
    return ok;
}

static bool push(Writer *base, const Batch *batch) {
    return result_columns_append(&((Hdf5Writer *)base)->columns, batch);
}

static void destroy(Writer *base) {
    Hdf5Writer *writer = (Hdf5Writer *)base;
    result_columns_free(&writer->columns);
    free(writer->totals);
    free(writer->before);
    buffer_free(&writer->layouts);
    free(writer);
}

static Writer *create(const WriteJob *job) {
    Hdf5Writer *writer = allocate(job->ctx, 1, sizeof *writer);
    if (!writer)
        return NULL;
    *writer = (Hdf5Writer){.writer = {push, commit, destroy},
                           .job = job,
                           .totals = allocate(job->ctx, job->schema->count + 1, sizeof(uint64_t)),
                           .before = allocate(job->ctx, job->schema->count + 1, sizeof(uint64_t))};
    if (result_columns_init(job->ctx, &writer->columns, job->schema) && writer->totals && writer->before)
        return &writer->writer;
    destroy(&writer->writer);
    return NULL;
}

static bool read_digest(const Target *target, uint64_t *digest) {
    return result_read_digest(target->file, target->group, digest);
}

const OutputFormat hdf5_output_format = {.noun = "an HDF5 file",
                                         .extensions = ".h5 .hdf5 .hdf .he5 ",
                                         .default_group = RESULT_DEFAULT_PATH,
                                         .create = create,
                                         .is_marked = file_is_hdf5,
                                         .find_foreign = result_find_foreign,
                                         .read_digest = read_digest};
