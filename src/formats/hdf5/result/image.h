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
    uint64_t early_at; // where values have been written already; else 0
} ColumnLayout;

// No column of `count` can be written early before this offset. Those that are lie in their order.
uint64_t image_first_early_offset(uint32_t count);

// Lays the file out in memory, and fills in each column's offsets. It tries to put values where they are already.
// Returns a descriptor to close, or -1 after a failure.
int image_build(const WriteJob *job, uint64_t rows, ColumnLayout *columns);

// Gives the draft the image's size and metadata.
bool image_copy(const WriteJob *job, int image, SharedFile *file, uint64_t rows, const ColumnLayout *columns);
