// HDF5 crashes at shutdown once a file has failed to close, as it does on a full disk. So it never sees the disk: it
// lays the result out in a sparse file in memory, and all but the columns' places is copied to the draft.
//
// HDF5 cannot be told where a dataset goes, but puts each after the last. So columns that were written early are made
// first, without names, and a filler that is dropped again takes up the room before each.
#include "formats/hdf5/result/image.h"

#include "formats/hdf5/file/attributes.h"
#include "formats/hdf5/file/library.h"
#include "formats/hdf5/result/format.h"
#include "formats/hdf5/result/meaning.h"
#include "types/scale.h"
#include "formats/hdf5/file/element.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { ALIGNED_FROM_BYTES = 1 << 20, ALIGNMENT = 4096, COPY_BYTES = 1 << 16 };

typedef struct {
    const WriteJob *job;
    Arena arena;
    uint64_t rows;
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

// A handle to release.
static hid_t stored_type(const ImageBuilder *builder, const ColumnLayout *column) {
    switch (column->kind) {
    case TYPE_BOOL: return H5Tcopy(builder->bool_type);
    case TYPE_INT8: return H5Tcopy(H5T_NATIVE_INT8);
    case TYPE_INT16: return H5Tcopy(H5T_NATIVE_INT16);
    case TYPE_INT32: return H5Tcopy(H5T_NATIVE_INT32);
    case TYPE_INT64: return H5Tcopy(H5T_NATIVE_INT64);
    case TYPE_UINT8: return H5Tcopy(H5T_NATIVE_UINT8);
    case TYPE_UINT16: return H5Tcopy(H5T_NATIVE_UINT16);
    case TYPE_UINT32: return H5Tcopy(H5T_NATIVE_UINT32);
    case TYPE_UINT64: return H5Tcopy(H5T_NATIVE_UINT64);
    case TYPE_FLOAT32: return H5Tcopy(H5T_NATIVE_FLOAT);
    case TYPE_FLOAT64: return H5Tcopy(H5T_NATIVE_DOUBLE);
    case TYPE_STRING: return string_type(column->item_bytes);
    default: return H5I_INVALID_HID;
    }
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

// Sets `offset` to where its values go. An empty dataset has no place, and needs none.
static bool add_dataset(const ImageBuilder *builder, hid_t group, const char *link, hid_t type, const Dataspace *shape,
                        Bytes attributes, uint64_t *offset) {
    const hid_t space = H5Screate_simple(shape->dimensions, shape->extents, NULL);
    const hid_t dataset =
        H5Dcreate2(group, link, type, space, builder->link_properties, builder->dataset_properties, H5P_DEFAULT);
    bool ok = succeeded(builder, dataset) && attributes_restore(builder->job->ctx, attributes, dataset);
    *offset = 0;
    if (ok && shape->extents[0] > 0) {
        *offset = H5Dget_offset(dataset);
        ok = succeeded(builder, *offset == HADDR_UNDEF ? -1 : 0);
    }
    hdf5_release(dataset);
    hdf5_release(space);
    return ok;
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
        const Dataspace shape = shape_of(&schema->fields[i], builder->rows);
        const hid_t type = stored_type(builder, column);
        ok = (end >= column->early_at ||
              add_filler(builder, file, column->early_at - end, &fillers[filler_count++], &end)) &&
             add_nameless(builder, file, type, &shape, &builder->early[i], &column->values_at);
        end = column->values_at + builder->rows * type_items(schema->fields[i].type) * column->item_bytes;
        hdf5_release(type);
    }
    while (filler_count > 0)
        hdf5_release(fillers[--filler_count]);
    return ok;
}

static bool name_early_column(const ImageBuilder *builder, hid_t group, const char *link, hid_t dataset,
                              Bytes attributes) {
    return succeeded(builder, H5Olink(dataset, group, link, builder->link_properties, H5P_DEFAULT)) &&
           attributes_restore(builder->job->ctx, attributes, dataset);
}

static bool add_ragged(const ImageBuilder *builder, hid_t parent, const char *link, Bytes attributes,
                       ColumnLayout *column) {
    const hid_t group = H5Gcreate2(parent, link, builder->link_properties, builder->group_properties, H5P_DEFAULT);
    const Dataspace offsets = {1, {builder->rows + 1}};
    const Dataspace text = {1, {column->text_bytes}};
    const bool ok =
        succeeded(builder, group) && attributes_restore(builder->job->ctx, attributes, group) &&
        add_dataset(builder, group, RESULT_OFFSETS, H5T_NATIVE_INT64, &offsets, (Bytes){0}, &column->values_at) &&
        add_dataset(builder, group, RESULT_BYTES, H5T_NATIVE_UINT8, &text, (Bytes){0}, &column->text_at);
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
    bool ok = succeeded(builder, object);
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
    const Dataspace shape = shape_of(field, builder->rows);
    const MeaningAttributes attributes = meaning_attributes(&builder->arena, field);
    const hid_t type = stored_type(builder, column);
    const bool ok =
        !failed(builder->job->ctx) && succeeded(builder, type) &&
        (column->early_at ? name_early_column(builder, group, link, builder->early[index], attributes.kept)
         : column->ragged ? add_ragged(builder, group, link, attributes.kept, column)
                          : add_dataset(builder, group, link, type, &shape, attributes.kept, &column->values_at)) &&
        (attributes.count == 0 ||
         add_meaning(builder, group, link, &attributes, column->masked && type_is_time(field->type)));
    hdf5_release(type);
    if (!ok || !column->masked)
        return ok;
    const char *mask = arena_printf(&builder->arena, "%s" RESULT_MASK_SUFFIX, link);
    return mask && add_dataset(builder, group, mask, builder->bool_type, &shape, (Bytes){0}, &column->mask_at);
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
    if (!builder->early)
        return succeeded(builder, H5Pset_alignment(access, ALIGNED_FROM_BYTES, ALIGNMENT));
    return succeeded(builder, H5Pset_meta_block_size(access, first_block_bytes(builder->job->schema->count))) &&
           succeeded(builder, H5Pset_small_data_block_size(access, 0));
}

static hid_t create_file(const ImageBuilder *builder, int image) {
    char name[32];
    (void)snprintf(name, sizeof name, "/proc/self/fd/%d", image);
    const hid_t creation = H5Pcreate(H5P_FILE_CREATE);
    const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
    hid_t file = H5I_INVALID_HID;
    // The default driver wants a real path behind the name. The format of 1.8 is the oldest with large attributes.
    if (track_order(builder, creation) && succeeded(builder, H5Pset_fapl_stdio(access)) &&
        succeeded(builder, H5Pset_file_locking(access, false, true)) &&
        succeeded(builder, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V110)) &&
        choose_allocation(builder, access)) {
        file = H5Fcreate(name, H5F_ACC_TRUNC, creation, access);
        (void)succeeded(builder, file);
    }
    hdf5_release(access);
    hdf5_release(creation);
    return file;
}

