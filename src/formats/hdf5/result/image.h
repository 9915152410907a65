// Everything in a result file but the columns' values, and the places that it leaves for those.
#pragma once

#include "formats/hdf5/result/column_layout.h"
#include "formats/hdf5/result/sparse_file.h"
#include "output/stretch.h"
#include "output/writer.h"

typedef struct {
    uint32_t column;
    ResultPart part;
    uint64_t first_row;
    uint64_t size; // compressed
    uint64_t at;   // its offset in the file
} StoredChunk;

// Start one with only its file's context set.
typedef struct {
    SparseFile file;
    Buffer places; // the extents that the ranks will fill
} Image;

// No column of `count` can be written early before this offset. Those that are lie in their order.
uint64_t image_first_early_offset(uint32_t count);

// Lays the file out anew, and fills in the offset of each dataset and chunk. It tries to put values where they are
// already, and puts the chunks of a column in the order in which they are listed.
bool image_build(Image *image, const WriteJob *job, ColumnLayout *columns, StoredChunk *chunks, size_t chunk_count);

// Gives the draft the image's size and metadata.
bool image_copy(Image *image, SharedFile *file);
void image_free(Image *image);
