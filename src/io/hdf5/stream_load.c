// Filling a stream's block.
#include "io/hdf5/stream.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define CUT_SHORT "the file is cut short, or shrank while it was being read"

enum { MOST_INDIRECT_ROWS = 8 * BATCH_ROWS, VIRTUAL_SPAN_BYTES = 16 << 20 };

// Not mmap, since a mapped file that shrinks raises SIGBUS.
static bool read_contiguous(Stream *stream, uint64_t first, uint64_t end) {
    const uint64_t size = (end - first) * stream->row_bytes;
    const uint64_t address = stream->address + first * stream->row_bytes;
    for (uint64_t done = 0; done < size;) {
        const ssize_t got = pread(stream->descriptor, stream->block.data + done, size - done, (off_t)(address + done));
        if (got > 0)
            done += (uint64_t)got;
        else if (got == 0 || errno != EINTR)
            return stream_refuse(stream, got == 0 ? CUT_SHORT : strerror(errno));
    }
    return true;
}

// HDF5 reads zeros past the end of a file, and says nothing.
static bool check_size(const Stream *stream) {
    struct stat status;
    if (fstat(stream->descriptor, &status) != 0)
        return stream_refuse(stream, strerror(errno));
    return (uint64_t)status.st_size >= stream->file_size || stream_refuse(stream, CUT_SHORT);
}

static bool read_by_library(Stream *stream, uint64_t first, uint64_t end, char *target) {
    hsize_t corner[H5S_MAX_RANK] = {first};
    hsize_t counts[H5S_MAX_RANK];
    memcpy(counts, stream->extents, sizeof counts);
    counts[0] = end - first;
    memset(target, 0, counts[0] * stream->row_bytes); // what has no storage and no fill value is left untouched
    const bool indirect = stream->wanted_type >= 0;
    const hid_t stored = H5Dget_space(stream->dataset);
    const hid_t memory = stored < 0 ? H5I_INVALID_HID : H5Screate_simple(stream->rank, counts, NULL);
    filters_expect(stream->chunking.sizes);
    bool ok = memory >= 0 && H5Sselect_hyperslab(stored, H5S_SELECT_SET, corner, NULL, counts, NULL) >= 0 &&
              H5Dread(stream->dataset, indirect ? stream->wanted_type : stream->type, memory, stored,
                      indirect ? stream->transfer : H5P_DEFAULT, target) >= 0;
    filters_expect((ChunkSizes){0});
    ok = ok || (check_size(stream) && stream_refuse(stream, hdf5_error().text));
    hdf5_release(memory);
    hdf5_release(stored);
    return ok;
}

// The sizes of strings are not known ahead, so the number of rows follows what the last block took.
static bool read_indirect(Stream *stream, uint64_t first, uint64_t least, uint64_t *end) {
    Heap *heap = &stream->heap;
    for (;;) {
        const uint64_t rows = *end - first;
        arena_reset(&heap->arena);
        heap->bytes = 0;
        heap->limit = rows > least ? 2 * stream->share : UINT64_MAX;
        if (!read_by_library(stream, first, *end, stream->block.data))
            return false;
        const uint64_t fitting = (uint64_t)((uint128)rows * stream->share / (heap->bytes + rows * stream->row_bytes));
        stream->block_rows = clamp_u64(next_power_of_two(fitting + 1) / 2, 1, min_u64(4 * rows, MOST_INDIRECT_ROWS));
        if (heap->bytes <= heap->limit)
            return true;
        *end = first + max_u64(least, stream->block_rows);
    }
}

// Copies, for each index of `dimension`, the part of a chunk that lies inside the dataset.
static void copy_tile(const Stream *stream, const hsize_t *corner, int dimension, uint64_t count, const char *source,
                      char *target) {
    size_t source_step = stream->record_bytes;
    size_t target_step = stream->record_bytes;
    bool whole = true;
    for (int i = dimension + 1; i < stream->rank; i++) {
        source_step *= stream->chunking.extents[i];
        target_step *= stream->extents[i];
        whole &= stream->chunking.extents[i] == stream->extents[i];
    }
    if (dimension > 0)
        target += corner[dimension] * target_step;
    if (whole) {
        memcpy(target, source, count * source_step);
        return;
    }
    const int next = dimension + 1;
    const uint64_t inside = min_u64(stream->chunking.extents[next], stream->extents[next] - corner[next]);
    if (next < stream->rank - 1) {
        for (uint64_t i = 0; i < count; i++)
            copy_tile(stream, corner, next, inside, source + i * source_step, target + i * target_step);
        return;
    }
    const size_t size = inside * stream->record_bytes;
    target += corner[next] * stream->record_bytes;
    for (uint64_t i = 0; i < count; i++, source += source_step, target += target_step) {
        if (size == sizeof(uint32_t)) // constant sizes become single moves
            memcpy(target, source, sizeof(uint32_t));
        else if (size == sizeof(uint64_t))
            memcpy(target, source, sizeof(uint64_t));
        else
            memcpy(target, source, size);
    }
}

