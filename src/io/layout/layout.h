// Layouts: the ways in which a table is kept in HDF5 objects. Each has a small reader that lists a piece's columns.
#pragma once

#include "io/hdf5/file.h"
#include "io/input/piece.h"

// A piece as it is being described. Set the first four members.
typedef struct {
    Arena *arena;
    const InputFile *file;
    const char *path;
    bool with_subgroups;
    Shape shape;
    uint64_t *lengths; // of each column
    Names other_files; // that reading it opens
} Description;

typedef struct {
    const char *name;
    H5I_type_t object; // H5I_GROUP or H5I_DATASET
    bool (*recognise)(hid_t object);
    bool (*describe)(Description *description, hid_t object);
} Layout;

extern const Layout result_layout;
extern const Layout group_layout;
extern const Layout compound_layout;
extern const Layout dataset_layout;

// Fills in the columns of the object at the description's path, by the first layout that recognises it.
bool layout_describe(Description *description);

// Adds the path of every table in a file, parents before children.
bool layout_find_tables(Arena *arena, const InputFile *file, Names *paths);
