// Reads a piece that gives all its columns together: a text file, or a table in memory.
#pragma once

#include "table/null_rules.h"
#include "table/shape.h"

// One column to read.
typedef struct {
    const PieceColumn *stored; // NULL for one that the caller fills
    Type type;
    NullValues null_values;
} WantedColumn;

// It and its columns outlive the reader.
typedef struct {
    const WantedColumn *columns;
    uint32_t count;
    uint64_t first_row;
    uint32_t batch_rows;
} ReadRequest;

// The first member of each kind of reader.
typedef struct PieceReader PieceReader;
struct PieceReader {
    // Lowers `rows`, which the piece must still have, to what is at hand. The vectors are valid until the next call.
    bool (*next)(PieceReader *reader, uint32_t *rows, Vector *vectors);
    void (*close)(PieceReader *reader);
};
