// A piece is a text file, a table in memory, or one group or dataset of an HDF5 file. A table is one or more pieces,
// end to end.
#pragma once

#include "table/files/stamp.h"
#include "table/shape.h"

// The length of what has none: a scalar dataset, or a link that leads nowhere.
#define NO_LENGTH UINT64_MAX

typedef struct {
    const char *file;
    const char *path;
    FileStamp stamp; // of an HDF5 file, when it was described
    uint32_t shape;
    const uint64_t *lengths; // of each column of its shape
    struct TextPiece *text;  // both are NULL in an HDF5 file
    struct MemoryTable *memory;
} Piece;

// What a pattern matched, but that lacks the rest of the path.
typedef struct {
    const char *first; // as FILE:PATH
    uint32_t count;
} SkippedPlaces;

// The pieces behind a reference, in order.
typedef struct {
    Shape *shapes;
    uint32_t shape_count;
    Piece *pieces;
    uint32_t piece_count;
    const char **files; // also those behind links, virtual datasets and external storage; may repeat
    uint32_t file_count;
    SkippedPlaces skipped_files;
    SkippedPlaces skipped_groups;
} Survey;

// For messages, as "%s%s%s": a path and a suffix without a doubled slash.
static inline const char *path_before(const char *path, const char *suffix) {
    return strcmp(path, "/") == 0 && suffix[0] == '/' ? "" : path;
}
