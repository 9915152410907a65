// What a format supplies so that its arrays can be read as grids.
#pragma once

#include "table/format.h"
#include "table/grid/box.h"

typedef struct {
    const char *name;       // of its dimension; or NULL
    const char *identity;   // the same for the same dimension of any array in the file; NULL where only its place tells
    const char *coordinate; // the path of the array that holds its coordinates; or NULL
    uint64_t extent;
    uint64_t chunk; // cells that are decoded together; 0 where any box is read as cheaply
} ArrayAxis;

typedef struct {
    uint32_t rank;
    ArrayAxis axes[MOST_AXES];
    bool holds_characters; // so its last axis may be the length of strings
} ArrayShape;

typedef enum {
    ARRAY_OF_CELLS,
    ARRAY_OF_STRINGS,     // its cells are the runs of characters along its last axis, which then is none of theirs
    ARRAY_OF_COORDINATES, // a column along its first axis, for open_reader()
} ArrayUse;

// The first member of a format's reader of one array.
typedef struct CellReader CellReader;
struct CellReader {
    size_t cell_bytes; // as they are stored
    // Copies the stored cells of a box in C order. Where the array has chunks, the box lies within one.
    bool (*fetch)(CellReader *reader, const Box *box, char *target);
    // Some of the cells that start at `cells`, as read() of a PieceReader gives them. `rows->start` is only for errors.
    bool (*decode)(CellReader *reader, const char *cells, const RowChoice *rows, Vector *vector);
    bool (*finish)(CellReader *reader); // fails if the file has changed
    void (*close)(CellReader *reader);
};

typedef struct ArrayFormat {
    // Adds the path of each array in the group at `path`, or that path itself if it is an array's.
    bool (*find_arrays)(Arena *arena, const TableFile *file, const char *path, StringList *paths);
    bool (*read_shape)(Arena *arena, const TableFile *file, const char *path, ArrayShape *shape);
    // The array at the description's path, as a piece of one column.
    bool (*describe)(PieceDescription *description, ArrayUse use);
    // For a request of that column. NULL after a failure.
    CellReader *(*open_cells)(Context *ctx, const ReadRequest *request);
} ArrayFormat;
