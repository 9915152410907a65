// Opening a stream, and choosing how to read it. Loading is in stream_load.c.
#include "formats/hdf5/stream/stream.h"

#include "base/budget.h"
#include "formats/hdf5/stream/transpose.h"

#include <errno.h>
#include <sys/stat.h>

enum {
    BLOCK_BYTES = 256 << 10, // still in the cache when the rows are used
    WIDE_BLOCK_BYTES = 4 << 20,
    FEWEST_BAND_SHARES = 2,
    MOST_DECODES = 8, // of one chunk, where a band is too big to hold
    CACHE_SLOTS = 1021,
    FIRST_INDIRECT_ROWS = 64,
};

bool stream_refuse(const Stream *stream, const char *cause) {
    return fail(stream->ctx, STATUS_FAILED, "cannot read %s:%s: %s", stream->file->name, stream->path, cause);
}

// A link may have led to another file than the piece's. The open dataset keeps its descriptor valid.
static bool find_descriptor(Stream *stream) {
    stream->descriptor = file_descriptor(stream->dataset);
    struct stat status;
    if (fstat(stream->descriptor, &status) != 0)
        return stream_refuse(stream, strerror(errno));
    stream->file_size = max_u64(stream->file_size, (uint64_t)status.st_size);
    return true;
}

bool stream_reopen(Stream *stream) {
    hdf5_release(stream->dataset);
    const hid_t access = H5Pcreate(H5P_DATASET_ACCESS);
    const bool ready = access >= 0 && H5Pset_chunk_cache(access, CACHE_SLOTS, stream->cache_bytes, 1) >= 0 &&
                       (!stream->source.beside_file || H5Pset_efile_prefix(access, "${ORIGIN}") >= 0);
    stream->dataset = ready ? H5Dopen2(stream->file->id, stream->path, access) : H5I_INVALID_HID;
    const bool ok = stream->dataset >= 0 || stream_refuse(stream, hdf5_error().text);
    hdf5_release(access);
    stream->virtual_read = 0;
    return ok && find_descriptor(stream);
}

static bool read_extents(Stream *stream) {
    stream->type = H5Dget_type(stream->dataset);
    const hid_t space = stream->type < 0 ? H5I_INVALID_HID : H5Dget_space(stream->dataset);
    stream->rank = space < 0 ? -1 : H5Sget_simple_extent_dims(space, stream->extents, NULL);
    const bool ok = stream->rank >= 0 || stream_refuse(stream, hdf5_error().text);
    hdf5_release(space);
    if (!ok)
        return false;
    if (stream->source.is_transposed)
        reverse_axes(stream->rank, stream->extents, stream->extents);
    stream->row_bytes = stream->record_bytes = H5Tget_size(stream->type);
    for (int i = 1; i < stream->rank; i++)
        stream->row_bytes *= stream->extents[i];
    stream->stop = min_u64(stream->stop, stream->extents[0]);
    return (stream->rank > 0 && stream->row_bytes > 0) || stream_refuse(stream, CHANGED_WHILE_READ);
}

// A power of two, so that the blocks of different columns end together and batches stay whole.
static uint64_t rows_in_block(const Stream *stream) {
    const uint64_t bytes =
        min_u64(stream->share, clamp_u64(BATCH_ROWS * stream->row_bytes, BLOCK_BYTES, WIDE_BLOCK_BYTES));
    return next_power_of_two(bytes / stream->row_bytes + 1) / 2 + (bytes < stream->row_bytes);
}

// How far past its share a stream goes so as to decode each chunk once.
static uint64_t most_band_bytes(const Stream *stream) {
    return stream->share * max_u64(FEWEST_BAND_SHARES, budget_work_bytes(stream->ctx) / SCAN_BYTES);
}

// A band is the chunks that hold the same rows.
static void plan_chunks(Stream *stream, bool indirect) {
    const Chunking *chunking = &stream->chunking;
    const uint64_t rows = chunking->extents[0];
    const uint64_t band_bytes = min_u64(rows, stream->extents[0]) * stream->row_bytes;
    bool tiled = false;
    for (int i = 1; i < stream->rank; i++)
        tiled |= chunking->extents[i] != stream->extents[i];
    if (indirect) {
        // A stored string takes twice the room of its pointer. Tiles may overhang the dataset.
        stream->cache_bytes = chunking->filtered ? 4 * max_u64(band_bytes, chunking->bytes) : 0;
        return;
    }
    if (!chunking->filtered && !tiled && band_bytes > stream->share)
        return; // HDF5 reads part of such a chunk in place
    stream->access = chunking->decodable ? ACCESS_CHUNKS : ACCESS_LIBRARY;
    if (band_bytes <= most_band_bytes(stream)) {
        stream->band_rows = rows;
        stream->block_rows = max_u64(1, stream->block_rows / rows) * rows;
    } else {
        stream->block_rows = max_u64(most_band_bytes(stream), band_bytes / MOST_DECODES) / stream->row_bytes + 1;
    }
}

