// One stored column of one piece, as vectors of the table's type.
#pragma once

#include "formats/hdf5/column/column_part.h"
#include "formats/hdf5/column/whole_column.h"
#include "table/null_rules.h"

// Start one zeroed. It can be opened again after closing, and then reuses its memory.
typedef struct {
    const PieceColumn *stored;
    Type type;
    ColumnPart values;
    ColumnPart offsets;
    ColumnPart mask;
    WholeColumn labels;
    Item *null_items;
    uint32_t null_count;
    Buffer nulls;
    Buffer texts;
    Buffer unpacked;
    Buffer widened;
} ColumnReader;

// The streams that a column opens, at most.
static inline uint32_t column_stream_count(const PieceColumn *stored) {
    return 1U + (stored->offsets.suffix != NULL) + (stored->mask.suffix != NULL);
}

bool column_reader_open(ColumnReader *reader, PieceStreams *piece, const PieceColumn *stored, Type type,
                        NullValues null_values);
void column_reader_close(ColumnReader *reader);
void column_reader_free(ColumnReader *reader);

// Loads data from `row` on, and lowers `rows` to what is at hand, which is at least one.
bool column_reader_load(ColumnReader *reader, uint64_t row, uint32_t *rows);

// Loaded rows, valid until the next call.
bool column_reader_view(ColumnReader *reader, uint64_t row, uint32_t rows, Vector *vector);

// Fails with a message about one row. `value` may be empty.
bool column_reader_refuse(const ColumnReader *reader, uint64_t row, const char *value, const char *cause);

#define VALUE_TOO_LARGE "is larger than the limit of 16 MiB"
