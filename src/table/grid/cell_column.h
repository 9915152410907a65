// The column of one array of a grid.
#pragma once

#include "table/grid/grid.h"

// Start one zeroed.
typedef struct {
    Context *ctx;
    ArrayRequest source;
    const GridArray *array;
    CellReader *reader; // NULL until a cell is needed
    Box box;            // the part of the array that the tile at hand needs
    Box chunks;         // those that the box touches, by their numbers along each axis
    Buffer stored;      // the box's cells, as far as their chunks have been fetched
    Buffer is_fetched;  // for each of those chunks
    uint64_t missing;   // of them
    Buffer spare;       // a chunk's cells, or those of a window
} CellColumn;

// It can be opened again, and then reuses its memory.
void cell_column_open(Context *ctx, CellColumn *cells, const Piece *piece, const WantedColumn *wanted);
void cell_column_free(CellColumn *cells);

// As read() of a PieceReader, for a window within the tile.
bool cell_column_read(CellColumn *cells, const Tile *tile, const RowChoice *rows, Vector *vector);
