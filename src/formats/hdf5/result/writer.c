// Writes a result. The ranks agree on each column's form, rank 0 lays the file out, and every rank writes its
// rows in place with plain system calls: those report a full disk, where a collective MPI-IO write can lose data.
#include "formats/hdf5/result/writer.h"

#include "formats/hdf5/result/chunker.h"
#include "formats/hdf5/result/early.h"
#include "formats/hdf5/result/foreign.h"
#include "formats/hdf5/result/format.h"
#include "shuffle/comm.h"

// Strings are padded to one width unless the padding would exceed both of these.
enum { PADDING_BYTES_ALLOWED = 64 << 20, PADDING_TO_TEXT_ALLOWED = 8 };

typedef struct {
    Writer writer;
    const WriteJob *job;
    ResultColumns columns;
    uint64_t *totals; // each column's items, and last the rows, over all ranks
    uint64_t *before; // the same over the lower ranks
    Buffer layouts;   // a ColumnLayout for each column; rank 0 fills in the offsets
    Image image;      // on rank 0, during the commit
    EarlyFile early;
} Hdf5Writer;

// Where this rank's rows go in the result: the first `quota` together, and the others further on.
typedef struct {
    SharedFile *file;
    uint64_t quota;
    uint64_t first_row;
    uint64_t first_other_row;
} Placing;

static ColumnShare share_before(const Hdf5Writer *writer, uint32_t column) {
    return (ColumnShare){writer->before[writer->job->schema->count], writer->before[column]};
}

// The rows of a ragged column lie together.
static StretchPair place_part(const Hdf5Writer *writer, const Placing *placing, uint32_t column, ResultPart part) {
    const ColumnLayout *layout = (const ColumnLayout *)writer->layouts.data + column;
    const bool leads = writer->job->ctx->rank == 0;
    const uint64_t at = layout->parts[part].at;
    const uint64_t row_bytes = layout->parts[part].row_bytes;
    const ColumnShare before = {placing->first_row, writer->before[column]};
    const ColumnShare first = {placing->quota, result_columns_items(&writer->columns, column)};
    return stretch_pair(stretch_open(placing->file, at + share_bytes(layout, part, before, !leads),
                                     share_bytes(layout, part, first, leads)),
                        stretch_open(placing->file, at + placing->first_other_row * row_bytes,
                                     (writer->columns.rows - placing->quota) * row_bytes));
}

// The values that no longer wait are the first, and have been written early: to this file, or to one that has been
// moved.
static void skip_written(const Hdf5Writer *writer, uint32_t column, StretchPair *place) {
    const uint64_t left =
        store_bucket_bytes(writer->columns.store, values_bucket(column)) - (place->second.end - place->second.offset);
    const Stretch *begun = early_stretch(&writer->early, column);
    place->first = begun ? *begun : stretch_open(place->first.file, place->first.end - left, left);
}

static bool write_column(Hdf5Writer *writer, const Placing *placing, uint32_t column) {
    const ColumnLayout *layout = (const ColumnLayout *)writer->layouts.data + column;
    StretchPair places[COLUMN_PARTS];
    Outlet *outlets[COLUMN_PARTS];
    for (ResultPart part = 0; part < COLUMN_PARTS; part++) {
        places[part] = place_part(writer, placing, column, part);
        outlets[part] = &places[part].outlet;
    }
    if (layout->kind != TYPE_STRING)
        skip_written(writer, column, &places[PART_VALUES]);
    return column_drain(&writer->columns, column, layout, writer->before[column], outlets);
}

static DatasetLayout dataset_of(TypeKind kind, uint64_t rows, uint64_t items) {
    return (DatasetLayout){.kind = kind, .rows = rows, .row_bytes = items * kind_size(kind)};
}

// Readers take a NUL for the start of the padding.
static bool can_pad(const ColumnTraits *traits, uint64_t rows, uint64_t text_bytes) {
    const uint128 padding = (uint128)max_u64(traits->longest, 1) * rows - text_bytes;
    return !traits->has_nul_bytes &&
           (padding <= PADDING_BYTES_ALLOWED || padding <= (uint128)PADDING_TO_TEXT_ALLOWED * text_bytes);
}

static bool choose_form(const Hdf5Writer *writer, uint32_t column, ColumnLayout *layout) {
    const Field *field = &writer->job->schema->fields[column];
    const ColumnTraits *traits = &writer->columns.traits[column];
    const uint64_t rows = writer->totals[writer->job->schema->count];
    const uint64_t items = writer->totals[column];
    DatasetLayout *parts = layout->parts;
    layout->kind = field->type.kind;
    if (layout->kind == TYPE_INT128 && !narrow_wide_kind(writer->job->ctx, field, traits, &layout->kind))
        return false;
    if (layout->kind != TYPE_STRING) {
        parts[PART_VALUES] = dataset_of(layout->kind, rows, type_items(field->type));
    } else if (!type_is_list(field->type) && can_pad(traits, rows, items)) {
        // HDF5 has no strings of width 0.
        parts[PART_VALUES] =
            (DatasetLayout){.kind = TYPE_STRING, .rows = rows, .row_bytes = max_u64(traits->longest, 1)};
    } else {
        parts[PART_VALUES] = dataset_of(TYPE_INT64, rows + 1, 1);
        parts[PART_ITEMS] = dataset_of(type_is_list(field->type) ? field->type.item : TYPE_UINT8, items, 1);
    }
    if (traits->has_null_items)
        parts[PART_ITEM_MASK] = dataset_of(TYPE_BOOL, items, 1);
    if (traits->has_nulls)
        parts[PART_MASK] = dataset_of(TYPE_BOOL, rows, type_items(field->type));
    for (ResultPart part = 0; writer->job->compression.method != COMPRESS_NOTHING && part < COLUMN_PARTS; part++)
        parts[part].chunk_rows = layout_has(layout, part) ? chunk_rows_for(&parts[part]) : 0;
    return true;
}

