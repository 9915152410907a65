// Keeps the rows of a cell that its foreign guests could reach. Those lie at a border, so most rows need no index.
#pragma once

#include "reduce/near/cells/cells.h"

typedef struct {
    RowSink sink;
    const NearCell *cell;
    Extents *extents[2];
    Side side; // of the rows that come
    KeyRange spans[MOST_AXES];
    RowSink *next;
} Shade;

// Takes a zeroed shade, and casts it from the foreign guests of the other side. Its sink then takes the residents of
// `side`, which must be points. It may be cast again, and is freed even when this fails.
bool shade_cast(Shade *shade, const NearCell *cell, Side side, RowSink *next);
void shade_free(Shade *shade);
