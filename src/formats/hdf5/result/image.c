// HDF5 crashes at shutdown once a file has failed to close, as it does on a full disk. So it never sees the disk: it
// lays the result out in a sparse file in memory, and all but the columns' places is copied to the draft.
//
// HDF5 cannot be told where a dataset goes, but puts each after the last. So columns that were written early are made
// first, without names, and a filler that is dropped again takes up the room before each.
#include "formats/hdf5/result/image.h"

#include "formats/hdf5/file/attributes.h"
#include "formats/hdf5/file/element.h"
#include "formats/hdf5/file/library.h"
#include "formats/hdf5/result/format.h"
#include "formats/hdf5/result/meaning.h"
#include "formats/hdf5/stream/codecs.h"
#include "types/scale.h"

#include <errno.h>
#include <unistd.h>

enum { ALIGNED_FROM_BYTES = 1 << 20, ALIGNMENT = 4096, COPY_BYTES = 1 << 16 };

typedef struct {
    const WriteJob *job;
    Arena arena;
    Image *image;
    StoredChunk **chunks; // by column, from the first that is still to be placed
    size_t chunk_count;
    hid_t link_properties;
    hid_t group_properties;
    hid_t dataset_properties;
    hid_t bool_type;
    hid_t text_type; // of our own attributes
    hid_t *early;    // by column: its dataset, if it was written early. NULL if none was
} ImageBuilder;

typedef struct {
    int dimensions;
    hsize_t extents[H5S_MAX_RANK];
} Dataspace;

// Takes the result of an HDF5 call.
static bool succeeded(const ImageBuilder *builder, int64_t result) {
    return result >= 0 || fail(builder->job->ctx, STATUS_FAILED, "cannot lay out '%s': %s", builder->job->target.file,
                               hdf5_error().text);
}

typedef struct {
    uint64_t start;
    uint64_t end;
} Extent;

static bool leave_place(const ImageBuilder *builder, uint64_t offset, uint64_t size) {
    return size == 0 ||
           buffer_append(builder->job->ctx, &builder->image->places, &(Extent){offset, offset + size}, sizeof(Extent));
}

// A handle to release.
static hid_t stored_type(const ImageBuilder *builder, const DatasetLayout *dataset) {
    return dataset->kind == TYPE_STRING
               ? string_type(dataset->row_bytes)
               : H5Tcopy(dataset->kind == TYPE_BOOL ? builder->bool_type : native_type(dataset->kind));
}

static Dataspace shape_of(const Field *field, uint64_t rows) {
    Dataspace shape = {field->type.length ? 2 : 1, {rows, field->type.length}};
    const ColumnOrigin *origin = field->origin;
    if (field->type.length && origin && origin->dimensions > 0 && origin->dimensions < H5S_MAX_RANK) {
        shape.dimensions = (int)origin->dimensions + 1;
        for (uint32_t i = 0; i < origin->dimensions; i++)
            shape.extents[i + 1] = origin->shape[i];
    }
    return shape;
}

// A handle to release.
static hid_t chunk_properties(const ImageBuilder *builder, const DatasetLayout *layout, Dataspace chunk) {
    const Compression compression = builder->job->compression;
    const unsigned level = (unsigned)compression.level;
    const hid_t properties = H5Pcreate(H5P_DATASET_CREATE);
    chunk.extents[0] = layout->chunk_rows;
    if (succeeded(builder, H5Pset_chunk(properties, chunk.dimensions, chunk.extents)) &&
        (shuffled_size(layout) == 1 || succeeded(builder, H5Pset_shuffle(properties))))
        (void)succeeded(builder, compression.method == COMPRESS_GZIP
                                     ? H5Pset_deflate(properties, level)
                                     : H5Pset_filter(properties, FILTER_ZSTANDARD, H5Z_FLAG_OPTIONAL, 1, &level));
    return properties;
}

