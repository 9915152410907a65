// Cuts a result's datasets into chunks, and compresses them on all ranks. chunker.c has the method.
#pragma once

#include "formats/hdf5/result/compressor.h"
#include "formats/hdf5/result/drain.h"
#include "formats/hdf5/result/image.h"

// This rank's chunks.
typedef struct {
    Compressor compressor;
    Store *store;  // their bytes, end to end in one bucket
    Buffer chunks; // a StoredChunk for each
} Chunks;

// The rows in a chunk of such a dataset.
uint64_t chunk_rows_for(const DatasetLayout *dataset);

// Whatever it returns, call chunks_free().
bool chunks_init(Context *ctx, Chunks *chunks, Compression compression);
void chunks_free(Chunks *chunks);

// Collective. Empties a column into the chunks. `before` is what the lower ranks have of it.
bool chunks_add_column(Chunks *chunks, ResultColumns *columns, uint32_t column, const ColumnLayout *layout,
                       ColumnShare before);

// Once each has its place.
bool chunks_write(Chunks *chunks, SharedFile *file);
