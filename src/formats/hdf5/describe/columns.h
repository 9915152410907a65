// What layouts build their columns from.
#pragma once

#include "formats/hdf5/describe/description.h"

// Where a dataset is, and what its columns are called.
typedef struct {
    const char *name; // of its column, or what comes before its members' names; NULL for bare members
    const char *suffix;
    ColumnRole role;
    Take take;            // TAKE_ROW, TAKE_ITEM, TAKE_CHARACTERS or TAKE_CELLS
    bool is_transposed;   // its rows run along its last dimension
    bool by_cell;         // as in DatasetRef
    const char *member;   // the only one to add; or NULL
    bool units_by_member; // it is the whole table, so a list of units has one for each member
} WantedDataset;

// Adds a column, valid until the next is added. NULL after a failure.
Hdf5Column *add_column(Description *description, const char *name, ColumnRole role, uint64_t length);

// Adds a dataset's column, or one for each member if it is a compound.
bool add_dataset(Description *description, hid_t dataset, WantedDataset wanted);

// Opens `link` in `group` and adds it as a dataset; where that fails, adds a column that says why.
bool add_linked_dataset(Description *description, hid_t group, const char *link, WantedDataset wanted);

// Records the attributes of `object` for the column to pass on.
bool take_attributes(Description *description, hid_t object, Hdf5Column *column);

bool dataset_has_rows(hid_t dataset);
bool dataset_is_compound(hid_t dataset);