// Leaves `dataset` open. An empty one has no place, and needs none.
static bool add_dataset(const ImageBuilder *builder, hid_t group, const char *link, const Field *field,
                        DatasetLayout *layout, hid_t *dataset) {
    const Dataspace shape = field ? shape_of(field, layout->rows) : (Dataspace){1, {layout->rows}};
    const hid_t type = stored_type(builder, layout);
    const hid_t space = H5Screate_simple(shape.dimensions, shape.extents, NULL);
    const hid_t properties =
        layout->chunk_rows ? chunk_properties(builder, layout, shape) : H5Pcopy(builder->dataset_properties);
    *dataset = H5Dcreate2(group, link, type, space, builder->link_properties, properties, H5P_DEFAULT);
    bool ok = succeeded(builder, *dataset) && !failed(builder->job->ctx);
    layout->at = ok && layout->rows > 0 && !layout->chunk_rows ? H5Dget_offset(*dataset) : 0;
    ok = ok && succeeded(builder, layout->at == HADDR_UNDEF ? -1 : 0) &&
         (layout->chunk_rows || leave_place(builder, layout->at, layout->rows * layout->row_bytes));
    hdf5_release(properties);
    hdf5_release(space);
    hdf5_release(type);
    return ok;
}

static bool place_chunks(ImageBuilder *builder, size_t column, const hid_t datasets[COLUMN_PARTS]) {
    SparseFile *file = &builder->image->file;
    for (; builder->chunk_count > 0 && (*builder->chunks)->column == column;
         builder->chunks++, builder->chunk_count--) {
        StoredChunk *chunk = *builder->chunks;
        const hsize_t corner[H5S_MAX_RANK] = {chunk->first_row};
        file->last_place = 0;
        if (!succeeded(builder, H5Dwrite_chunk(datasets[chunk->part], H5P_DEFAULT, 0, corner, chunk->size,
                                               SPARSE_PLACEHOLDER)) ||
            !succeeded(builder, file->last_place ? 0 : -1) || !leave_place(builder, file->last_place, chunk->size))
            return false;
        chunk->at = file->last_place;
    }
    return true;
}

static bool add_nameless(const ImageBuilder *builder, hid_t file, hid_t type, const Dataspace *shape, hid_t *dataset,
                         uint64_t *offset) {
    const hid_t space = H5Screate_simple(shape->dimensions, shape->extents, NULL);
    *dataset = H5Dcreate_anon(file, type, space, builder->dataset_properties, H5P_DEFAULT);
    const bool ok = succeeded(builder, *dataset);
    *offset = ok ? H5Dget_offset(*dataset) : 0;
    hdf5_release(space);
    return ok;
}

static bool add_filler(const ImageBuilder *builder, hid_t file, uint64_t size, hid_t *filler, uint64_t *end) {
    const bool ok = add_nameless(builder, file, H5T_NATIVE_UINT8, &(Dataspace){1, {size}}, filler, end);
    *end += size;
    return ok;
}

// The first filler only shows where the values begin.
static bool place_early_columns(ImageBuilder *builder, hid_t file, ColumnLayout *columns) {
    const Schema *schema = builder->job->schema;
    hid_t *fillers = ARENA_NEW(&builder->arena, hid_t, (size_t)schema->count + 1);
    uint32_t filler_count = 0;
    uint64_t end = 0;
    bool ok = fillers && add_filler(builder, file, 1, &fillers[filler_count++], &end);
    for (uint32_t i = 0; ok && i < schema->count; i++) {
        ColumnLayout *column = &columns[i];
        if (!column->early_at)
            continue;
        DatasetLayout *values = &column->parts[PART_VALUES];
        const Dataspace shape = shape_of(&schema->fields[i], values->rows);
        const hid_t type = stored_type(builder, values);
        ok = (end >= column->early_at ||
              add_filler(builder, file, column->early_at - end, &fillers[filler_count++], &end)) &&
             add_nameless(builder, file, type, &shape, &builder->early[i], &values->at) &&
             leave_place(builder, values->at, values->rows * values->row_bytes);
        end = values->at + values->rows * values->row_bytes;
        hdf5_release(type);
    }
    while (filler_count > 0)
        hdf5_release(fillers[--filler_count]);
    return ok;
}

static bool add_ragged(const ImageBuilder *builder, hid_t parent, const char *link, const Field *field,
                       ColumnLayout *column, hid_t datasets[COLUMN_PARTS]) {
    const char *const links[] = {[PART_VALUES] = RESULT_OFFSETS,
                                 [PART_ITEMS] = type_is_list(field->type) ? RESULT_ITEMS : RESULT_BYTES,
                                 [PART_ITEM_MASK] = RESULT_ITEM_MASK};
    const hid_t group = H5Gcreate2(parent, link, builder->link_properties, builder->group_properties, H5P_DEFAULT);
    bool ok = succeeded(builder, group);
    for (ResultPart part = 0; ok && part < COUNT_OF(links); part++)
        ok = !layout_has(column, part) ||
             add_dataset(builder, group, links[part], NULL, &column->parts[part], &datasets[part]);
    hdf5_release(group);
    return ok;
}

