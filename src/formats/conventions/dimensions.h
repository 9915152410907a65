// netCDF's variables as the columns of one table, each along its first dimension.
#pragma once

#include "table/piece.h"

typedef struct {
    PieceColumn *column;
    const char *dimension; // its name, which no other has
    uint64_t length;
} ColumnAlong;

// Lengths keep most dimensions apart. Where two are equal by chance, their variables must not pass for one table, so
// * takes only those along the one with the most. Sorts `columns`, and may set `warning`.
bool keep_dimensions_apart(Arena *arena, ColumnAlong *columns, uint32_t count, const char **warning);
