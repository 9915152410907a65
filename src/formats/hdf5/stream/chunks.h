// Chunks read as they are stored, and decompressed and unshuffled here: much less work than HDF5's own path.
#pragma once

#include "base/memory.h"
#include "formats/hdf5/file/global_heap.h"
#include "formats/hdf5/stream/codecs.h"
#include "formats/hdf5/stream/filters.h"

#include <hdf5.h>

// How a dataset is cut into chunks, and what was done to them.
typedef struct {
    int rank;
    hsize_t extents[H5S_MAX_RANK]; // of a chunk
    size_t bytes;                  // of a decoded chunk
    bool filtered;
    bool decodable;      // by chunk_decode()
    size_t shuffle_size; // 0 when not shuffled
    bool deflated;
    const Codec *codec; // in place of deflate, or NULL
    ChunkSizes sizes;   // for filters_expect()
} Chunking;

// The bytes of one item of a dataset in its file. 0 where references keep that from being known.
uint64_t stored_item_bytes(hid_t dataset);

// Also registers with HDF5 those of its filters that are ours.
bool chunking_describe(hid_t dataset, hid_t creation, Chunking *chunking);

// Whether a reader of boxes takes a chunk as a whole. HDF5 reads part of a large one in place, unless it is filtered.
static inline bool chunking_is_read_whole(const Chunking *chunking) {
    return chunking->filtered || chunking->bytes <= 4 * MIB;
}

// The most rows to ask of H5Dread at once, which takes some KiB for each chunk that it touches. `extents` are the
// dataset's.
uint64_t chunking_library_rows(const Chunking *chunking, const hsize_t *extents);

bool chunk_is_stored(hid_t dataset, const hsize_t *corner);

// Whether the index counts as many chunks as cover `extents`. This walks the whole index.
bool chunks_all_written(hid_t dataset, const Chunking *chunking, const hsize_t *extents);

// Room that all datasets of a scan share. A zeroed one is empty.
typedef struct {
    struct libdeflate_decompressor *inflater;
    Buffer stored;
    Buffer inflated;
    Buffer whole;      // for callers that want only part of a chunk
    Buffer by_columns; // of a transposed dataset, as it is stored
    Buffer ids;        // of strings in the global heap
    Buffer places;     // of the rows that are being decoded
    HeapCache heap;
} ChunkRoom;

void chunk_room_free(ChunkRoom *room);

typedef enum {
    CHUNK_DECODED,
    CHUNK_UNAVAILABLE, // never written, or not to be had this way; HDF5 has the values or the reason
    CHUNK_DAMAGED,
    CHUNK_FAILED, // the cause is in the context
} ChunkOutcome;

// Decodes the chunk that starts at `corner` into `target`.
ChunkOutcome chunk_decode(Context *ctx, hid_t dataset, const Chunking *chunking, const hsize_t *corner, ChunkRoom *room,
                          char *target);
