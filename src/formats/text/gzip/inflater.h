// Inflates a gzip file (RFC 1952) of any number of members, from its start or from a point within it.
#pragma once

#include "base/memory.h"

#include <zlib.h>

#define GZIP_MARK "\x1F\x8B"

typedef struct {
    Context *ctx;
    const char *name;
    int descriptor;
    uint64_t size;
} GzipFile;

// Where inflating can begin: at the start of a member, or at that of a block inside one.
typedef struct {
    uint64_t text_offset;
    uint64_t file_offset;
    bool is_inside;
    int bits;     // of the byte before `file_offset`, that belong to the block
    Bytes window; // the text before it, which the block may refer to
} GzipPoint;

typedef enum { GZIP_BETWEEN_MEMBERS, GZIP_IN_MEMBER, GZIP_IN_BARE_BLOCKS, GZIP_AT_END } GzipState;

// Start one with only its file set. It must not move.
typedef struct {
    GzipFile file;
    z_stream stream;
    GzipState state;
    uint64_t loaded; // the offset of the first byte that the stream has not been given
    uint64_t text_offset;
    Buffer input;
} Inflater;

static inline uint64_t inflater_file_offset(const Inflater *inflater) {
    return inflater->loaded - inflater->stream.avail_in;
}

bool inflater_start(Inflater *inflater, const GzipPoint *point);

// Makes `target` go on from where `source` is.
bool inflater_copy(Inflater *target, Inflater *source);

// Gives at most `size` bytes, and perhaps none. It stops at the end of a member, and with Z_BLOCK at that of a block.
// The checksum of each member that it has from its start is verified.
bool inflater_step(Inflater *inflater, char *target, size_t size, int flush);
void inflater_free(Inflater *inflater);

bool gzip_refuse(const GzipFile *file, const char *cause);
bool gzip_read(const GzipFile *file, uint64_t offset, void *target, size_t size);
