// A compound dataset: a column for each member, and for each member of a nested compound.
#include "io/layout/columns.h"

static bool recognise(Arena *arena, hid_t dataset) {
    (void)arena;
    return dataset_is_compound(dataset);
}

static bool describe(Description *description, hid_t dataset) {
    return add_dataset(description, dataset, (Placement){.suffix = ""}) && attach_masks(description);
}

const Layout compound_layout = {"compound dataset", H5I_DATASET, recognise, describe, NULL};
