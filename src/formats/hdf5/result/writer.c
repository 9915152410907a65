// Writes a result. The ranks agree on each column's form, rank 0 lays the file out, and every rank writes its
// rows in place with plain system calls: those report a full disk, where a collective MPI-IO write can lose data.
#include "formats/hdf5/result/writer.h"

#include "formats/hdf5/result/early.h"
#include "formats/hdf5/result/foreign.h"
#include "formats/hdf5/result/format.h"
#include "formats/hdf5/result/strings.h"
#include "shuffle/comm.h"

#include <unistd.h>

// Strings are padded to one width unless the padding would exceed both of these.
enum { PADDING_BYTES_ALLOWED = 64 << 20, PADDING_TO_TEXT_ALLOWED = 8 };

typedef struct {
    Writer writer;
    const WriteJob *job;
    ResultColumns columns;
    uint64_t *totals; // each column's bytes of text, and last the rows, over all ranks
    uint64_t *before; // the same over the lower ranks
    Buffer layouts;   // a ColumnLayout for each column; rank 0 fills in the offsets
    int image;        // on rank 0 during the commit; else -1
    EarlyFile early;
} Hdf5Writer;

// Where this rank's rows go in the result: the first `quota` together, and the others further on.
typedef struct {
    SharedFile *file;
    uint64_t quota;
    uint64_t first_row;
    uint64_t first_other_row;
} Placing;

static StretchPair place_rows(const Placing *placing, uint64_t rows, uint64_t offset, uint64_t row_bytes) {
    return (StretchPair){
        stretch_open(placing->file, offset + placing->first_row * row_bytes, placing->quota * row_bytes),
        stretch_open(placing->file, offset + placing->first_other_row * row_bytes,
                     (rows - placing->quota) * row_bytes)};
}

// The values that no longer wait are the first, and have been written early: to this file, or to one that has been
// moved.
static bool write_numbers(Hdf5Writer *writer, uint32_t column, StretchPair place, uint64_t progress) {
    Store *store = writer->columns.store;
    const uint64_t left = store_bucket_bytes(store, values_bucket(column)) - (place.second.end - place.second.offset);
    const Stretch *begun = early_stretch(&writer->early, column);
    place.first = begun ? *begun : stretch_open(place.first.file, place.first.end - left, left);
    return stretch_pair_write_bucket(&place, store, values_bucket(column), progress);
}

static bool write_column(Hdf5Writer *writer, const Placing *placing, uint32_t column) {
    const Schema *schema = writer->job->schema;
    ResultColumns *columns = &writer->columns;
    const ColumnLayout *layout = (const ColumnLayout *)writer->layouts.data + column;
    const uint64_t items = type_items(schema->fields[column].type);
    const uint64_t rows = columns->rows;
    const uint64_t progress = share_start(rows, column + 1, schema->count) - share_start(rows, column, schema->count);
    const StretchPair place = place_rows(placing, rows, layout->values_at, items * layout->item_bytes);
    const bool ok = layout->kind != TYPE_STRING ? write_numbers(writer, column, place, progress)
                    : layout->ragged ? write_ragged_strings(columns, column, layout, placing->file, placing->first_row,
                                                            writer->before[column])
                                     : write_padded_strings(columns, column, layout->item_bytes, place);
    return ok && progress_advance(columns->ctx, layout->kind == TYPE_STRING ? progress : 0) &&
           (!layout->masked || write_mask(columns, column, place_rows(placing, rows, layout->mask_at, items)));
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

static bool has_early_columns(const ColumnLayout *layouts, uint32_t count) {
    bool found = false;
    for (uint32_t i = 0; i < count; i++)
        found |= layouts[i].early_at != 0;
    return found;
}

// For rank 0. Should HDF5 put an early column elsewhere, the file is laid out as if none were.
static bool lay_out(Hdf5Writer *writer) {
    const WriteJob *job = writer->job;
    ColumnLayout *layouts = (ColumnLayout *)writer->layouts.data;
    writer->image = image_build(job, writer->totals[job->schema->count], layouts);
    bool is_misplaced = false;
    for (uint32_t i = 0; writer->image >= 0 && i < job->schema->count; i++)
        is_misplaced |= layouts[i].early_at && layouts[i].early_at != layouts[i].values_at;
    if (!is_misplaced)
        return writer->image >= 0;
    for (uint32_t i = 0; i < job->schema->count; i++)
        layouts[i].early_at = 0;
    (void)close(writer->image);
    return lay_out(writer);
}

static bool fill_and_publish(Hdf5Writer *writer, const Placing *placing) {
    const WriteJob *job = writer->job;
    bool ok = (job->ctx->rank != 0 || image_copy(job, writer->image, placing->file, writer->totals[job->schema->count],
                                                 (const ColumnLayout *)writer->layouts.data)) &&
              comm_agree(job->ctx);
    for (uint32_t column = 0; ok && column < job->schema->count; column++)
        ok = write_column(writer, placing, column);
    return ok && shared_file_publish(placing->file);
}

static bool commit(Writer *base) {
    Hdf5Writer *writer = (Hdf5Writer *)base;
    const WriteJob *job = writer->job;
    EarlyFile *early = &writer->early;
    const uint32_t count = job->schema->count;
    if (!result_columns_finish(&writer->columns) || !agree_on_forms(writer) ||
        (early->is_open &&
         !early_keep(early, &writer->columns, writer->totals[count], (ColumnLayout *)writer->layouts.data)) ||
        (job->ctx->rank == 0 && !lay_out(writer)) || !comm_broadcast(job->ctx, &writer->layouts, 0))
        return false;
    const ColumnLayout *layouts = (const ColumnLayout *)writer->layouts.data;
    const uint64_t before = writer->before[count];
    if (has_early_columns(layouts, count))
        return fill_and_publish(writer, &(Placing){&early->file, early->quota, early->first_row,
                                                   early->all_quotas + before - early->first_row});
    SharedFile file;
    bool ok = shared_file_open(job->ctx, &file, &job->target, job->options) &&
              (!early->is_open || early_move(early, job->schema, layouts, before, &file)) && comm_agree(job->ctx);
    early_close(early);
    ok = ok && fill_and_publish(writer, &(Placing){&file, writer->columns.rows, before, 0});
    shared_file_close(&file);
    return ok;
}

static bool expect(Writer *base, Forecast forecast) {
    Hdf5Writer *writer = (Hdf5Writer *)base;
    return early_open(&writer->early, writer->job, &writer->columns, forecast);
}

static bool push(Writer *base, const Batch *batch) {
    Hdf5Writer *writer = (Hdf5Writer *)base;
    return result_columns_append(&writer->columns, batch) &&
           (!writer->early.is_open || early_write(&writer->early, &writer->columns));
}

static void destroy(Writer *base) {
    Hdf5Writer *writer = (Hdf5Writer *)base;
    if (writer->image >= 0)
        (void)close(writer->image);
    early_close(&writer->early);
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
                           .image = -1,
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
                                         .expect = expect,
                                         .is_marked = file_is_hdf5,
                                         .find_foreign = result_find_foreign,
                                         .read_digest = read_digest};