static bool build_image(const WriteJob *job, int image, uint64_t rows, ColumnLayout *columns) {
    hdf5_silence();
    ImageBuilder builder = {.job = job,
                            .arena = {.ctx = job->ctx},
                            .rows = rows,
                            .link_properties = H5Pcreate(H5P_LINK_CREATE),
                            .group_properties = H5Pcreate(H5P_GROUP_CREATE),
                            .dataset_properties = H5Pcreate(H5P_DATASET_CREATE),
                            .bool_type = H5Tenum_create(H5T_NATIVE_INT8),
                            .text_type = string_type(H5T_VARIABLE)};
    for (uint32_t i = 0; !builder.early && i < job->schema->count; i++)
        builder.early = columns[i].early_at ? ARENA_NEW(&builder.arena, hid_t, job->schema->count) : NULL;
    const hid_t file = !failed(job->ctx) && set_properties(&builder) ? create_file(&builder, image) : H5I_INVALID_HID;
    const bool added = file >= 0 && (!builder.early || place_early_columns(&builder, file, columns)) &&
                       add_result(&builder, file, columns);
    for (uint32_t i = 0; builder.early && i < job->schema->count; i++)
        if (builder.early[i] > 0)
            hdf5_release(builder.early[i]);
    const bool closed = file >= 0 && succeeded(&builder, H5Fclose(file));
    hdf5_release(builder.text_type);
    hdf5_release(builder.bool_type);
    hdf5_release(builder.dataset_properties);
    hdf5_release(builder.group_properties);
    hdf5_release(builder.link_properties);
    arena_free(&builder.arena);
    return added && closed;
}

