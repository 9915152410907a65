// AnnData before release 0.7: /obs and /var are compounds, and the labels of a member NAME, if it has any, are in
// /uns/NAME_categories. Nothing but that name ties the two, so the codes are read as they are, with a warning.
#include "formats/hdf5/describe/columns.h"
#include "formats/hdf5/layout/layout.h"

static bool recognise(Arena *arena, hid_t dataset) {
    const char *path = dataset_is_compound(dataset) ? object_path(arena, dataset) : NULL;
    return path && (strcmp(path, "/obs") == 0 || strcmp(path, "/var") == 0 || strcmp(path, "/raw.var") == 0) &&
           link_exists(dataset, "/obs") && link_exists(dataset, "/var") &&
           (link_exists(dataset, "/X") || link_exists(dataset, "/uns"));
}

static bool describe(Description *description, hid_t dataset) {
    Arena *arena = description->arena;
    Buffer coded = {0};
    bool ok = compound_layout.describe(description, dataset);
    for (uint32_t i = 0; ok && i < description->count; i++) {
        Hdf5Column *column = &description->columns[i];
        const char *labels = arena_printf(arena, "/uns/%s_categories", column->common.name);
        if (!labels || !kind_is_integer(column->common.type.kind) || !link_exists(dataset, labels))
            continue;
        column->common.note = arena_printf(arena, "codes for %s", labels);
        ok = buffer_printf(arena->ctx, &coded, "%s\"%s\"", coded.size > 0 ? ", " : "", column->common.name);
    }
    if (ok && coded.size > 0)
        description->warning = arena_printf(
            arena,
            "this file is from AnnData before 0.7, so categories read as their codes: %s; a code is a rowid in "
            "/uns/NAME_categories, and a newer AnnData can write the file again with labels",
            coded.data);
    buffer_free(&coded);
    return ok;
}

const TableLayout old_anndata_layout = {"AnnData before 0.7", H5I_DATASET, recognise, describe, NULL};
