// A compound dataset: a column for each member, and for each member of a nested compound.
#include "formats/hdf5/describe/columns.h"
#include "formats/hdf5/describe/masks.h"
#include "formats/hdf5/layout/cf_times.h"
#include "formats/hdf5/layout/layout.h"

static bool recognise(Arena *arena, hid_t dataset) {
    (void)arena;
    return dataset_is_compound(dataset);
}

static bool describe(Description *description, hid_t dataset) {
    return add_dataset(description, dataset, (WantedDataset){.suffix = "", .units_by_member = true}) &&
           attach_masks(description) && take_cf_times(description, NUMBERS_AS_STORED);
}

const TableLayout compound_layout = {"compound dataset", H5I_DATASET, recognise, describe, NULL};