static bool agree_on_forms(Hdf5Writer *writer) {
    Context *ctx = writer->job->ctx;
    const uint32_t count = writer->job->schema->count;
    for (uint32_t i = 0; i <= count; i++)
        writer->totals[i] = writer->before[i] =
            i < count ? result_columns_items(&writer->columns, i) : writer->columns.rows;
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
    if (!image_build(&writer->image, job, layouts, NULL, 0))
        return false;
    bool is_misplaced = false;
    for (uint32_t i = 0; i < job->schema->count; i++)
        is_misplaced |= layouts[i].early_at && layouts[i].early_at != layouts[i].parts[PART_VALUES].at;
    for (uint32_t i = 0; is_misplaced && i < job->schema->count; i++)
        layouts[i].early_at = 0;
    return !is_misplaced || lay_out(writer);
}

// Collective.
static bool copy_metadata(Hdf5Writer *writer, SharedFile *file) {
    return (writer->job->ctx->rank != 0 || image_copy(&writer->image, file)) && comm_agree(writer->job->ctx);
}

static bool fill_and_publish(Hdf5Writer *writer, const Placing *placing) {
    bool ok = copy_metadata(writer, placing->file);
    for (uint32_t column = 0; ok && column < writer->job->schema->count; column++)
        ok = write_column(writer, placing, column);
    return ok && shared_file_publish(placing->file);
}

// Collective. Rank 0 lays the file out around the chunks of all ranks, and each rank learns where its own go.
static bool place_chunks(Hdf5Writer *writer, Buffer *own) {
    Context *ctx = writer->job->ctx;
    Buffer all = {0};
    uint64_t before = own->size;
    const bool ok = comm_sum_before(ctx, &before, 1) && comm_gather_to_first(ctx, buffer_bytes(own), &all) &&
                    (ctx->rank != 0 || image_build(&writer->image, writer->job, (ColumnLayout *)writer->layouts.data,
                                                   (StoredChunk *)all.data, all.size / sizeof(StoredChunk))) &&
                    comm_broadcast(ctx, &all, 0);
    if (ok && own->size > 0)
        memcpy(own->data, all.data + before, own->size);
    buffer_free(&all);
    return ok;
}

static bool commit_compressed(Hdf5Writer *writer) {
    const WriteJob *job = writer->job;
    Chunks chunks;
    bool ok = chunks_init(job->ctx, &chunks, job->compression);
    for (uint32_t i = 0; ok && i < job->schema->count; i++)
        ok = chunks_add_column(&chunks, &writer->columns, i, (const ColumnLayout *)writer->layouts.data + i,
                               share_before(writer, i));
    if (ok && place_chunks(writer, &chunks.chunks)) {
        SharedFile file;
        ok = shared_file_open(job->ctx, &file, &job->target, job->options) && copy_metadata(writer, &file) &&
             chunks_write(&chunks, &file) && shared_file_publish(&file);
        shared_file_close(&file);
    }
    chunks_free(&chunks);
    return ok && !failed(job->ctx);
}

static bool commit(Writer *base) {
    Hdf5Writer *writer = (Hdf5Writer *)base;
    const WriteJob *job = writer->job;
    EarlyFile *early = &writer->early;
    const uint32_t count = job->schema->count;
    if (!result_columns_finish(&writer->columns) || !agree_on_forms(writer))
        return false;
    if (job->compression.method != COMPRESS_NOTHING)
        return commit_compressed(writer);
    if ((early->is_open &&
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
    return writer->job->compression.method != COMPRESS_NOTHING ||
           early_open(&writer->early, writer->job, &writer->columns, forecast);
}

static bool push(Writer *base, const Batch *batch) {
    Hdf5Writer *writer = (Hdf5Writer *)base;
    return result_columns_append(&writer->columns, batch) &&
           (!writer->early.is_open || early_write(&writer->early, &writer->columns));
}

static void destroy(Writer *base) {
    Hdf5Writer *writer = (Hdf5Writer *)base;
    image_free(&writer->image);
    early_close(&writer->early);
    result_columns_free(&writer->columns);
    free(writer->totals);
    free(writer->before);
    buffer_free(&writer->layouts);
    free(writer);
}

static Writer *create(const WriteJob *job) {
    Hdf5Writer *writer = compressor_check(job->ctx, job->compression) ? allocate(job->ctx, 1, sizeof *writer) : NULL;
    if (!writer)
        return NULL;
    *writer = (Hdf5Writer){.writer = {push, commit, destroy},
                           .job = job,
                           .image.file.arena.ctx = job->ctx,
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
                                         .compresses = true,
                                         .create = create,
                                         .expect = expect,
                                         .is_marked = file_is_hdf5,
                                         .find_foreign = result_find_foreign,
                                         .read_digest = read_digest};
