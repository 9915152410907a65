// Layouts: the ways in which a table is kept in HDF5 objects. Each has a small reader that lists a piece's columns.
#pragma once

#include "formats/hdf5/file.h"
#include "table/piece.h"

// A piece as it is being described. Set the first five members.
typedef struct {
    Arena *arena;
    const InputFile *file;
    const char *path;
    bool with_subgroups;
    bool allow_external;
    Shape shape;
    uint64_t *lengths; // of each column
    Names other_files; // that reading it opens
} Description;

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
} Layout;

extern const Layout result_layout;
extern const Layout pandas_fixed_layout;
extern const Layout pandas_table_layout;
extern const Layout anndata_layout;
extern const Layout vaex_layout;
extern const Layout arkouda_column_layout;
extern const Layout arkouda_layout;
extern const Layout netcdf_layout;
extern const Layout group_layout;
extern const Layout astropy_layout;
extern const Layout old_anndata_layout;
extern const Layout compound_layout;
extern const Layout dataset_layout;

// Fills in the columns of the object at the description's path, by the first layout that recognises it.
bool layout_describe(Description *description);

// Adds the path of every table in a file, parents before children.
bool layout_find_tables(Arena *arena, const InputFile *file, Names *paths);
