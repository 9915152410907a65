// A piece is one group or dataset of one file. A table is one or more pieces, end to end.
#pragma once

#include "io/table.h"

// Where stored values are, relative to their piece, so that pieces can share one description.
typedef struct {
    const char *suffix;   // added to the piece's path, it names the dataset; NULL when there is no such source
    Bytes member;         // the names down to a compound's member, each ending in a NUL; else empty
    uint64_t cache_bytes; // the largest chunk behind a virtual dataset
    bool beside_file;     // its external storage is found from the file's folder
    bool is_virtual;
} Source;

typedef struct {
    const char *name;
    ColumnRole role;
    const char *problem; // why it cannot be read, without the file's name; or NULL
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

// The length of what has none: a scalar dataset, or a link that leads nowhere.
#define NO_LENGTH UINT64_MAX

typedef struct {
    const char *file;
    const char *path;
    uint32_t shape;
    const uint64_t *lengths; // of each column of its shape
} Piece;

// The pieces behind a reference, in order.
typedef struct {
    Shape *shapes;
    uint32_t shape_count;
    Piece *pieces;
    uint32_t piece_count;
    const char **files; // also those behind links, virtual datasets and external storage; may repeat
    uint32_t file_count;
    const char *first_skipped; // of the files without the path, as FILE:PATH
    uint32_t skipped_count;
} Survey;

// For messages, as "%s%s%s": a path and a suffix without a doubled slash.
static inline const char *path_before(const char *path, const char *suffix) {
    return strcmp(path, "/") == 0 && suffix[0] == '/' ? "" : path;
}
