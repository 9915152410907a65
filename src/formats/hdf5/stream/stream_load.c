// Filling a stream's block.
//
// A block is a run of whole rows, as they are stored. It reads ahead as far as stays in the cache, and where a band of
// chunks fits in memory it ends with a band, so that no chunk is decoded twice. Rows may be skipped between blocks, and
// chunks that lie wholly in a gap are never touched. After a failure the block holds no rows.
#include "formats/hdf5/stream/stream.h"

#include "formats/hdf5/stream/transpose.h"
#include "table/files/read_at.h"

#include <assert.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

enum { MOST_INDIRECT_ROWS = 8 * BATCH_ROWS, VIRTUAL_SPAN_BYTES = 16 << 20 };

// A corner or extents in the order of the file.
typedef struct {
    hsize_t axes[H5S_MAX_RANK];
} StoredAxes;

static StoredAxes as_stored(const Stream *stream, const hsize_t *axes) {
    StoredAxes stored;
    if (stream->source.is_transposed)
        reverse_axes(stream->rank, axes, stored.axes);
    else
        memcpy(stored.axes, axes, (size_t)stream->rank * sizeof *axes);
    return stored;
}

static bool lies_by_columns(const Stream *stream, const hsize_t *extents) {
    return stream->source.is_transposed && !block_is_vector(stream->rank, extents);
}

// Zeroed, since what has no storage and no fill value is left untouched.
static char *room_by_columns(const Stream *stream, size_t bytes) {
    Buffer *room = &stream->room->by_columns;
    return buffer_reserve(stream->ctx, room, bytes) ? memset(room->data, 0, bytes) : NULL;
}

static bool read_contiguous_columns(Stream *stream, uint64_t first, uint64_t end) {
    const size_t size = stream->record_bytes;
    const size_t run = (end - first) * size;
    char *columns = room_by_columns(stream, (end - first) * stream->row_bytes);
    for (size_t item = 0; columns && item < stream->row_bytes / size; item++) {
        const uint64_t address = stream->address + (item * stream->extents[0] + first) * size;
        const int error = read_at(stream->descriptor, address, columns + item * run, run);
        if (error != 0)
            return stream_refuse(stream, read_problem(error));
    }
    hsize_t counts[H5S_MAX_RANK];
    memcpy(counts, stream->extents, sizeof counts);
    counts[0] = end - first;
    if (columns)
        transpose_block(stream->rank, counts, size, columns, stream->block.data);
    return columns != NULL;
}

// AMD's processors copy three times slower to a place that is just ahead of the source within a page, as a block from
// malloc() is of a page of the file.
enum { SMALL_PAGE = 4096, SLOW_LEAD = 32 };

static bool read_contiguous(Stream *stream, uint64_t first, uint64_t end) {
    if (lies_by_columns(stream, stream->extents))
        return read_contiguous_columns(stream, first, end);
    const uint64_t address = stream->address + first * stream->row_bytes;
    stream->lead = ((uintptr_t)stream->block.data - address) % SMALL_PAGE < SLOW_LEAD ? SLOW_LEAD : 0;
    const int error =
        read_at(stream->descriptor, address, stream->block.data + stream->lead, (end - first) * stream->row_bytes);
    return error == 0 || stream_refuse(stream, read_problem(error));
}

// HDF5 reads zeros past the end of a file, and says nothing.
bool stream_check_size(const Stream *stream) {
    struct stat status;
    if (fstat(stream->descriptor, &status) != 0)
        return stream_refuse(stream, strerror(errno));
    return (uint64_t)status.st_size >= stream->file_size || stream_refuse(stream, read_problem(READ_CUT_SHORT));
}

static size_t row_bytes_as(const Stream *stream, hid_t type) {
    return stream->row_bytes / stream->record_bytes * H5Tget_size(type);
}

bool stream_read_slab(Stream *stream, hid_t type, const hsize_t *corner, const hsize_t *counts, char *target) {
    const hid_t stored = H5Dget_space(stream->dataset);
    const hid_t memory = stored < 0 ? H5I_INVALID_HID : H5Screate_simple(stream->rank, counts, NULL);
    filters_expect(stream->chunking.sizes);
    bool ok = memory >= 0 && H5Sselect_hyperslab(stored, H5S_SELECT_SET, corner, NULL, counts, NULL) >= 0 &&
              H5Dread(stream->dataset, type, memory, stored, stream->transfer >= 0 ? stream->transfer : H5P_DEFAULT,
                      target) >= 0;
    filters_expect((ChunkSizes){0});
    ok = ok || (stream_check_size(stream) && stream_refuse(stream, hdf5_error().text));
    hdf5_release(memory);
    hdf5_release(stored);
    return ok;
}

