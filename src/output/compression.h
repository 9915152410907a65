// What --compress says.
#pragma once

#include "base/context.h"

typedef enum { COMPRESS_NOTHING, COMPRESS_GZIP, COMPRESS_ZSTD } CompressionMethod;

typedef struct {
    CompressionMethod method;
    int level;
} Compression;

enum { USUAL_GZIP_LEVEL = 4 }; // h5py's

// Reads METHOD[:LEVEL], or NULL for no compression.
bool compression_parse(Context *ctx, const char *text, Compression *compression);
