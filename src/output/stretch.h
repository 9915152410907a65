// How all ranks write one file, so that each block of it has one writer.
//
// A network file system caches whole pages, and an NFS client writes a whole page back for one changed byte. Two nodes
// that wrote to one page would each put stale zeros over the other's rows. So a rank writes only the blocks that lie
// wholly within a stretch of its own. It keeps the bytes at the stretch's ends, its seams, and at last sends them to
// the rank that the block's number names.
//
// Write-back starts as a stretch grows, so the sync at the end has little to wait for.
//
// Stretches must not overlap, on one rank or between ranks. They may be written in any order.
#pragma once

#include "data/store/partition.h"
#include "output/draft.h"
#include "output/outlet.h"

// The largest page of Linux on x86, Arm and POWER.
enum { FILE_BLOCK_BYTES = 64 << 10 };

typedef struct {
    Draft draft;
    Arena arena;
    Partition seams; // rows of an offset and bytes that lie in one block
} SharedFile;

// Collective. Whatever it returns, call shared_file_close().
bool shared_file_open(Context *ctx, SharedFile *file, const Target *target, const OutputOptions *options);
void shared_file_close(SharedFile *file);

// Collective. Writes the seams, and publishes the draft.
bool shared_file_publish(SharedFile *file);

// Consecutive bytes of the file that one rank supplies, in order.
typedef struct {
    SharedFile *file;
    uint64_t offset; // of the next byte
    uint64_t end;
    uint64_t own_start; // the whole blocks, which this rank writes itself
    uint64_t own_end;
    uint64_t start;
    uint64_t flushed; // write-back has been started up to here
} Stretch;

Stretch stretch_open(SharedFile *file, uint64_t offset, uint64_t size);

// Takes at most READER_SPANS spans.
bool stretch_write(Stretch *stretch, const Bytes *spans, size_t count);

// Bytes that go to two places: they fill the first stretch, and go on in the second.
typedef struct {
    Outlet outlet;
    Stretch first;
    Stretch second;
} StretchPair;

StretchPair stretch_pair(Stretch first, Stretch second);

// As outlet_write_bucket(), to a stretch of the bucket's size.
bool shared_file_write_bucket(SharedFile *file, uint64_t offset, Store *store, uint32_t bucket, uint64_t rows);

// Copies what this rank has written to `stretches` of a file that is given up, each to its offset in `file`.
bool stretches_move(const Stretch *stretches, const uint64_t *offsets, uint32_t count, SharedFile *file);
