// Layouts: the ways in which a table is kept in HDF5 objects. Each has a small reader that lists a piece's columns.
#pragma once

#include "formats/hdf5/describe/description.h"

// What an object is to the group that links to it.
typedef enum {
    CHILD_COLUMN,      // holds the values of one or more columns
    CHILD_BOOKKEEPING, // its writer's own: neither a column nor a table
    CHILD_OTHER,       // may be a table, or hold some
} Child;

typedef Child (*Classify)(Arena *arena, const char *link, hid_t child);

typedef struct {
    const char *name;
    H5I_type_t object; // H5I_GROUP or H5I_DATASET
    bool (*recognise)(Arena *arena, hid_t object);
    bool (*describe)(Description *description, hid_t object);
    Classify classify; // NULL where the object is a table, and all that is below it belongs to that
} TableLayout;

extern const TableLayout result_layout;
extern const TableLayout pandas_fixed_layout;
extern const TableLayout pandas_table_layout;
extern const TableLayout anndata_layout;
extern const TableLayout vaex_layout;
extern const TableLayout arkouda_column_layout;
extern const TableLayout arkouda_layout;
extern const TableLayout matlab_layout;
extern const TableLayout matlab_variable_layout;
extern const TableLayout netcdf_layout;
extern const TableLayout nwb_layout;
extern const TableLayout openpmd_constant_layout;
extern const TableLayout openpmd_layout;
extern const TableLayout group_layout;
extern const TableLayout astropy_layout;
extern const TableLayout old_anndata_layout;
extern const TableLayout compound_layout;
extern const TableLayout dataset_layout;

// Fills in the columns of the object at the description's path, by the first layout that recognises it.
bool layout_describe(Description *description);

// Adds the path of every table in a file, parents before children.
bool layout_find_tables(Arena *arena, const InputFile *file, StringList *paths);
