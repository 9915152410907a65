// What a layout fills in about one piece.
#pragma once

#include "formats/hdf5/column/column.h"
#include "formats/hdf5/file/file.h"
#include "table/format.h"

// A piece as it is being described. Set the first five members.
typedef struct {
    Arena *arena;
    const InputFile *file;
    const char *path;
    bool with_subgroups;
    bool allow_external;
    const char *layout;  // its name
    const char *warning; // or NULL
    Hdf5Column *columns;
    uint32_t count;
    uint64_t *lengths;      // of each column
    StringList other_files; // that reading it opens
} Description;

Description description_of(const PieceDescription *piece);
// Gives the piece what was found. False if anything has failed.
bool description_hand_over(const Description *found, PieceDescription *piece);
