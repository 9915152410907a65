// A compound dataset: a column for each member, and for each member of a nested compound.
#include "io/layout/columns.h"

static bool describe(Description *description, hid_t dataset) {
    return add_dataset(description, dataset, (Placement){NULL, "", COLUMN_PLAIN}) && attach_masks(description);
}

const Layout compound_layout = {"compound dataset", H5I_DATASET, dataset_is_compound, describe};
