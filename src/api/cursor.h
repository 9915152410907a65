// The inside of a cursor, which gives relmr's batches and Arrow's.
#pragma once

#include "api/call.h"
#include "formats/memory/format.h"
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
    Arena lists; // of the batch, as a program gets them
    uint64_t rows_left;
    bool has_failed;
};

// All wanted columns of a table in memory, for the next window of at most `rows` rows.
bool read_window(PieceReader *reader, const ReadRequest *request, uint64_t start, uint32_t *rows, Vector *vectors);

// No rows at the end.
bool cursor_next(relmr_cursor *cursor, Batch *batch);
