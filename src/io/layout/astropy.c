// An astropy Table: a compound whose members NAME.mask are masks, and YAML about its columns in a dataset beside it.
#include "io/hdf5/attribute_values.h"
#include "io/layout/group.h"

static bool recognise(Arena *arena, hid_t dataset) {
    if (!dataset_is_compound(dataset))
        return false;
    const char *path = object_path(arena, dataset);
    const char *metadata = path ? arena_printf(arena, "%s." ASTROPY_METADATA, path) : NULL;
    return (metadata && link_exists(dataset, metadata)) || has_attribute_named(dataset, ASTROPY_METADATA);
}

static bool describe(Description *description, hid_t dataset) {
    return compound_layout.describe(description, dataset);
}

const Layout astropy_layout = {"astropy table", H5I_DATASET, recognise, describe, NULL};
