// The rows of a text piece, as vectors of the table's types.
#pragma once

#include "formats/text/piece.h"
#include "table/reader.h"

// NULL after a failure. The piece has its own rules for --null, by field.
PieceReader *text_reader_open(Context *ctx, const ReadRequest *request);
