// Everything in a result file but the columns' values, and the places that it leaves for those.
#pragma once

#include "output/stretch.h"
#include "output/writer.h"

// Holds no pointers, so that it can be broadcast.
typedef struct {
    TypeKind kind; // as stored
    bool masked;
    bool ragged;         // strings as offsets and bytes
    uint64_t item_bytes; // of a number, a padded string or an offset
    uint64_t text_bytes;
    uint64_t values_at; // these three are offsets in the file
    uint64_t text_at;
    uint64_t mask_at;
} ColumnLayout;

// Gives the draft its size and metadata, and fills in each column's offsets. For rank 0.
bool image_write(const WriteJob *job, SharedFile *file, uint64_t rows, ColumnLayout *columns);
