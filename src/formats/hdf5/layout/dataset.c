// A lone dataset: one column, named after it.
#include "formats/hdf5/describe/columns.h"
#include "formats/hdf5/describe/masks.h"
#include "formats/hdf5/layout/cf_times.h"
#include "formats/hdf5/layout/layout.h"
#include "formats/hdf5/result/format.h"

static bool recognise(Arena *arena, hid_t dataset) {
    (void)arena;
    (void)dataset;
    return true;
}

static bool describe(Description *description, hid_t dataset) {
    const hid_t file = description->file->id;
    const char *mask = arena_printf(description->arena, "%s" RESULT_MASK_SUFFIX, description->path);
    if (!mask ||
        !add_dataset(description, dataset,
                     (WantedDataset){.name = strrchr(description->path, '/') + 1, .suffix = ""}) ||
        !take_cf_times(description, NUMBERS_AS_STORED))
        return false;
    if (H5Lexists(file, mask, H5P_DEFAULT) == 0)
        return true;
    const WantedDataset wanted = {.name = strrchr(mask, '/') + 1, .suffix = RESULT_MASK_SUFFIX, .role = COLUMN_NESTED};
    const bool ok = add_linked_dataset(description, file, mask, wanted) && attach_masks(description);
    // A sibling that is no mask is no part of the table either.
    description->count = 1U + (description->count > 1 && description->columns[1].may_be_mask);
    return ok;
}

const TableLayout dataset_layout = {"dataset", H5I_DATASET, recognise, describe, NULL};
