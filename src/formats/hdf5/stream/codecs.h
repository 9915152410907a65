// The compressors that HDF5 lacks and relmr reads by itself, each through a library that a build may be without.
#pragma once

#include "base/bytes.h"

typedef enum {
    UNPACK_DONE,
    UNPACK_NO_ROOM,
    UNPACK_DAMAGED,
    UNPACK_NO_MEMORY,
    UNPACK_UNSUPPORTED, // by this build of the codec's library
} Unpacked;

typedef struct {
    int filter; // its number in HDF5's registry
    const char *name;
    const char *library;
    const char *package; // Debian's
    // Takes the room at `target` in `size`, and leaves there what it used. NULL in a build without the library.
    Unpacked (*unpack)(Bytes packed, char *target, size_t *size);
} Codec;

enum { FILTER_LZF = 32000, FILTER_BLOSC = 32001, FILTER_ZSTANDARD = 32015, CODEC_COUNT = 3 };

extern const Codec CODECS[CODEC_COUNT];

// NULL for any other filter.
const Codec *codec_of_filter(int filter);

// The compressors that this build reads by itself, as in "deflate, LZF, Zstandard".
const char *codecs_built_in(void);

// What an outcome says of a chunk, as in "is damaged".
const char *unpack_problem(Unpacked outcome);
