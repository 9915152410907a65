// The columns of a piece: their types, and where their values are stored.
#pragma once

#include "table/table.h"

// What a column takes from each stored row.
typedef enum {
    TAKE_ROW,
    TAKE_ITEM,       // one of its items, as in a matrix that holds several columns
    TAKE_CHARACTERS, // its bytes, as one string
    TAKE_UNSIGNED,   // its signed integers or 8-bit bitfields, as unsigned integers
    TAKE_BITS,       // for a mask: a stored byte serves eight rows, lowest bit first, and 0 means NULL
    TAKE_STARTS,     // for offsets: there is none after the last string, and each string ends in a NUL
} Take;

// Where stored values are, relative to their piece, so that pieces can share one description.
typedef struct {
    const char *suffix;         // added to the piece's path, it names the dataset; NULL when there is no such source
    Bytes member;               // the names down to a compound's member, each ending in a NUL; else empty
    uint64_t cache_bytes;       // the largest chunk behind a virtual dataset
    uint64_t least_chunk_bytes; // and the smallest that is filtered, or 0 if that cannot be told
    uint64_t library_rows;      // as chunking_library_rows() gives them; 0 for any number
    bool beside_file;           // its external storage is found from the file's folder
    bool is_virtual;
    TypeKind kind; // of what is taken
    Take take;
    uint32_t items; // in a stored row
    uint32_t item;  // for TAKE_ITEM
} DatasetRef;

// netCDF's conventions for stored numbers. The Bytes hold numbers of the stored kind, and may be empty.
typedef struct {
    Bytes missing; // each stands for NULL
    Bytes lowest;  // what is below it is NULL
    Bytes highest;
    TypeKind product_kind; // the float that `stored * scale` is rounded to; TYPE_NULL when there is no scaling
    double scale;
    double offset;
} Packing;

typedef struct PieceColumn {
    const char *name;
    ColumnRole role;
    const char *problem;   // why it cannot be read, without the file's name; or NULL
    const char *note;      // what `ls` adds after its type, such as a unit; or NULL
    const char *time_unit; // what its integers count, such as datetime64[us], on which pieces must agree; or NULL
    Type type;
    ColumnOrigin origin;
    uint64_t text_bytes; // a guess at the size of one string
    DatasetRef values;
    DatasetRef offsets; // when present, `values` holds the bytes of all strings and this holds where each starts
    DatasetRef mask;
    // When present, `values` holds row numbers in this column. One with no source has no rows.
    struct PieceColumn *labels;
    bool has_fill;
    Bytes fill;      // the item that stands for NULL: a number of the stored kind, a text, or an enum's 64-bit code
    bool ends_early; // its dataset is shorter than the column, and the rest is NULL
    Packing packing;
    uint32_t field; // its position in a text file or a table in memory; for an array in text, its first
    bool has_nulls;
    bool is_damaged;  // it has no length, but may well be a column
    bool is_bitfield; // its bools are bytes that could hold more
    bool may_be_mask; // until byte_masks_settle() has seen its values
} PieceColumn;

// All that describes a piece except its lengths.
typedef struct {
    const char *layout;
    const char *warning; // or NULL
    PieceColumn *columns;
    uint32_t count;
} Shape;

static inline bool piece_column_is_nullable(const PieceColumn *column) {
    const Packing *packing = &column->packing;
    return column->has_fill || column->has_nulls || column->mask.suffix || column->ends_early ||
           packing->missing.size + packing->lowest.size + packing->highest.size > 0 ||
           (column->labels && piece_column_is_nullable(column->labels));
}
