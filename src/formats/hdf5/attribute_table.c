#include "formats/hdf5/attribute_table.h"

#include "formats/conventions/scalar.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/netcdf.h"
#include "formats/hdf5/layout/netcdf_conventions.h"

static bool find_objects(Arena *arena, const TableFile *file, const char *pattern, StringList *paths,
                         StringList *skipped) {
    return file_match_paths(arena, file->handle, pattern, paths, skipped);
}

typedef struct {
    Arena *arena;
    StringList names;
} NameList;

// These say how the file is put together, and netCDF's own tools hide them.
static herr_t collect_name(hid_t object, const char *name, const H5A_info_t *info, void *state) {
    static const char *const hidden[] = {"DIMENSION_LIST", "REFERENCE_LIST", "_Netcdf4*", "_nc3_strict",
                                         "_NCProperties"};
    (void)object;
    (void)info;
    NameList *list = state;
    reading_step(list->arena->ctx);
    return name_matches_any(name, hidden, COUNT_OF(hidden)) ||
                   string_list_add(list->arena, &list->names, arena_copy(list->arena, name, strlen(name)))
               ? 0
               : -1;
}

// In the order of their creation, where the file tracks that.
static bool add_attributes(Arena *arena, const InputFile *file, const char *path, hid_t object, NamedValues *values) {
    const hid_t creation = H5Iget_type(object) == H5I_GROUP ? H5Gget_create_plist(object) : H5Dget_create_plist(object);
    unsigned order = 0;
    (void)H5Pget_attr_creation_order(creation, &order);
    hdf5_release(creation);
    NameList list = {.arena = arena};
    bool ok =
        H5Aiterate2(object, order ? H5_INDEX_CRT_ORDER : H5_INDEX_NAME, H5_ITER_INC, NULL, collect_name, &list) >= 0 ||
        fail(arena->ctx, STATUS_FAILED, "cannot list the attributes of %s:%s: %s", file->name, path, hdf5_error().text);
    for (uint32_t i = 0; ok && i < list.names.count; i++) {
        const char *name = list.names.items[i];
        ok = named_values_add(arena, values, value_of_attribute(name, attribute_read(arena, object, name)));
    }
    return ok;
}

static bool add_if_scalar(Arena *arena, hid_t object, const char *name, NamedValues *values) {
    const hid_t space = H5Iget_type(object) == H5I_DATASET ? H5Dget_space(object) : H5I_INVALID_HID;
    const bool is_scalar = space >= 0 && H5Sget_simple_extent_type(space) == H5S_SCALAR;
    hdf5_release(space);
    if (!is_scalar)
        return true;
    const AttributeSource source = attribute_source(object);
    const Attribute stored = scalar_dataset_read(arena, object);
    return named_values_add(arena, values,
                            stored.count == 1 ? scalar_variable_value(arena, name, stored, &source,
                                                                      file_is_netcdf(object), netcdf_fill_rule(object))
                                              : value_of_attribute(name, stored));
}

static bool add_scalars(Arena *arena, const InputFile *file, const char *path, hid_t object, NamedValues *values) {
    if (H5Iget_type(object) != H5I_GROUP)
        return add_if_scalar(arena, object, strrchr(path, '/') + 1, values);
    StringList links = {0};
    bool ok = group_links(arena, file, path, object, &links);
    for (uint32_t i = 0; ok && i < links.count; i++) {
        const hid_t child = H5Oopen(object, links.items[i], H5P_DEFAULT);
        ok = child >= 0 ? add_if_scalar(arena, child, links.items[i], values)
                        : named_values_add(arena, values,
                                           (NamedValue){.name = links.items[i],
                                                        .problem = link_fault(arena, object, links.items[i]).problem});
        hdf5_release(child);
    }
    return ok;
}

static bool read_values(Arena *arena, const TableFile *table, const char *path, NamedValues *values) {
    const InputFile *file = table->handle;
    const hid_t object = object_open(arena, file, path);
    if (object < 0)
        return false;
    Hdf5Error refusal;
    hdf5_watch_reads(&refusal);
    const bool ok = add_attributes(arena, file, path, object, values) && add_scalars(arena, file, path, object, values);
    hdf5_release(object);
    return hdf5_end_watch(arena->ctx, file->name, &refusal) && ok;
}

const AttributeFormat hdf5_attribute_format = {find_objects, read_values};