static bool next_tile(const Stream *stream, hsize_t *corner) {
    for (int i = stream->rank - 1; i > 0; i--) {
        corner[i] += stream->chunking.extents[i];
        if (corner[i] < stream->extents[i])
            return true;
        corner[i] = 0;
    }
    return false;
}

static bool refuse_chunk(const Stream *stream, uint64_t row) {
    char cause[64];
    (void)snprintf(cause, sizeof cause, "the chunk at row %llu is damaged", (unsigned long long)row);
    return check_size(stream) && stream_refuse(stream, cause);
}

// Reads rows that lie in one band of chunks.
static bool read_band(Stream *stream, uint64_t first, uint64_t end, char *target) {
    const Chunking *chunking = &stream->chunking;
    hsize_t corner[H5S_MAX_RANK] = {first - first % chunking->extents[0]};
    const size_t extent_bytes = (size_t)(stream->rank - 1) * sizeof(hsize_t);
    const bool in_place =
        end - first == chunking->extents[0] && memcmp(chunking->extents + 1, stream->extents + 1, extent_bytes) == 0;
    if (!in_place && !buffer_reserve(stream->ctx, &stream->room->whole, chunking->bytes))
        return false;
    char *decoded = in_place ? target : stream->room->whole.data;
    const size_t skipped = (first - corner[0]) * (chunking->bytes / chunking->extents[0]);
    do {
        switch (chunk_decode(stream->ctx, stream->dataset, chunking, corner, stream->room, decoded)) {
        case CHUNK_DECODED: break;
        case CHUNK_UNAVAILABLE: return read_by_library(stream, first, end, target);
        case CHUNK_DAMAGED: return refuse_chunk(stream, corner[0]);
        case CHUNK_FAILED: return false;
        }
        if (!in_place)
            copy_tile(stream, corner, 0, end - first, decoded + skipped, target);
    } while (next_tile(stream, corner));
    return true;
}

static bool read_chunks(Stream *stream, uint64_t first, uint64_t end) {
    for (uint64_t row = first; row < end;) {
        const uint64_t band_end = min_u64(end, round_up(row + 1, stream->chunking.extents[0]));
        if (!read_band(stream, row, band_end, stream->block.data + (row - first) * stream->row_bytes))
            return false;
        row = band_end;
    }
    return true;
}

// HDF5 keeps every source that it has read open, each with a chunk cache.
static bool limit_open_sources(Stream *stream, uint64_t bytes) {
    stream->virtual_read += stream->source.is_virtual ? bytes : 0;
    return stream->virtual_read <= max_u64(VIRTUAL_SPAN_BYTES, 4 * stream->cache_bytes) || stream_reopen(stream);
}

bool stream_load(Stream *stream, uint64_t row, uint64_t least) {
    if (row > stream->stop || least > stream->stop - row)
        return stream_refuse(stream, CHANGED_WHILE_READ);
    const uint64_t usual_end = row - row % stream->band_rows + stream->block_rows;
    uint64_t end = min_u64(stream->stop, max_u64(usual_end, round_up(row + least, stream->band_rows)));
    const uint64_t bytes = (end - row) * stream->row_bytes;
    stream->first = stream->end = 0;
    if (!buffer_reserve(stream->ctx, &stream->block, bytes) || !limit_open_sources(stream, bytes))
        return false;
    bool ok = false;
    if (stream->access == ACCESS_PREAD)
        ok = read_contiguous(stream, row, end);
    else if (stream->access == ACCESS_CHUNKS)
        ok = read_chunks(stream, row, end);
    else if (stream->wanted_type >= 0)
        ok = read_indirect(stream, row, least, &end);
    else
        ok = read_by_library(stream, row, end, stream->block.data);
    if (!ok || (stream->access != ACCESS_PREAD && !check_size(stream)))
        return false;
    stream->first = row;
    stream->end = end;
    return true;
}
