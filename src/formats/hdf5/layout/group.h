// The walk over a group of parallel columns, for the layouts that differ from a plain group only in their columns.
#pragma once

#include "formats/hdf5/describe/columns.h"
#include "formats/hdf5/layout/layout.h"

#define ASTROPY_METADATA "__table_column_meta__"

// Embed one as the first member of its owner.
typedef struct ColumnAdder ColumnAdder;
struct ColumnAdder {
    Classify classify;
    bool (*add)(ColumnAdder *adder, Description *description, hid_t object, WantedDataset wanted); // a CHILD_COLUMN
};

// Adds the columns of a group and, where the description wants them, of its subgroups.
bool add_children(Description *description, hid_t group, ColumnAdder *adder);

// As in a plain group, where a column is a dataset with rows that is not a compound.
Child classify_plainly(Arena *arena, const char *link, hid_t child);

// A compound that runs parallel to plain datasets, such as complex numbers, belongs to their table. Any other is a
// table of its own, and is treated like a subgroup.
bool demote_lone_compounds(Description *description);
