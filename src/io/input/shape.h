// The columns of a piece: their types, and where their values are stored.
#pragma once

#include "io/table.h"

// Where stored values are, relative to their piece, so that pieces can share one description.
typedef struct {
    const char *suffix;         // added to the piece's path, it names the dataset; NULL when there is no such source
    Bytes member;               // the names down to a compound's member, each ending in a NUL; else empty
    uint64_t cache_bytes;       // the largest chunk behind a virtual dataset
    uint64_t least_chunk_bytes; // and the smallest that is filtered, or 0 if that cannot be told
    bool beside_file;           // its external storage is found from the file's folder
    bool is_virtual;
} Source;

typedef struct {
    const char *name;
    ColumnRole role;
    const char *problem; // why it cannot be read, without the file's name; or NULL
    const char *note;    // what `ls` adds after its type, such as a unit; or NULL
    Type type;
    ColumnOrigin origin;
    uint64_t text_bytes; // a guess at the size of one string
    Source values;
    Source offsets; // when present, `values` holds the bytes of all strings and this holds where each starts
    Source mask;
    bool has_fill;
    Bytes fill; // the item that stands for NULL: a number of the column's kind, a text, or an enum's 64-bit code
} PieceColumn;

// All that describes a piece except its lengths.
typedef struct {
    const char *layout;
    const char *warning; // or NULL
    PieceColumn *columns;
    uint32_t count;
} Shape;

static inline bool piece_column_is_nullable(const PieceColumn *column) {
    return column->has_fill || column->mask.suffix;
}
