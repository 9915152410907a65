// From the census of all rows to the columns of a text table.
#pragma once

#include "formats/text/form.h"
#include "formats/text/segments.h"

typedef struct {
    Arena *arena;
    const Segments *segments;
    const Slots *slots;
    ColumnCensus *columns; // for each slot, the same on all ranks
    uint64_t rows;
    bool has_warned;
} Typing;

// Collective. Chooses the decimal mark of the files that have none yet, of which `piece` is the first.
bool typing_choose_decimal(Typing *typing, const TextPiece *piece, char *decimal);

// Collective. The columns of a piece, once the census is settled.
bool typing_schema(Typing *typing, const TextPiece *piece, PieceSchema *schema);
