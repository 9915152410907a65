// The column of one dimension of a grid.
#pragma once

#include "table/grid/grid.h"

// Start one zeroed.
typedef struct {
    Context *ctx;
    ArrayRequest source;
    uint32_t axis;
    uint64_t extent;
    bool is_index;
    uint64_t first; // of those that are held
    uint64_t end;
    Vector held;
    VectorBuffer held_room;
    Arena text;
    VectorBuffer spread; // over a window
    VectorBuffer chosen;
    uint64_t uniform; // the coordinate, if the first `uniform_rows` of `spread` all have one
    uint32_t uniform_rows;
} Coordinates;

// It can be opened again, and then reuses its memory.
void coordinates_open(Context *ctx, Coordinates *coordinates, const Piece *piece, const WantedColumn *wanted);
void coordinates_free(Coordinates *coordinates);

// The coordinates from `first` to `end`, until the next call.
bool coordinates_view(Coordinates *coordinates, uint64_t first, uint64_t end, Vector *vector);

// As read() of a PieceReader, for a window within the tile.
bool coordinates_read(Coordinates *coordinates, const Tile *tile, const RowChoice *rows, Vector *vector);
