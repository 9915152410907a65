// A grid as a piece of a table.
//
// Its rows go tile by tile, and within a tile in C order; the tiles are in C order too. A tile is made of whole chunks,
// so each chunk is decoded once, and memory holds one tile of each array. Those at the far edges are cut short.
#pragma once

#include "table/grid/arrays.h"

typedef struct {
    const char *path;    // NULL for a dimension that has only its index
    PieceColumn *stored; // these three are as the file's own format described it
    size_t stored_size;
    void *detail;
    uint64_t length;        // of a coordinate, whose variable may end before its dimension does
    uint32_t rank;          // the rest is for the arrays of cells
    const uint64_t *axes;   // the grid's, for each of its own
    const uint64_t *chunks; // as in ArrayAxis
} GridArray;

typedef struct {
    const InputFormat *format; // of the file
    uint32_t rank;
    const uint64_t *extents;
    const uint64_t *tile;
    uint32_t count;
    GridArray *arrays; // the coordinates of each axis, and then the arrays of cells
} Grid;

typedef struct {
    PieceColumn common;
    uint32_t array;
} GridColumn;

// As describe(), for the arrays of these names.
bool grid_describe(PieceDescription *description, StringList names);

// The same for open_reader(), find_rows() and find_periods().
PieceReader *grid_reader_open(Context *ctx, const ReadRequest *request);
bool grid_find_rows(Context *ctx, const struct ScanSpec *spec, uint32_t piece, Buffer *ranges);
bool grid_find_periods(Context *ctx, const struct ScanSpec *spec, uint32_t piece, const struct Expr *key,
                       uint64_t mean_rows, Buffer *periods);

// Sets the grid's tile from the chunks of its arrays.
bool grid_choose_tile(Arena *arena, Grid *grid);

typedef struct {
    Box box;
    uint64_t first_row;
    uint64_t end_row;
    uint64_t strides[MOST_AXES]; // the rows from one cell to the next along each axis
} Tile;

void grid_find_tile(const Grid *grid, uint64_t row, Tile *tile);

// One array, as a request to the format of its file. It points into itself.
typedef struct {
    Piece piece;
    WantedColumn wanted;
    ReadRequest request;
} ArrayRequest;

static inline void array_request_init(ArrayRequest *own, const Piece *piece, const WantedColumn *wanted,
                                      uint32_t batch_rows) {
    const Grid *grid = piece->detail;
    const GridArray *array = &grid->arrays[((const GridColumn *)wanted->stored)->array];
    own->piece = (Piece){.format = grid->format,
                         .file = piece->file,
                         .path = array->path ? array->path : piece->path,
                         .stamp = piece->stamp,
                         .lengths = &array->length,
                         .detail = array->detail};
    own->wanted = (WantedColumn){array->path ? array->stored : wanted->stored, wanted->type, wanted->null_values};
    own->request = (ReadRequest){.piece = &own->piece, .columns = &own->wanted, .count = 1, .batch_rows = batch_rows};
}