// A list of `*count` values, or a scalar when `count` is NULL.
static bool add_attribute(const ImageBuilder *builder, hid_t object, const char *name, hid_t type, const hsize_t *count,
                          const void *values) {
    const hid_t space = count ? H5Screate_simple(1, count, NULL) : H5Screate(H5S_SCALAR);
    const hid_t attribute = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
    const bool ok = succeeded(builder, attribute) &&
                    ((count && *count == 0) || succeeded(builder, H5Awrite(attribute, type, values)));
    hdf5_release(attribute);
    hdf5_release(space);
    return ok;
}

// Older releases of xarray know NaT only as a fill value.
static bool add_meaning(const ImageBuilder *builder, hid_t group, const char *link, const MeaningAttributes *attributes,
                        bool has_missing_times) {
    const hid_t object = H5Oopen(group, link, H5P_DEFAULT);
    bool ok = succeeded(builder, object) && attributes_restore(builder->job->ctx, attributes->kept, object);
    for (size_t i = 0; ok && i < attributes->count; i++)
        ok = add_attribute(builder, object, attributes->items[i].name, builder->text_type, NULL,
                           &attributes->items[i].text);
    ok = ok && (!has_missing_times ||
                add_attribute(builder, object, "_FillValue", H5T_NATIVE_INT64, NULL, &(int64_t){NOT_A_TIME}));
    hdf5_release(object);
    return ok;
}

static bool add_column(ImageBuilder *builder, hid_t group, const char *link, size_t index, ColumnLayout *column) {
    const Field *field = &builder->job->schema->fields[index];
    const MeaningAttributes attributes = meaning_attributes(&builder->arena, field);
    const char *mask = arena_printf(&builder->arena, "%s" RESULT_MASK_SUFFIX, link);
    const bool is_masked = layout_has(column, PART_MASK);
    hid_t datasets[COLUMN_PARTS] = {H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID, H5I_INVALID_HID};
    const bool ok =
        !failed(builder->job->ctx) &&
        (column->early_at
             ? succeeded(builder, H5Olink(builder->early[index], group, link, builder->link_properties, H5P_DEFAULT))
         : layout_is_ragged(column)
             ? add_ragged(builder, group, link, field, column, datasets)
             : add_dataset(builder, group, link, field, &column->parts[PART_VALUES], &datasets[PART_VALUES])) &&
        (attributes.count + attributes.kept.size == 0 ||
         add_meaning(builder, group, link, &attributes, is_masked && type_is_time(field->type))) &&
        (!is_masked || add_dataset(builder, group, mask, field, &column->parts[PART_MASK], &datasets[PART_MASK])) &&
        place_chunks(builder, index, datasets);
    for (ResultPart part = 0; part < COLUMN_PARTS; part++)
        hdf5_release(datasets[part]);
    return ok;
}

static int64_t format_needed(const Schema *schema) {
    for (uint32_t i = 0; i < schema->count; i++)
        if (type_needs_format_2(schema->fields[i].type))
            return RESULT_LATEST_FORMAT;
    return RESULT_PLAIN_FORMAT;
}

static bool add_provenance(ImageBuilder *builder, hid_t group) {
    const OutputOptions *options = builder->job->options;
    const hsize_t count = options->input_count;
    const char **inputs = ARENA_NEW(&builder->arena, const char *, count);
    if (!inputs)
        return false;
    for (size_t i = 0; i < count; i++)
        inputs[i] = options->inputs[i]->reference;
    const int64_t format = format_needed(builder->job->schema);
    const char *version = RELMR_VERSION;
    const char *statement = options->statement ? options->statement : "";
    return add_attribute(builder, group, RESULT_FORMAT_ATTRIBUTE, H5T_NATIVE_INT64, NULL, &format) &&
           add_attribute(builder, group, RESULT_VERSION_ATTRIBUTE, builder->text_type, NULL, &version) &&
           add_attribute(builder, group, RESULT_STATEMENT_ATTRIBUTE, builder->text_type, NULL, &statement) &&
           add_attribute(builder, group, RESULT_DIGEST_ATTRIBUTE, H5T_NATIVE_UINT64, NULL, &options->digest) &&
           add_attribute(builder, group, RESULT_INPUTS_ATTRIBUTE, builder->text_type, &count, inputs);
}

