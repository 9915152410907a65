// A DynamicTable of NWB or HDMF: a group of parallel datasets. A ragged column X has all its items in the dataset X,
// and where each row's end in X_index.
#include "formats/hdf5/describe/parts.h"
#include "formats/hdf5/file/attribute_values.h"
#include "formats/hdf5/layout/cf_times.h"
#include "formats/hdf5/layout/group.h"

#define INDEX_SUFFIX "_index"

typedef struct {
    ColumnAdder adder;
    hid_t piece;
} Adder;

static bool is_index(Arena *arena, hid_t object) {
    return H5Iget_type(object) == H5I_DATASET && (attribute_is(arena, object, "neurodata_type", "VectorIndex") ||
                                                  attribute_is(arena, object, "data_type", "VectorIndex"));
}

static bool has_index(Arena *arena, hid_t piece, const char *suffix) {
    const char *link = arena_printf(arena, "%s" INDEX_SUFFIX, suffix + 1);
    return link && link_exists(piece, link);
}

// Ragged strings, references or arrays, and lists of lists, stay as their flat datasets and indexes.
static bool add_vector(ColumnAdder *adder, Description *description, hid_t dataset, WantedDataset wanted) {
    Arena *arena = description->arena;
    const hid_t piece = ((const Adder *)adder)->piece;
    const uint32_t first = description->count;
    if (!add_dataset(description, dataset, wanted))
        return false;
    const Part items = {description->columns[first], description->lengths[first]};
    const char *index = arena_printf(arena, "%s" INDEX_SUFFIX, wanted.suffix);
    if (!index || !type_is(items.column.common.type, CLASSES_NUMERIC) || items.column.common.problem ||
        is_index(arena, dataset) || !has_index(arena, piece, wanted.suffix) || has_index(arena, piece, index))
        return !failed(arena->ctx);
    const Part ends = part_placed(description, piece, (WantedDataset){.suffix = index});
    Part lists = part_of_lists(description, &items, &ends, TAKE_ENDS);
    lists.column.common.role = wanted.role;
    description->count = first;
    return add_part(description, wanted.name, &lists);
}

static void hide_indexes(Description *description) {
    for (uint32_t i = 0; i < description->count; i++) {
        const char *index = description->columns[i].items ? description->columns[i].offsets.suffix : NULL;
        for (uint32_t j = 0; index && j < description->count; j++)
            if (description->columns[j].values.suffix && strcmp(description->columns[j].values.suffix, index) == 0)
                description->columns[j].common.role = COLUMN_NESTED;
    }
}

static bool recognise(Arena *arena, hid_t group) {
    return (has_attribute_named(group, "colnames") || has_attribute_named(group, "neurodata_type")) &&
           group_has_child(arena, group, UINT64_MAX, is_index);
}

static bool describe(Description *description, hid_t group) {
    Adder adder = {{classify_plainly, add_vector}, group};
    if (!add_children(description, group, &adder.adder))
        return false;
    hide_indexes(description);
    return take_cf_times(description, NUMBERS_AS_STORED) && demote_lone_compounds(description);
}

const TableLayout nwb_layout = {"NWB table", H5I_GROUP, recognise, describe, classify_plainly};