static bool read_slab(Stream *stream, hid_t type, uint64_t first, uint64_t end, char *target) {
    hsize_t corner[H5S_MAX_RANK] = {first};
    hsize_t counts[H5S_MAX_RANK];
    memcpy(counts, stream->extents, sizeof counts);
    counts[0] = end - first;
    const bool by_columns = lies_by_columns(stream, counts);
    char *slab = by_columns ? room_by_columns(stream, counts[0] * row_bytes_as(stream, type)) : target;
    if (!slab)
        return false;
    const bool ok =
        stream_read_slab(stream, type, as_stored(stream, corner).axes, as_stored(stream, counts).axes, slab);
    if (ok && by_columns)
        transpose_block(stream->rank, counts, H5Tget_size(type), slab, target);
    return ok;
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

bool stream_refuse_chunk(const Stream *stream, uint64_t row) {
    char cause[64];
    (void)snprintf(cause, sizeof cause, "the chunk at row %llu is damaged", (unsigned long long)row);
    return stream_check_size(stream) && stream_refuse(stream, cause);
}

// HDF5 takes a chunk that a damaged index has lost for one that was never written, and gives fill values.
bool stream_check_chunk(Stream *stream, const hsize_t *corner) {
    if (stream->indexed_rows == UINT64_MAX || chunk_is_stored(stream->dataset, corner))
        return true;
    if (!chunks_all_written(stream->dataset, &stream->chunking, stream->extents)) {
        stream->indexed_rows = UINT64_MAX;
        return true;
    }
    return chunk_is_stored(stream->dataset, corner) || // the first try may have met a failing read
           stream_refuse_chunk(stream, corner[stream->source.is_transposed ? stream->rank - 1 : 0]);
}

static bool check_index(Stream *stream, uint64_t first, uint64_t end) {
    const uint64_t rows = stream->chunking.extents[0];
    hsize_t corner[H5S_MAX_RANK] = {max_u64(stream->indexed_rows, first - first % rows)};
    for (; corner[0] < end; stream->indexed_rows = corner[0] += rows) {
        do {
            if (!stream_check_chunk(stream, as_stored(stream, corner).axes))
                return false;
            if (stream->indexed_rows == UINT64_MAX)
                return true;
        } while (next_tile(stream, corner));
    }
    return true;
}

static bool read_as(Stream *stream, hid_t type, uint64_t first, uint64_t end, char *target) {
    const size_t row_bytes = row_bytes_as(stream, type);
    const uint64_t most = stream->source.library_rows;
    memset(target, 0, (end - first) * row_bytes); // what has no storage and no fill value is left untouched
    for (uint64_t row = first, next = 0; row < end; row = next) {
        next = most ? min_u64(end, round_up(row + 1, most)) : end;
        reading_step(stream->ctx);
        if ((stream->chunking.rank > 0 && !check_index(stream, row, next)) ||
            !read_slab(stream, type, row, next, target + (row - first) * row_bytes))
            return false;
    }
    return true;
}

static bool read_by_library(Stream *stream, uint64_t first, uint64_t end, char *target) {
    return read_as(stream, stream->wanted_type >= 0 ? stream->wanted_type : stream->type, first, end, target);
}

// Leaves the heap IDs of the rows' strings in the room.
static bool read_ids(Stream *stream, uint64_t first, uint64_t end) {
    Buffer *ids = &stream->room->ids;
    ids->size = 0;
    return buffer_extend(stream->ctx, ids, (end - first) * row_bytes_as(stream, stream->id_type)) &&
           read_as(stream, stream->id_type, first, end, ids->data);
}

static bool fetch_string(Stream *stream, const char *id, size_t item_bytes, Bytes *text) {
    const char *problem = heap_fetch(stream->ctx, &stream->global_heap, &stream->room->heap, id, item_bytes, text);
    return !problem || stream_refuse(stream, problem);
}

// For the members of a compound, which HDF5 then reads.
static bool check_strings(Stream *stream, uint64_t first, uint64_t end) {
    const Buffer *ids = &stream->room->ids;
    const size_t id_bytes = heap_id_bytes(&stream->global_heap);
    Buffer sizes = {0};
    bool ok = heap_list_item_bytes(stream->ctx, stream->wanted_type, &sizes) && read_ids(stream, first, end);
    Bytes text;
    for (size_t i = 0; ok && i < ids->size / id_bytes; i++)
        ok = fetch_string(stream, ids->data + i * id_bytes,
                          ((const size_t *)(void *)sizes.data)[i % (sizes.size / sizeof(size_t))], &text);
    buffer_free(&sizes);
    return ok;
}

// The rows of the next block, after one of `rows` that left room.
static uint64_t grown_block_rows(const Stream *stream, uint64_t rows) {
    return clamp_u64(4 * rows, stream->block_rows, MOST_INDIRECT_ROWS);
}

// A sequence has its pointer last, after its length.
static inline char **pointer_of_row(const Stream *stream, uint64_t index) {
    _Static_assert(offsetof(hvl_t, p) + sizeof(char *) == sizeof(hvl_t), "a sequence ends with its pointer");
    return (char **)(void *)(stream->block.data + (index + 1) * stream->row_bytes) - 1;
}

static inline bool copy_string(Stream *stream, const char *id, char **string) {
    Bytes text;
    if (!fetch_string(stream, id, stream->item_bytes, &text) ||
        !(*string = arena_bytes(&stream->heap.arena, text.size + 1)))
        return false;
    *(char *)mempcpy(*string, text.data, text.size) = '\0';
    return true;
}

// For a dataset of one string or sequence a row. Ends the block where its text fills the stream's share. Unless most
// rows are wanted, it keeps only their IDs.
static bool read_strings(Stream *stream, RowNeed need, uint64_t *end) {
    arena_reset(&stream->heap.arena);
    if (!read_ids(stream, need.row, *end))
        return false;
    const char *ids = stream->room->ids.data;
    const size_t id_bytes = heap_id_bytes(&stream->global_heap);
    const uint64_t most = *end - need.row;
    uint64_t rows = 0;
    for (uint64_t bytes = 0; rows < most && (rows < need.least || bytes < stream->share); rows++) {
        const char *id = ids + rows * id_bytes;
        if (stream->row_bytes == sizeof(hvl_t))
            ((hvl_t *)(void *)stream->block.data)[rows].len = heap_id_length(id);
        *pointer_of_row(stream, rows) = NULL;
        if (!need.skips_most && !copy_string(stream, id, pointer_of_row(stream, rows)))
            return false;
        bytes += heap_id_length(id) * stream->item_bytes + 1 + stream->row_bytes + (need.skips_most ? id_bytes : 0);
    }
    stream->block_rows = rows < most ? next_power_of_two(rows + 1) / 2 : grown_block_rows(stream, rows);
    *end = need.row + rows;
    return !need.skips_most || buffer_append(stream->ctx, &stream->ids, ids, rows * id_bytes);
}

static bool fetch_chosen_strings(Stream *stream, const RowChoice *rows) {
    const size_t id_bytes = heap_id_bytes(&stream->global_heap);
    for (uint32_t i = 0; i < rows->count; i++) {
        const uint64_t index = chosen_row(rows, i) - stream->first;
        char **string = pointer_of_row(stream, index);
        if (!*string && !copy_string(stream, stream->ids.data + index * id_bytes, string))
            return false;
    }
    return true;
}

// The sizes of strings are not known ahead, so the number of rows follows what the last block took.
static bool read_indirect(Stream *stream, RowNeed need, uint64_t *end) {
    const uint64_t first = need.row;
    // The IDs of a virtual dataset do not say which of its files they belong to.
    if (stream->id_type < 0 && !stream->source.is_virtual)
        stream->id_type = heap_id_type(&stream->global_heap, stream->wanted_type);
    if (stream->id_type >= 0 && stream->item_bytes > 0)
        return read_strings(stream, need, end);
    if (stream->id_type >= 0 && !check_strings(stream, first, *end))
        return false;
    Heap *heap = &stream->heap;
    for (;;) {
        const uint64_t rows = *end - first;
        arena_reset(&heap->arena);
        heap->bytes = 0;
        heap->limit = rows > need.least ? 2 * stream->share : UINT64_MAX;
        if (!read_by_library(stream, first, *end, stream->block.data))
            return false;
        const uint64_t fitting = (uint64_t)((uint128)rows * stream->share / (heap->bytes + rows * stream->row_bytes));
        stream->block_rows = clamp_u64(next_power_of_two(fitting + 1) / 2, 1, grown_block_rows(stream, rows));
        if (heap->bytes <= heap->limit)
            return true;
        *end = first + max_u64(need.least, stream->block_rows);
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

// Into C order.
static ChunkOutcome decode_chunk(const Stream *stream, const hsize_t *corner, char *target) {
    const Chunking *chunking = &stream->chunking;
    const bool by_columns = lies_by_columns(stream, chunking->extents);
    char *chunk = by_columns ? room_by_columns(stream, chunking->bytes) : target;
    const StoredAxes start = as_stored(stream, corner);
    const ChunkOutcome outcome =
        chunk ? chunk_decode(stream->ctx, stream->dataset, chunking, start.axes, stream->room, chunk) : CHUNK_FAILED;
    if (outcome == CHUNK_DECODED && by_columns)
        transpose_block(stream->rank, chunking->extents, stream->record_bytes, chunk, target);
    return outcome;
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
        reading_step(stream->ctx);
        switch (decode_chunk(stream, corner, decoded)) {
        case CHUNK_DECODED: break;
        case CHUNK_UNAVAILABLE: return read_by_library(stream, first, end, target);
        case CHUNK_DAMAGED: return stream_refuse_chunk(stream, corner[0]);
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
bool stream_limit_sources(Stream *stream, uint64_t bytes) {
    stream->virtual_read += stream->source.is_virtual ? bytes : 0;
    return stream->virtual_read <= max_u64(VIRTUAL_SPAN_BYTES, 4 * stream->cache_bytes) || stream_reopen(stream);
}

static uint64_t block_start(const Stream *stream, RowNeed need) {
    if (stream->wanted_type >= 0)
        return need.row; // the strings of rows that nobody needs could fill the block
    if (stream->band_rows > 1)
        return max_u64(need.earliest, need.row - need.row % stream->band_rows);
    return need.row - need.earliest < stream->block_rows ? need.earliest : need.row;
}

static uint64_t block_end(const Stream *stream, RowNeed need, uint64_t start) {
    uint64_t end = start - start % stream->band_rows + stream->block_rows;
    // Elsewhere each load may decode a chunk far larger than the block.
    if (stream->access == ACCESS_PREAD || stream->band_rows > 1 || stream->wanted_type >= 0)
        end = round_up(min_u64(end, need.enough), stream->band_rows);
    return min_u64(stream->stop, max_u64(end, round_up(need.row + need.least, stream->band_rows)));
}

bool stream_load(Stream *stream, RowNeed need) {
    assert(need.earliest <= need.row && need.least > 0);
    if (need.row > stream->stop || need.least > stream->stop - need.row)
        return stream_refuse(stream, CHANGED_WHILE_READ);
    const uint64_t row = block_start(stream, need);
    uint64_t end = block_end(stream, need, row);
    const uint64_t bytes = (end - row) * stream->row_bytes;
    stream->first = stream->end = stream->ids.size = stream->lead = 0;
    reading_begin(stream->ctx, stream->file->name,
                  stream->file_size + stream->chunking.bytes + stream->source.cache_bytes);
    if (!buffer_reserve(stream->ctx, &stream->block, bytes + SLOW_LEAD) || !stream_limit_sources(stream, bytes))
        return false;
    bool ok = false;
    if (stream->access == ACCESS_PREAD)
        ok = read_contiguous(stream, row, end);
    else if (stream->access == ACCESS_CHUNKS)
        ok = read_chunks(stream, row, end);
    else if (stream->wanted_type >= 0)
        ok = read_indirect(stream, need, &end);
    else
        ok = read_by_library(stream, row, end, stream->block.data);
    if (!ok || (stream->access != ACCESS_PREAD && !stream_check_size(stream)))
        return false;
    assert(row <= need.row && need.row + need.least <= end);
    stream->first = row;
    stream->end = end;
    return true;
}

Records stream_records(Stream *stream, const RowChoice *rows) {
    assert(chosen_row(rows, 0) >= stream->first && chosen_end(rows) <= stream->end);
    if (stream->ids.size > 0 && !fetch_chosen_strings(stream, rows))
        return (Records){0};
    if (rows->start >= stream->first)
        return (Records){stream_row(stream, rows->start), stream->row_bytes, rows->count, rows->offsets};
    // The block starts inside the window.
    if (!buffer_reserve(stream->ctx, &stream->room->places, rows->count * sizeof(uint32_t)))
        return (Records){0};
    uint32_t *places = (void *)stream->room->places.data;
    for (uint32_t i = 0; i < rows->count; i++)
        places[i] = (uint32_t)(chosen_row(rows, i) - stream->first);
    return (Records){stream_row(stream, stream->first), stream->row_bytes, rows->count, places};
}

bool stream_locate_bytes(Stream *stream, uint64_t *offset, uint64_t *size) {
    const hid_t item = H5Tget_class(stream->type) == H5T_VLEN ? H5Tget_super(stream->type) : H5I_INVALID_HID;
    const bool holds_bytes = item >= 0 && H5Tget_size(item) == 1;
    hdf5_release(item);
    if (!holds_bytes || stream->rank != 1 || stream->extents[0] != 1 || stream->source.is_virtual)
        return stream_refuse(stream, "it does not hold one sequence of bytes");
    stream->id_type = heap_value_id_type(&stream->global_heap, stream->type);
    if (!read_ids(stream, 0, 1))
        return false;
    *size = heap_id_length(stream->room->ids.data);
    const char *problem = heap_locate(&stream->global_heap, stream->room->ids.data, offset);
    // HDF5 would keep the unpacked chunk, in which PyTables leaves room for 65,536 values.
    return problem ? stream_refuse(stream, problem) : stream->cache_bytes == 0 || stream_reopen(stream);
}