static bool add_columns(ImageBuilder *builder, hid_t group, ColumnLayout *columns) {
    const Field *fields = builder->job->schema->fields;
    const hsize_t count = builder->job->schema->count;
    const char **names = ARENA_NEW(&builder->arena, const char *, count);
    const char **kinds = ARENA_NEW(&builder->arena, const char *, count);
    if (!names || !kinds)
        return false;
    for (size_t i = 0; i < count; i++)
        names[i] = fields[i].name;
    for (size_t i = 0; i < count; i++) {
        Type stored = fields[i].type;
        stored.kind = columns[i].kind;
        kinds[i] = arena_printf(&builder->arena, "%s", type_name(stored).text);
        const char *link = result_link_name(&builder->arena, names, count, i);
        if (!kinds[i] || !link || !add_column(builder, group, link, i, &columns[i]))
            return false;
    }
    return add_attribute(builder, group, RESULT_COLUMNS_ATTRIBUTE, builder->text_type, &count, names) &&
           add_attribute(builder, group, RESULT_KINDS_ATTRIBUTE, builder->text_type, &count, kinds);
}

static bool add_result(ImageBuilder *builder, hid_t file, ColumnLayout *columns) {
    const char *path = builder->job->target.group;
    const hid_t group = strcmp(path, "/") == 0
                            ? H5Gopen2(file, path, H5P_DEFAULT)
                            : H5Gcreate2(file, path, builder->link_properties, builder->group_properties, H5P_DEFAULT);
    const bool ok = succeeded(builder, group) && add_provenance(builder, group) && add_columns(builder, group, columns);
    hdf5_release(group);
    return ok;
}

static bool track_order(const ImageBuilder *builder, hid_t properties) {
    return succeeded(builder, H5Pset_link_creation_order(properties, H5P_CRT_ORDER_TRACKED | H5P_CRT_ORDER_INDEXED));
}

static bool set_properties(const ImageBuilder *builder) {
    return succeeded(builder, H5Pset_create_intermediate_group(builder->link_properties, 1)) &&
           succeeded(builder, H5Pset_char_encoding(builder->link_properties, H5T_CSET_UTF8)) &&
           track_order(builder, builder->group_properties) &&
           succeeded(builder, H5Pset_layout(builder->dataset_properties, H5D_CONTIGUOUS)) &&
           succeeded(builder, H5Pset_alloc_time(builder->dataset_properties, H5D_ALLOC_TIME_EARLY)) &&
           succeeded(builder, H5Pset_fill_time(builder->dataset_properties, H5D_FILL_TIME_NEVER)) &&
           succeeded(builder, H5Tenum_insert(builder->bool_type, "FALSE", &(int8_t){0})) &&
           succeeded(builder, H5Tenum_insert(builder->bool_type, "TRUE", &(int8_t){1}));
}

// Holds the headers of the early columns and their fillers, so that none lands among their values.
static uint64_t first_block_bytes(uint32_t columns) {
    return 4 * KIB + 2 * KIB * columns;
}

uint64_t image_first_early_offset(uint32_t count) {
    return round_up(first_block_bytes(count) + 4 * KIB, FILE_BLOCK_BYTES);
}

static bool choose_allocation(const ImageBuilder *builder, hid_t access) {
    // The nodes of the chunks' index come from few blocks, so that most chunks adjoin.
    if (builder->job->compression.method != COMPRESS_NOTHING)
        return succeeded(builder, H5Pset_meta_block_size(access, clamp_u64(64 * builder->chunk_count, 2 * KIB, MIB)));
    if (!builder->early)
        return succeeded(builder, H5Pset_alignment(access, ALIGNED_FROM_BYTES, ALIGNMENT));
    return succeeded(builder, H5Pset_meta_block_size(access, first_block_bytes(builder->job->schema->count))) &&
           succeeded(builder, H5Pset_small_data_block_size(access, 0));
}

