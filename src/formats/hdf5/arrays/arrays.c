#include "formats/hdf5/arrays/arrays.h"

#include "formats/hdf5/describe/far_times.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/file/element.h"
#include "formats/hdf5/layout/cf_times.h"
#include "formats/hdf5/layout/group.h"
#include "formats/hdf5/layout/netcdf.h"
#include "formats/hdf5/layout/netcdf_conventions.h"
#include "formats/hdf5/result/format.h"
#include "formats/hdf5/stream/chunks.h"

#include <errno.h>

_Static_assert(MOST_AXES == H5S_MAX_RANK, "ranks differ");

// What cannot be opened may be an array, and says what is wrong once it is named.
static bool add_if_array(Arena *arena, hid_t group, const char *path, const char *link, StringList *paths) {
    const hid_t child = H5Oopen(group, link, H5P_DEFAULT);
    const bool is_array = child < 0 || (H5Iget_type(child) == H5I_DATASET && dataset_has_rows(child) &&
                                        !netcdf_lacks_values(arena, child));
    hdf5_release(child);
    return !is_array || string_list_add(arena, paths, arena_printf(arena, "%s/%s", path_before(path, "/"), link));
}

static bool find_arrays(Arena *arena, const TableFile *table, const char *path, StringList *paths) {
    const InputFile *file = table->handle;
    const hid_t object = object_open(arena, file, path);
    StringList links = {0};
    bool ok = object >= 0 && (H5Iget_type(object) == H5I_GROUP ? group_links(arena, file, path, object, &links)
                                                               : string_list_add(arena, paths, path));
    Hdf5Error refusal;
    hdf5_watch_reads(&refusal);
    for (uint32_t i = 0; ok && i < links.count; i++)
        ok = add_if_array(arena, object, path, links.items[i], paths);
    hdf5_release(object);
    return hdf5_end_watch(arena->ctx, file->name, &refusal) && ok;
}

static void take_scale(Arena *arena, hid_t scale, const char *path, ArrayAxis *axis) {
    axis->identity = path;
    axis->name = path ? strrchr(path, '/') + 1 : NULL;
    axis->coordinate = netcdf_lacks_values(arena, scale) ? NULL : path;
}

// A coordinate of several dimensions cannot have scales, so netCDF-4 lists the numbers of its dimensions instead.
static void take_numbered_dimension(Arena *arena, const InputFile *file, const char *path, int64_t number,
                                    ArrayAxis *axis) {
    const char *parent = arena_copy(arena, path, (size_t)(strrchr(path, '/') - path));
    const hid_t group = parent ? H5Oopen(file->id, *parent ? parent : "/", H5P_DEFAULT) : H5I_INVALID_HID;
    StringList links = {0};
    for (uint32_t i = 0; (i > 0 || (group >= 0 && group_links(arena, file, parent, group, &links))) && i < links.count;
         i++) {
        const hid_t child = H5Oopen(group, links.items[i], H5P_DEFAULT);
        if (attribute_is(arena, child, "CLASS", "DIMENSION_SCALE") &&
            attribute_integer(arena, child, "_Netcdf4Dimid", -1) == number)
            take_scale(arena, child, arena_printf(arena, "%s/%s", parent, links.items[i]), axis);
        hdf5_release(child);
    }
    hdf5_release(group);
}

static void name_axes(Arena *arena, const InputFile *file, hid_t dataset, const char *path, ArrayShape *shape) {
    const Attribute labels = attribute_read(arena, dataset, "DIMENSION_LABELS");
    const Attribute numbers = attribute_read(arena, dataset, "_Netcdf4Coordinates");
    const bool is_scale = attribute_is(arena, dataset, "CLASS", "DIMENSION_SCALE");
    for (uint32_t i = 0; i < shape->rank; i++) {
        ArrayAxis *axis = &shape->axes[i];
        const hid_t scale = attribute_follow(arena, dataset, "DIMENSION_LIST", i);
        errno = 0; // HDF5's search for a path keeps no error
        const char *scale_path = scale >= 0 ? object_path(arena, scale) : NULL;
        if (scale_path)
            take_scale(arena, scale, scale_path, axis);
        else if (scale >= 0)
            record_failure(arena->ctx, STATUS_FAILED, "cannot find a dimension of %s:%s: %s", file->name, path,
                           errno ? strerror(errno) : "the file may be damaged");
        else if (is_scale && i == 0)
            take_scale(arena, dataset, path, axis);
        else if (is_scale && numbers.kind == TYPE_INT32 && i < numbers.count)
            take_numbered_dimension(arena, file, path, ((const int32_t *)numbers.values)[i], axis);
        hdf5_release(scale);
        const Bytes label =
            labels.kind == TYPE_STRING && i < labels.count ? ((const Bytes *)labels.values)[i] : (Bytes){0};
        axis->name = label.size > 0 ? label.data : axis->name;
        axis->identity = axis->identity ? axis->identity : axis->name;
    }
}

