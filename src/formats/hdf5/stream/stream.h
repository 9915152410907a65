// The rows of one dataset as stored, a block at a time, by the fastest way that its storage allows.
#pragma once

#include "formats/hdf5/file/element.h"
#include "formats/hdf5/file/file.h"
#include "formats/hdf5/stream/chunks.h"
#include "formats/hdf5/stream/dataset_ref.h"
#include "table/grid/box.h"
#include "table/reader.h"

enum { SCAN_BYTES = 16 << 20 }; // the shares of all the streams of a scan

typedef enum {
    ACCESS_PREAD,   // contiguous bytes, straight from the file
    ACCESS_CHUNKS,  // see chunks.h
    ACCESS_LIBRARY, // H5Dread
} Access;

// Where we or HDF5 put the strings and sequences of a block.
typedef struct {
    Arena arena;
    uint64_t bytes; // asked for
    uint64_t limit; // past which they all land in `overflow`, and the block is read again with fewer rows
    Buffer overflow;
} Heap;

// Start one zeroed. It can be opened again after closing, and then reuses its memory.
typedef struct {
    Context *ctx;
    const InputFile *file;
    const char *path; // of the dataset
    DatasetRef source;
    ChunkRoom *room;    // shared with the other streams of the scan
    uint64_t share;     // the memory that it should stay near
    uint64_t stop;      // no row from here on is wanted
    hid_t dataset;      // negative when closed, as are the next four
    hid_t type;         // as stored
    hid_t wanted_type;  // the members to read, when the type is indirect
    hid_t id_type;      // their strings as heap IDs, from the first load on
    hid_t transfer;     // for an indirect type
    int descriptor;     // of its file
    uint64_t file_size; // when opened
    uint64_t address;   // for ACCESS_PREAD
    int rank;
    hsize_t extents[H5S_MAX_RANK]; // with the rows first, as are those of its chunks, even if it is transposed
    size_t record_bytes;           // of one value of `type`
    size_t row_bytes;              // of all records with the same first index
    Access access;
    Chunking chunking;     // its rank is 0 when there are no chunks
    uint64_t indexed_rows; // the chunks of the rows before this need no looking up; all, if some were never written
    uint64_t cache_bytes;  // of HDF5's chunk cache
    uint64_t virtual_read; // bytes since a virtual dataset was last opened
    uint64_t block_rows;   // in a block that reads ahead
    uint64_t band_rows;    // blocks end on a multiple of this
    Buffer block;          // read it through stream_row()
    size_t lead;           // unused bytes at its start
    uint64_t first;        // the block holds the rows from `first` to `end`
    uint64_t end;
    Heap heap;
    Buffer ids; // unless empty, a heap ID for each row of the block, whose pointers are NULL until they are fetched
    GlobalHeap global_heap; // for an indirect type
    size_t item_bytes;      // where each row is one string or sequence, of its items; else 0
} Stream;

typedef struct {
    const InputFile *file;
    const char *path; // of the dataset; must outlive the stream
    DatasetRef source;
    ChunkRoom *room;
    uint64_t share;
    uint64_t stop;
} StreamOptions;

// Whatever the outcome, close it afterwards.
bool stream_open(Context *ctx, Stream *stream, const StreamOptions *options);
void stream_close(Stream *stream);
void stream_free(Stream *stream);

// Opens the dataset anew, which drops HDF5's cached chunks and a virtual dataset's open sources.
bool stream_reopen(Stream *stream);

// Says, before the first load, that a compound's member is needed.
bool stream_want(Stream *stream, Bytes member);

// What a block must hold, and what it may.
typedef struct {
    uint64_t row;      // the first that is needed
    uint64_t least;    // how many are
    uint64_t earliest; // where it had better start, so that the blocks of different datasets end together
    uint64_t enough;   // reading ahead of this row is unlikely to pay
    bool skips_most;   // of the rows on the way, so their strings are better fetched one by one
} RowNeed;

bool stream_load(Stream *stream, RowNeed need);

static inline bool stream_hold(Stream *stream, RowNeed need) {
    return (need.row >= stream->first && need.row + need.least <= stream->end) || stream_load(stream, need);
}

// Where a row that the block holds begins.
static inline char *stream_row(const Stream *stream, uint64_t row) {
    return stream->block.data + stream->lead + (row - stream->first) * stream->row_bytes;
}

// Rows that the block holds, until the next call. Their strings may be fetched only now. `data` is NULL after a
// failure.
Records stream_records(Stream *stream, const RowChoice *rows);

// For a dataset whose only value is a sequence of bytes: where those lie in the file, to be read with `descriptor`.
bool stream_locate_bytes(Stream *stream, uint64_t *offset, uint64_t *size);

// Copies the cells of a box in C order, for a dataset that is neither transposed nor indirect.
bool stream_read_box(Stream *stream, const Box *box, char *target);

// What loading a block and reading a box share. Corners and counts are in the order of the file.
bool stream_read_slab(Stream *stream, hid_t type, const hsize_t *corner, const hsize_t *counts, char *target);
bool stream_check_chunk(Stream *stream, const hsize_t *corner);
bool stream_check_size(const Stream *stream);
bool stream_limit_sources(Stream *stream, uint64_t bytes);
bool stream_refuse_chunk(const Stream *stream, uint64_t row);

// Fails with a message that names the dataset.
bool stream_refuse(const Stream *stream, const char *cause);

#define CHANGED_WHILE_READ "it changed while it was being read"