static hid_t create_file(const ImageBuilder *builder, hid_t *driver) {
    const hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t file = H5I_INVALID_HID;
    // The format of 1.8 is the oldest with large attributes.
    if (track_order(builder, creation) &&
        succeeded(builder, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V110)) &&
        choose_allocation(builder, access)) {
        file = sparse_file_create(&builder->image->file, creation, access, driver);
        (void)succeeded(builder, file);
    }
    hdf5_release(access);
    hdf5_release(creation);
    return file;
}

// By column, and then as they are listed.
static int compare_chunks(const void *left, const void *right) {
    const StoredChunk *a = *(const StoredChunk *const *)left;
    const StoredChunk *b = *(const StoredChunk *const *)right;
    return a->column != b->column ? (a->column > b->column ? 1 : -1) : (a > b) - (a < b);
}

static StoredChunk **sort_chunks(Arena *arena, StoredChunk *chunks, size_t count) {
    StoredChunk **sorted = ARENA_NEW(arena, StoredChunk *, count);
    for (size_t i = 0; sorted && i < count; i++)
        sorted[i] = &chunks[i];
    if (sorted)
        qsort((void *)sorted, count, sizeof(StoredChunk *), compare_chunks);
    return sorted;
}

bool image_build(Image *image, const WriteJob *job, ColumnLayout *columns, StoredChunk *chunks, size_t chunk_count) {
    image_free(image);
    hdf5_silence();
    ImageBuilder builder = {.job = job,
                            .arena = {.ctx = job->ctx},
                            .image = image,
                            .chunk_count = chunk_count,
                            .link_properties = H5Pcreate(H5P_LINK_CREATE),
                            .group_properties = H5Pcreate(H5P_GROUP_CREATE),
                            .dataset_properties = H5Pcreate(H5P_DATASET_CREATE),
                            .bool_type = H5Tenum_create(H5T_NATIVE_INT8),
                            .text_type = string_type(H5T_VARIABLE)};
    builder.chunks = sort_chunks(&builder.arena, chunks, chunk_count);
    for (uint32_t i = 0; !builder.early && i < job->schema->count; i++)
        builder.early = columns[i].early_at ? ARENA_NEW(&builder.arena, hid_t, job->schema->count) : NULL;
    hid_t driver = H5I_INVALID_HID;
    const hid_t file = !failed(job->ctx) && set_properties(&builder) ? create_file(&builder, &driver) : H5I_INVALID_HID;
    const bool added = file >= 0 && (!builder.early || place_early_columns(&builder, file, columns)) &&
                       add_result(&builder, file, columns);
    for (uint32_t i = 0; builder.early && i < job->schema->count; i++)
        if (builder.early[i] > 0)
            hdf5_release(builder.early[i]);
    const bool closed = file >= 0 && succeeded(&builder, H5Fclose(file));
    if (driver >= 0)
        (void)H5FDunregister(driver);
    hdf5_release(builder.text_type);
    hdf5_release(builder.bool_type);
    hdf5_release(builder.dataset_properties);
    hdf5_release(builder.group_properties);
    hdf5_release(builder.link_properties);
    arena_free(&builder.arena);
    return added && closed && !failed(job->ctx);
}

static bool copy_extent(const Image *image, SharedFile *file, Extent extent) {
    char block[COPY_BYTES];
    Stretch stretch = stretch_open(file, extent.start, extent.end - extent.start);
    bool ok = true;
    while (ok && stretch.offset < extent.end) {
        const size_t size = min_u64(sizeof block, extent.end - stretch.offset);
        sparse_file_read(&image->file, stretch.offset, size, block);
        ok = stretch_write(&stretch, &(Bytes){block, size}, 1);
    }
    return ok;
}

bool image_copy(Image *image, SharedFile *file) {
    const uint64_t size = image->file.size;
    if (ftruncate(file->draft.descriptor, (off_t)size) != 0)
        return draft_fail(&file->draft, errno);
    Extent *places = (Extent *)image->places.data;
    const size_t count = image->places.size / sizeof *places;
    if (count > 0)
        qsort(places, count, sizeof *places, compare_u64);
    bool ok = true;
    for (size_t i = 0; ok && i <= count; i++)
        ok = copy_extent(image, file, (Extent){i ? places[i - 1].end : 0, i < count ? places[i].start : size});
    return ok;
}

void image_free(Image *image) {
    sparse_file_free(&image->file);
    buffer_free(&image->places);
}