typedef struct {
    uint64_t start;
    uint64_t end;
} Extent;

static bool copy_extent(SharedFile *file, int image, Extent extent) {
    char block[COPY_BYTES];
    Stretch stretch = stretch_open(file, extent.start, extent.end - extent.start);
    bool ok = true;
    while (ok && stretch.offset < extent.end) {
        const ssize_t size =
            pread(image, block, min_u64(sizeof block, extent.end - stretch.offset), (off_t)stretch.offset);
        ok = size > 0 ? stretch_write(&stretch, &(Bytes){block, (size_t)size}, 1)
                      : draft_fail(&file->draft, size ? errno : EIO);
    }
    return ok;
}

static int compare_extents(const void *left, const void *right) {
    return (((const Extent *)left)->start > ((const Extent *)right)->start) -
           (((const Extent *)left)->start < ((const Extent *)right)->start);
}

enum { PLACES_OF_A_COLUMN = 3 };

// The places that the ranks will fill, in order. An empty one lies at offset 0.
static void list_places(const Schema *schema, uint64_t rows, const ColumnLayout *columns, Extent *places) {
    for (size_t i = 0; i < schema->count; i++) {
        const ColumnLayout *column = &columns[i];
        const uint64_t items = rows * type_items(schema->fields[i].type);
        Extent *own = places + i * PLACES_OF_A_COLUMN;
        own[0] = (Extent){column->values_at, column->values_at + (items + column->ragged) * column->item_bytes};
        own[1] = (Extent){column->text_at, column->text_at + (column->ragged ? column->text_bytes : 0)};
        own[2] = (Extent){column->mask_at, column->mask_at + (column->masked ? items : 0)};
    }
    qsort(places, (size_t)schema->count * PLACES_OF_A_COLUMN, sizeof *places, compare_extents);
}

bool image_copy(const WriteJob *job, int image, SharedFile *file, uint64_t rows, const ColumnLayout *columns) {
    const off_t size = lseek(image, 0, SEEK_END);
    if (size < 0 || ftruncate(file->draft.descriptor, size) != 0)
        return draft_fail(&file->draft, errno);
    const size_t count = (size_t)job->schema->count * PLACES_OF_A_COLUMN;
    Extent *places = allocate(job->ctx, count, sizeof *places);
    if (!places)
        return false;
    list_places(job->schema, rows, columns, places);
    bool ok = true;
    for (size_t i = 0; ok && i <= count; i++)
        ok =
            copy_extent(file, image, (Extent){i ? places[i - 1].end : 0, i < count ? places[i].start : (uint64_t)size});
    free(places);
    return ok;
}

// Somewhat more than the file will take.
static uint64_t size_bound(const WriteJob *job, uint64_t rows, const ColumnLayout *columns) {
    uint64_t metadata =
        4 * KIB + strlen(job->target.group) + (job->options->statement ? strlen(job->options->statement) : 0);
    for (uint32_t i = 0; i < job->options->input_count; i++)
        metadata += 64 + strlen(job->options->inputs[i]->reference);
    uint64_t data = 0;
    uint64_t early_end = 0;
    for (uint32_t i = 0; i < job->schema->count; i++) {
        const Field *field = &job->schema->fields[i];
        metadata += 4 * KIB + 4 * strlen(field->name) + (field->origin ? 8 * field->origin->attributes.size : 0);
        metadata += field->type.scale ? 2 * strlen(field->type.scale->text) : 0;
        const uint64_t items = rows * type_items(field->type);
        early_end = columns[i].early_at ? columns[i].early_at + items * columns[i].item_bytes : early_end;
        data += items * ((columns[i].early_at ? 0 : columns[i].item_bytes) + columns[i].masked);
        data += columns[i].ragged ? columns[i].text_bytes : 0;
    }
    return early_end + data + 4 * metadata;
}

int image_build(const WriteJob *job, uint64_t rows, ColumnLayout *columns) {
    const int image = memfd_create("relmr-layout", MFD_CLOEXEC);
    // A limit on the size of files holds in memory too, and must be met here and not inside HDF5.
    if (image < 0 || ftruncate(image, (off_t)size_bound(job, rows, columns)) != 0)
        (void)target_fail_writing(job->ctx, &job->target, errno);
    else if (build_image(job, image, rows, columns))
        return image;
    if (image >= 0)
        (void)close(image);
    return -1;
}
