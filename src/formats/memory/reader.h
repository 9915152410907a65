// This rank's slice of a table in memory, as vectors.
#pragma once

#include "formats/memory/table.h"
#include "table/reader.h"

typedef struct {
    PieceColumn common;
    uint32_t field; // its position in the table's schema
} MemoryColumn;

// Reads from the start of the slice. The piece's detail is its MemoryTable. NULL after a failure.
PieceReader *memory_reader_open(Context *ctx, const ReadRequest *request);
