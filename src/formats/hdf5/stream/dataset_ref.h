// Which dataset holds some values, and what is known of it before it is opened.
#pragma once

#include "base/bytes.h"
#include "types/type.h"

// What a column takes from each stored row.
typedef enum {
    TAKE_ROW,
    TAKE_ITEM,        // one of its items, as in a matrix that holds several columns
    TAKE_CHARACTERS,  // its characters of 8 or 16 bits, as one string without the blanks at its end
    TAKE_CELLS,       // its reference to a dataset that holds the value; see column/cells.h
    TAKE_SEQUENCE,    // its sequence of varying length, as a list of `kind`
    TAKE_UNSIGNED,    // its signed integers or 8-bit bitfields, as unsigned integers
    TAKE_BITS,        // for a mask: a stored byte serves eight rows, lowest bit first, and 0 means NULL
    TAKE_STARTS,      // for offsets: there is none after the last value, and each string ends in a NUL
    TAKE_ENDS,        // for the offsets of lists: there is none before the first
    TAKE_OBJECT,      // one column of a pickled array, which is the dataset's only value
    TAKE_OBJECT_NAME, // the same as text, whether it is a string or not
} Take;

static inline bool take_is_pickled(Take take) {
    return take == TAKE_OBJECT || take == TAKE_OBJECT_NAME;
}

// Where stored values are, relative to their piece, so that pieces can share one description.
typedef struct {
    const char *suffix;         // added to the piece's path, it names the dataset; NULL when there is no such dataset
    Bytes member;               // the names down to a compound's member, each ending in a NUL; else empty
    uint64_t cache_bytes;       // the largest chunk behind a virtual dataset
    uint64_t least_chunk_bytes; // and the smallest that is filtered, or 0 if that cannot be told
    uint64_t library_rows;      // as chunking_library_rows() gives them; 0 for any number
    bool beside_file;           // its external storage is found from the file's folder
    bool is_virtual;
    bool is_transposed; // see transpose.h
    bool by_cell;       // each cell is a row, as in a grid; or each run of characters along the last axis
    TypeKind kind;      // of what is taken
    Take take;
    uint32_t items; // in a stored row
    uint32_t item;  // which of them, where one is taken
} DatasetRef;