static bool read_shape(Arena *arena, const TableFile *table, const char *path, ArrayShape *shape) {
    const InputFile *file = table->handle;
    const hid_t dataset = object_open(arena, file, path);
    if (dataset < 0)
        return false;
    Hdf5Error refusal;
    hdf5_watch_reads(&refusal);
    hsize_t extents[H5S_MAX_RANK];
    Chunking chunking = {0};
    const hid_t space = H5Dget_space(dataset);
    const hid_t creation = H5Dget_create_plist(dataset);
    const int rank = H5Sget_simple_extent_dims(space, extents, NULL);
    const bool has_chunks = H5Pget_layout(creation) == H5D_CHUNKED && chunking_describe(dataset, creation, &chunking) &&
                            chunking.rank == rank && chunking_is_read_whole(&chunking);
    *shape = (ArrayShape){.rank = rank > 0 ? (uint32_t)rank : 0, .holds_characters = netcdf_holds_characters(dataset)};
    for (uint32_t i = 0; i < shape->rank; i++)
        shape->axes[i] = (ArrayAxis){.extent = extents[i], .chunk = has_chunks ? chunking.extents[i] : 0};
    name_axes(arena, file, dataset, path, shape);
    hdf5_release(creation);
    hdf5_release(space);
    hdf5_release(dataset);
    return hdf5_end_watch(arena->ctx, file->name, &refusal) && !failed(arena->ctx);
}

static const char *cells_problem(Description *found, hid_t dataset) {
    const hid_t type = H5Dget_type(dataset);
    const bool is_indirect = type_is_indirect(type);
    hdf5_release(type);
    const char *mask = arena_printf(found->arena, "%s" RESULT_MASK_SUFFIX, found->path);
    return is_indirect                                  ? "its cells vary in length, which those of a grid cannot"
           : mask && link_exists(found->file->id, mask) ? "it has a mask, so read it as a table and unnest() it"
                                                        : NULL;
}

static bool describe_dataset(Description *found, hid_t dataset, ArrayUse use) {
    Arena *arena = found->arena;
    const hid_t space = H5Dget_space(dataset);
    const bool joins_characters =
        use == ARRAY_OF_STRINGS ||
        (use == ARRAY_OF_COORDINATES && netcdf_holds_characters(dataset) && H5Sget_simple_extent_ndims(space) == 2);
    hdf5_release(space);
    const WantedDataset wanted = {.name = netcdf_variable_name(arena, strrchr(found->path, '/') + 1),
                                  .suffix = "",
                                  .take = joins_characters ? TAKE_CHARACTERS : TAKE_ROW,
                                  .by_cell = use != ARRAY_OF_COORDINATES};
    if (dataset_is_compound(dataset)) {
        Hdf5Column *column = add_column(found, wanted.name, COLUMN_PLAIN, NO_LENGTH);
        return column && (column->common.problem = "it is a compound, and a grid takes plain datasets");
    }
    if (!wanted.name || !add_dataset(found, dataset, wanted))
        return false;
    Hdf5Column *column = found->columns;
    if (!column->common.problem && wanted.by_cell)
        column->common.problem = cells_problem(found, dataset);
    const bool is_variable = netcdf_is_variable(arena, dataset);
    if (is_variable && !column->common.problem && kind_is_number(column->common.type.kind))
        apply_netcdf_conventions(arena, dataset, column);
    if (!take_cf_times(found, is_variable ? NUMBERS_UNPACKED : NUMBERS_AS_STORED))
        return false;
    if (!wanted.by_cell)
        find_far_times(found);
    return true;
}

static bool describe(PieceDescription *piece, ArrayUse use) {
    Description found = description_of(piece);
    const hid_t dataset = object_open(piece->arena, found.file, found.path);
    if (dataset < 0)
        return false;
    Hdf5Error refusal;
    hdf5_watch_reads(&refusal);
    const bool ok = describe_dataset(&found, dataset, use);
    hdf5_release(dataset);
    return hdf5_end_watch(piece->arena->ctx, found.file->name, &refusal) && ok && description_hand_over(&found, piece);
}

const ArrayFormat hdf5_array_format = {find_arrays, read_shape, describe, hdf5_cells_open};
