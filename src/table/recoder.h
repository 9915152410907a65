// The step from what a piece's reader gives to the values of the table's column. Coded numbers are decoded, a time
// takes the unit of the other pieces, and one that is wanted as it is stored takes the type that --type names. The
// items of a list take the kind of the other pieces, and what --null says.
#pragma once

#include "data/list_builder.h"
#include "table/pieces.h"
#include "table/reader.h"

typedef enum { RECODE_NOTHING, RECODE_TO_TIMES, RECODE_TO_NUMBERS, RECODE_TO_TEXT, RECODE_LISTS } Recoding;

// Start one zeroed. It can be opened again for another piece, and then reuses its memory.
typedef struct {
    Context *ctx;
    const Piece *piece;
    const PieceColumn *stored;
    Type type; // to give
    Recoding recoding;
    TimeDecoder decoder;    // for RECODE_TO_TIMES
    NullValues null_values; // those that may spell a time, or are for the items of lists
    VectorBuffer room;
    Buffer spare; // the text of strings, which numbers are inexact, or the items of a list
    ListBuilder lists;
} Recoder;

// Gives what to ask of the piece's reader.
WantedColumn recoder_open(Context *ctx, Recoder *recoder, const Table *table, uint32_t piece, uint32_t column);
void recoder_free(Recoder *recoder);

static inline bool recoder_is_idle(const Recoder *recoder) {
    return recoder->recoding == RECODE_NOTHING && recoder->null_values.count == 0;
}

// Replaces the reader's vector of `rows` by one that is valid as long, or until the next call.
bool recoder_apply(Recoder *recoder, const RowChoice *rows, Vector *vector);
