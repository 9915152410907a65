// Turns the bytes of a chunk into what HDF5's filters would store.
#pragma once

#include "base/memory.h"
#include "output/compression.h"

// Start one with only the first two members set.
typedef struct {
    Context *ctx;
    Compression compression;
    struct libdeflate_compressor *deflater;
    struct ZSTD_CCtx_s *zstandard;
    Buffer shuffled;
    Buffer packed;
} Compressor;

// Refuses a method whose library this build lacks.
bool compressor_check(Context *ctx, Compression compression);

// Shuffles values of `value_bytes`, and compresses them. `packed` lasts until the next call.
bool compressor_run(Compressor *compressor, Bytes chunk, size_t value_bytes, Bytes *packed);
void compressor_free(Compressor *compressor);