static bool plan_access(Stream *stream, bool indirect) {
    const hid_t creation = H5Dget_create_plist(stream->dataset);
    const H5D_layout_t layout = creation < 0 ? H5D_LAYOUT_ERROR : H5Pget_layout(creation);
    const bool ok = (layout != H5D_LAYOUT_ERROR &&
                     (layout != H5D_CHUNKED || chunking_describe(stream->dataset, creation, &stream->chunking))) ||
                    stream_refuse(stream, hdf5_error().text);
    stream->block_rows = rows_in_block(stream);
    if (ok && layout == H5D_CHUNKED) {
        if (stream->source.is_transposed)
            reverse_axes(stream->chunking.rank, stream->chunking.extents, stream->chunking.extents);
        plan_chunks(stream, indirect);
        stream->source.library_rows = chunking_library_rows(&stream->chunking, stream->extents);
    } else if (ok && layout == H5D_VIRTUAL) {
        filter_register_all(); // another rank may have been the one to look at its sources
        stream->chunking.sizes = (ChunkSizes){stream->source.least_chunk_bytes, stream->source.cache_bytes};
    } else if (ok && layout == H5D_CONTIGUOUS && !indirect && H5Pget_external_count(creation) == 0 &&
               H5Dget_storage_size(stream->dataset) / stream->row_bytes >= stream->extents[0]) {
        stream->address = H5Dget_offset(stream->dataset); // counts the user block
        stream->access = stream->address == HADDR_UNDEF ? ACCESS_LIBRARY : ACCESS_PREAD;
    }
    hdf5_release(creation);
    return ok;
}

static void *heap_take(size_t size, void *state) {
    Heap *heap = state;
    heap->bytes += size;
    if (heap->bytes <= heap->limit)
        return arena_bytes(&heap->arena, size);
    return buffer_reserve(heap->arena.ctx, &heap->overflow, size) ? heap->overflow.data : NULL;
}

static void heap_leave(void *memory, void *state) {
    (void)memory;
    (void)state;
}

static bool prepare_indirect(Stream *stream) {
    stream->block_rows = FIRST_INDIRECT_ROWS;
    stream->item_bytes = stream->row_bytes == stream->record_bytes ? heap_item_bytes(stream->type) : 0;
    if (!global_heap_find(stream->dataset, &stream->global_heap))
        return stream_refuse(stream, hdf5_error().text);
    stream->transfer = H5Pcreate(H5P_DATASET_XFER);
    if (stream->transfer < 0 ||
        H5Pset_vlen_mem_manager(stream->transfer, heap_take, &stream->heap, heap_leave, NULL) < 0)
        return stream_refuse(stream, hdf5_error().text);
    stream->wanted_type = H5Tget_class(stream->type) == H5T_COMPOUND ? H5Tcreate(H5T_COMPOUND, stream->record_bytes)
                                                                     : H5Tcopy(stream->type);
    return stream->wanted_type >= 0 || stream_refuse(stream, hdf5_error().text);
}

bool stream_open(Context *ctx, Stream *stream, const StreamOptions *options) {
    *stream = (Stream){.ctx = ctx,
                       .file = options->file,
                       .path = options->path,
                       .source = options->source,
                       .room = options->room,
                       .share = options->share,
                       .stop = options->stop,
                       .dataset = H5I_INVALID_HID,
                       .type = H5I_INVALID_HID,
                       .wanted_type = H5I_INVALID_HID,
                       .id_type = H5I_INVALID_HID,
                       .transfer = H5I_INVALID_HID,
                       .access = ACCESS_LIBRARY,
                       .cache_bytes = 4 * options->source.cache_bytes,
                       .band_rows = 1,
                       .block = stream->block,
                       .heap = stream->heap,
                       .ids = stream->ids};
    stream->heap.arena.ctx = ctx;
    if (!stream_reopen(stream) || !read_extents(stream))
        return false;
    const bool indirect = stream->source.take != TAKE_CELLS && type_is_indirect(stream->type);
    const uint64_t cache_bytes = stream->cache_bytes;
    return plan_access(stream, indirect) && (!indirect || prepare_indirect(stream)) &&
           (cache_bytes == stream->cache_bytes || stream_reopen(stream));
}

bool stream_want(Stream *stream, Bytes member) {
    if (stream->wanted_type < 0 || member.size == 0 || H5Tget_member_index(stream->wanted_type, member.data) >= 0)
        return true;
    const int index = H5Tget_member_index(stream->type, member.data);
    const hid_t type = index < 0 ? H5I_INVALID_HID : H5Tget_member_type(stream->type, (unsigned)index);
    const bool ok = (type >= 0 && H5Tinsert(stream->wanted_type, member.data,
                                            H5Tget_member_offset(stream->type, (unsigned)index), type) >= 0) ||
                    stream_refuse(stream, hdf5_error().text);
    hdf5_release(type);
    return ok;
}

void stream_close(Stream *stream) {
    hid_t *const handles[] = {&stream->transfer, &stream->id_type, &stream->wanted_type, &stream->type,
                              &stream->dataset};
    for (size_t i = 0; stream->ctx && i < COUNT_OF(handles); i++) {
        hdf5_release(*handles[i]);
        *handles[i] = H5I_INVALID_HID;
    }
}

void stream_free(Stream *stream) {
    stream_close(stream);
    buffer_free(&stream->block);
    buffer_free(&stream->ids);
    buffer_free(&stream->heap.overflow);
    arena_free(&stream->heap.arena);
}
