#include "formats/hdf5/layout/layout.h"

#include "base/limits.h"
#include "formats/hdf5/describe/columns.h"

#include <search.h>
#include <stdlib.h>

// A writer's own layout comes before the plain one that would also accept it.
static const TableLayout *const layouts[] = {&result_layout,      &pandas_fixed_layout, &pandas_table_layout,
                                             &anndata_layout,     &vaex_layout,         &arkouda_column_layout,
                                             &arkouda_layout,     &matlab_layout,       &matlab_variable_layout,
                                             &netcdf_layout,      &nwb_layout,          &openpmd_constant_layout,
                                             &openpmd_layout,     &group_layout,        &astropy_layout,
                                             &old_anndata_layout, &compound_layout,     &dataset_layout};

static const TableLayout *layout_of(Arena *arena, hid_t object) {
    for (size_t i = 0; i < COUNT_OF(layouts); i++)
        if (layouts[i]->object == H5Iget_type(object) && layouts[i]->recognise(arena, object))
            return layouts[i];
    return NULL;
}

bool layout_describe(Description *description) {
    Arena *arena = description->arena;
    const InputFile *file = description->file;
    const hid_t object = object_open(arena, file, description->path);
    if (object < 0)
        return false;
    Hdf5Error refusal;
    hdf5_watch_reads(&refusal);
    const TableLayout *layout = layout_of(arena, object);
    description->layout = layout ? layout->name : NULL;
    const bool ok = layout ? layout->describe(description, object)
                           : fail(arena->ctx, STATUS_FAILED, "%s:%s is a named type, not a group or a dataset",
                                  file->name, description->path);
    hdf5_release(object);
    return hdf5_end_watch(arena->ctx, file->name, &refusal) && ok && !failed(arena->ctx);
}

typedef struct {
    Arena *arena;
    const InputFile *file;
    StringList *paths;
    void *seen; // a tsearch() tree of ObjectKey
} Search;

static int compare_keys(const void *left, const void *right) {
    return memcmp(left, right, sizeof(ObjectKey));
}

// False too after a failure.
static bool first_visit(Search *search, hid_t object) {
    const ObjectKey key = object_key(object);
    const ObjectKey *copy = arena_copy(search->arena, &key, sizeof key);
    const ObjectKey *const *found = copy ? tsearch(copy, &search->seen, compare_keys) : NULL;
    return found ? *found == copy : fail(search->arena->ctx, STATUS_FAILED, "out of memory, listing tables");
}

static bool holds_columns(Arena *arena, const TableLayout *layout, hid_t group, const StringList *links) {
    bool found = false;
    for (uint32_t i = 0; !found && i < links->count; i++) {
        const hid_t child = H5Oopen(group, links->items[i], H5P_DEFAULT);
        found = child >= 0 && layout->classify(arena, links->items[i], child) == CHILD_COLUMN;
        hdf5_release(child);
    }
    return found;
}

static bool search_object(Search *search, hid_t object, const char *path, int depth, StringList *later);

// Soft and external links wait in `later`, so that a table is listed under its own name and not under an alias.
static bool search_group(Search *search, const TableLayout *layout, hid_t group, const char *path, int depth,
                         StringList *later) {
    StringList links = {0};
    bool ok =
        group_links(search->arena, search->file, path, group, &links) &&
        (!holds_columns(search->arena, layout, group, &links) || string_list_add(search->arena, search->paths, path));
    for (uint32_t i = 0; ok && i < links.count; i++) {
        const char *child_path = arena_printf(search->arena, "%s/%s", path_before(path, "/"), links.items[i]);
        if (!child_path || !link_is_hard(group, links.items[i])) {
            ok = string_list_add(search->arena, later, child_path);
            continue;
        }
        const hid_t child = H5Oopen(group, links.items[i], H5P_DEFAULT);
        // What cannot be opened may be a table, and opening it as one says what is wrong.
        if (child < 0)
            ok = string_list_add(search->arena, search->paths, child_path);
        else if (layout->classify(search->arena, links.items[i], child) == CHILD_OTHER)
            ok = search_object(search, child, child_path, depth + 1, later);
        hdf5_release(child);
    }
    return ok;
}

static bool search_object(Search *search, hid_t object, const char *path, int depth, StringList *later) {
    reading_step(search->arena->ctx);
    const TableLayout *layout = layout_of(search->arena, object);
    if (!layout || layout == &dataset_layout || (layout->object == H5I_DATASET && !dataset_has_rows(object)))
        return true;
    if (depth > LIMIT_NESTING)
        return fail(search->arena->ctx, STATUS_FAILED, "groups in %s are nested more than %d deep; name a path",
                    search->file->name, LIMIT_NESTING);
    if (!first_visit(search, object))
        return !failed(search->arena->ctx);
    return layout->classify ? search_group(search, layout, object, path, depth, later)
                            : string_list_add(search->arena, search->paths, path);
}

bool layout_find_tables(Arena *arena, const InputFile *file, StringList *paths) {
    Search search = {.arena = arena, .file = file, .paths = paths};
    StringList starts = {0};
    hid_t *held = NULL; // a linked file keeps its object keys only while it stays open
    uint32_t held_count = 0;
    Hdf5Error refusal;
    hdf5_watch_reads(&refusal);
    bool ok = string_list_add(arena, &starts, "/");
    while (ok && held_count < starts.count) {
        hid_t *grown = arena_grow(arena, held, held_count, sizeof *held);
        if (!grown)
            break;
        held = grown;
        const char *path = starts.items[held_count];
        const hid_t object = held[held_count++] = H5Oopen(file->id, path, H5P_DEFAULT);
        ok = object < 0 || search_object(&search, object, path, 0, &starts);
        if (object >= 0 && H5Iget_type(object) != H5I_GROUP) {
            hdf5_release(object);
            held[held_count - 1] = H5I_INVALID_HID;
        }
    }
    for (uint32_t i = 0; i < held_count; i++)
        hdf5_release(held[i]);
    tdestroy(search.seen, leave_to_arena);
    return hdf5_end_watch(arena->ctx, file->name, &refusal) && !failed(arena->ctx);
}
