// One stored column of one piece, as vectors of the table's type.
#pragma once

#include "data/list_builder.h"
#include "formats/hdf5/column/category_labels.h"
#include "formats/hdf5/column/column_part.h"
#include "table/null_rules.h"

// Start one zeroed. It can be opened again after closing, and then reuses its memory.
typedef struct ColumnReader {
    Context *ctx;
    const Hdf5Column *stored;
    const char *file; // these two are for errors
    const char *path;
    Type type; // to give
    ColumnPart values;
    ColumnPart offsets;
    ColumnPart mask;
    CategoryLabels labels;
    struct ColumnReader *items; // of packed lists, once there have been any
    Buffer bounds;              // theirs, from the first chosen row on
    ListBuilder lists;
    Item *null_items; // what --null names, as far as the piece's type can hold it
    uint32_t null_count;
    Buffer nulls;
    Buffer texts;    // of packed strings or an enum; or cleaned bools
    Buffer unpacked; // values of the piece's type, where the stored ones are codes or scaled
    Buffer widened;  // values of `type`, where that is another
} ColumnReader;

// The streams that a column opens, at most.
static inline uint32_t column_stream_count(const Hdf5Column *stored) {
    return (stored->items ? column_stream_count(stored->items) : 1U) + (stored->offsets.suffix != NULL) +
           (stored->mask.suffix != NULL);
}

bool column_reader_open(ColumnReader *reader, PieceStreams *piece, const Hdf5Column *stored, Type type,
                        NullValues null_values);
void column_reader_close(ColumnReader *reader);
void column_reader_free(ColumnReader *reader);

// As load() and read() of a PieceReader.
bool column_reader_load(ColumnReader *reader, RowChoice *rows);
bool column_reader_view(ColumnReader *reader, const RowChoice *rows, Vector *vector);

// The same for rows that were read by other means, of a column that is one dataset.
bool column_reader_decode(ColumnReader *reader, Records records, const RowChoice *rows, Vector *vector);

// Fails with a message about one row. `value` may be empty.
bool column_reader_refuse(const ColumnReader *reader, uint64_t row, const char *value, const char *cause);

#define VALUE_TOO_LARGE "is larger than the limit of 16 MiB"
