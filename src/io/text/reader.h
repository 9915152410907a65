// The rows of a text piece, as vectors of the table's types.
#pragma once

#include "io/text/piece.h"

typedef struct TextReader TextReader;

// `stored[i]` is what to read for a column of `types[i]`, or NULL for a column that the caller fills. Starts at `row`.
TextReader *text_reader_open(Context *ctx, const TextPiece *piece, const PieceColumn *const *stored, const Type *types,
                             uint32_t count, uint64_t row, uint32_t batch_rows);

// Lowers `rows` to what is at hand, which is at least one. The vectors are valid until the next call.
bool text_reader_next(TextReader *reader, uint32_t *rows, Vector *vectors);

// Accepts NULL.
void text_reader_close(TextReader *reader);
