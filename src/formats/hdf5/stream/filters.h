// The codecs as HDF5 filters, for what is read through H5Dread. They only decode.
#pragma once

#include "base/arena.h"

#include <hdf5.h>

// Gives HDF5 our codec for `filter`, if we have one. A filter that the program has already registered stays.
void filter_register(H5Z_filter_t filter);
void filter_register_all(void);

// NULL if chunks with this filter can be read, by us, by HDF5 or by a plugin. `name` is the file's, and may be empty.
const char *filter_problem(Arena *arena, H5Z_filter_t filter, const char *name);

// The bytes that a chunk has once it is decompressed. With a `least` of 0 they cannot be told, and `most` is a guess.
typedef struct {
    uint64_t least;
    uint64_t most;
} ChunkSizes;

// HDF5 does not tell a filter how long a chunk should be, and 1.10 reads past the end of one that comes out short.
// So tell ours before H5Dread, and pass a zeroed value afterwards.
void filters_expect(ChunkSizes sizes);
