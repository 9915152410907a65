// The inside of a cursor, which gives relmr's batches and Arrow's.
#pragma once

#include "api/call.h"
#include "formats/memory/table.h"
#include "relmr/tables.h"

struct relmr_cursor {
    relmr_context *context;
    MemoryTable *table;
    Arena arena;
    relmr_schema schema;
    ReadRequest request;
    PieceReader *reader;
    Vector *vectors;
    uint64_t rows_left;
    bool has_failed;
};

// No rows at the end.
bool cursor_next(relmr_cursor *cursor, Batch *batch);
