// A chunk is decoded here if its filters are a shuffle, one compressor, or both in that order. It must come out at
// exactly its full size. Whatever cannot be had this way is left to HDF5, which has the fill value or the reason.
#include "formats/hdf5/stream/chunks.h"

#include "formats/hdf5/file/library.h"

#include <libdeflate.h>

enum { CHECKSUM_BYTES = 4, CHUNKS_IN_ONE_READ = 256 };

// The size of a type in the file, where a value of variable length is a count, a heap's address and an index.
// Releases the type.
static size_t stored_size(hid_t type, size_t address_bytes) {
    size_t size = H5Tget_size(type);
    const H5T_class_t kind = H5Tget_class(type);
    if (kind == H5T_VLEN || (kind == H5T_STRING && H5Tis_variable_str(type) > 0)) {
        size = 2 * sizeof(uint32_t) + address_bytes;
    } else if (kind == H5T_ARRAY) {
        const hid_t item = H5Tget_super(type);
        const size_t count = size / max_u64(1, H5Tget_size(item));
        size = count * stored_size(item, address_bytes);
    } else if (kind == H5T_COMPOUND) {
        for (int i = H5Tget_nmembers(type); i > 0; i--) {
            const hid_t member = H5Tget_member_type(type, (unsigned)i - 1);
            size -= H5Tget_size(member);
            size += stored_size(member, address_bytes);
        }
    }
    hdf5_release(type);
    return size;
}

static size_t address_size(hid_t dataset) {
    const hid_t file = H5Iget_file_id(dataset);
    const hid_t creation = H5Fget_create_plist(file);
    size_t bytes = 0;
    (void)H5Pget_sizes(creation, &bytes, NULL);
    hdf5_release(creation);
    hdf5_release(file);
    return bytes;
}

// Only a guess unless `*known`: the size of a reference in the file differs between kinds and releases.
static uint64_t item_bytes(hid_t dataset, bool *known) {
    const hid_t type = H5Dget_type(dataset);
    *known = H5Tdetect_class(type, H5T_REFERENCE) == 0;
    const bool is_plain = H5Tget_class(type) == H5T_INTEGER || H5Tget_class(type) == H5T_FLOAT;
    return stored_size(type, is_plain ? 0 : address_size(dataset));
}

uint64_t stored_item_bytes(hid_t dataset) {
    bool known = false;
    const uint64_t bytes = item_bytes(dataset, &known);
    return known ? bytes : 0;
}

// What our codecs should give, which depends on the filters that ran before them. A chunk may have skipped any.
static ChunkSizes unpacked_sizes(hid_t dataset, hid_t creation, uint64_t items) {
    bool known = false;
    const uint64_t bytes = items * item_bytes(dataset, &known);
    ChunkSizes sizes = {bytes, bytes};
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        size_t count = 0;
        const H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, NULL, &count, NULL, 0, NULL, NULL);
        if (codec_of_filter(filter) && !known)
            sizes.least = 0;
        if (filter == H5Z_FILTER_FLETCHER32)
            sizes.most += CHECKSUM_BYTES;
        else if (filter != H5Z_FILTER_SHUFFLE)
            known = false;
    }
    return sizes;
}

bool chunking_describe(hid_t dataset, hid_t creation, Chunking *chunking) {
    *chunking = (Chunking){0};
    chunking->rank = H5Pget_chunk(creation, H5S_MAX_RANK, chunking->extents);
    const int filters = H5Pget_nfilters(creation);
    unsigned options = 0;
    if (chunking->rank <= 0 || filters < 0 || H5Pget_chunk_opts(creation, &options) < 0)
        return false;
    uint64_t items = 1;
    for (int i = 0; i < chunking->rank; i++)
        items *= chunking->extents[i];
    const hid_t type = H5Dget_type(dataset);
    if (type < 0)
        return false;
    chunking->bytes = items * H5Tget_size(type);
    hdf5_release(type);
    chunking->filtered = filters > 0;
    chunking->decodable = options == 0; // otherwise chunks at the edges are not filtered
    for (int i = 0; i < filters; i++) {
        unsigned parameter = 0;
        size_t count = 1;
        const H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, NULL, &count, &parameter, 0, NULL, NULL);
        const Codec *codec = codec_of_filter(filter);
        const bool compressed = chunking->deflated || chunking->codec;
        filter_register(filter);
        if (filter == H5Z_FILTER_SHUFFLE && i == 0 && parameter > 0)
            chunking->shuffle_size = parameter;
        else if (filter == H5Z_FILTER_DEFLATE && !compressed)
            chunking->deflated = true;
        else if (codec && codec->unpack && !compressed)
            chunking->codec = codec;
        else
            chunking->decodable = false;
    }
    if (chunking->filtered)
        chunking->sizes = unpacked_sizes(dataset, creation, items);
    return chunking->bytes > 0;
}

uint64_t chunking_library_rows(const Chunking *chunking, const hsize_t *extents) {
    uint64_t bands = CHUNKS_IN_ONE_READ;
    for (int i = 1; i < chunking->rank; i++)
        bands /= max_u64(1, round_up(extents[i], chunking->extents[i]) / chunking->extents[i]);
    return max_u64(1, bands) * chunking->extents[0];
}

bool chunk_is_stored(hid_t dataset, const hsize_t *corner) {
    hsize_t size = 0;
    return H5Dget_chunk_storage_size(dataset, corner, &size) >= 0 && size > 0;
}

bool chunks_all_written(hid_t dataset, const Chunking *chunking, const hsize_t *extents) {
    uint64_t covering = 1;
    for (int i = 0; i < chunking->rank; i++)
        covering *= round_up(extents[i], chunking->extents[i]) / chunking->extents[i];
    const hid_t space = H5Dget_space(dataset);
    hsize_t count = 0;
    const bool counted = H5Dget_num_chunks(dataset, space, &count) >= 0;
    hdf5_release(space);
    return counted && count == covering;
}

void chunk_room_free(ChunkRoom *room) {
    libdeflate_free_decompressor(room->inflater);
    buffer_free(&room->stored);
    buffer_free(&room->inflated);
    buffer_free(&room->whole);
    buffer_free(&room->by_columns);
    buffer_free(&room->ids);
    buffer_free(&room->places);
    heap_cache_clear(&room->heap);
    room->inflater = NULL;
}

// With a constant size, compilers turn this into vector interleaves.
ALWAYS_INLINE void interleave(char *restrict target, const char *restrict planes, size_t count, size_t size) {
    for (size_t i = 0; i < count; i++) {
#pragma GCC unroll 8
        for (size_t byte = 0; byte < size; byte++)
            target[i * size + byte] = planes[byte * count + i];
    }
}

// Wide items go eight planes at a time, over runs short enough to stay in the cache.
static void interleave_wide(char *restrict target, const char *restrict planes, size_t count, size_t size) {
    enum { RUN = 128, WORD = 8 };
    char words[RUN * WORD];
    for (size_t first = 0; first < count; first += RUN) {
        const size_t run = min_u64(RUN, count - first);
        size_t plane = 0;
        for (; plane + WORD <= size; plane += WORD) {
            const char *source = planes + plane * count + first;
            for (size_t i = 0; i < run; i++) {
#pragma GCC unroll 8
                for (size_t byte = 0; byte < WORD; byte++)
                    words[i * WORD + byte] = source[byte * count + i];
            }
            for (size_t i = 0; i < run; i++)
                memcpy(target + (first + i) * size + plane, words + i * WORD, WORD);
        }
        for (; plane < size; plane++)
            for (size_t i = first; i < first + run; i++)
                target[i * size + plane] = planes[plane * count + i];
    }
}

VECTORISED static void unshuffle(char *restrict target, const char *restrict planes, size_t bytes, size_t size) {
    const size_t count = bytes / size;
    switch (size) {
    case 2: interleave(target, planes, count, 2); break;
    case 4: interleave(target, planes, count, 4); break;
    case 8: interleave(target, planes, count, 8); break;
    default: interleave_wide(target, planes, count, size); break;
    }
    memcpy(target + count * size, planes + count * size, bytes % size);
}

static ChunkOutcome inflate_chunk(Context *ctx, ChunkRoom *room, size_t stored_size, char *target, size_t size) {
    if (!room->inflater)
        room->inflater = libdeflate_alloc_decompressor();
    if (!room->inflater) {
        record_failure(ctx, STATUS_FAILED, "out of memory on rank %u, inflating a chunk", ctx->rank);
        return CHUNK_FAILED;
    }
    return libdeflate_zlib_decompress(room->inflater, room->stored.data, stored_size, target, size, NULL) ==
                   LIBDEFLATE_SUCCESS
               ? CHUNK_DECODED
               : CHUNK_DAMAGED;
}

static ChunkOutcome decompress(Context *ctx, const Chunking *chunking, ChunkRoom *room, size_t stored, char *target) {
    if (chunking->deflated)
        return inflate_chunk(ctx, room, stored, target, chunking->bytes);
    size_t size = chunking->bytes;
    switch (chunking->codec->unpack((Bytes){room->stored.data, stored}, target, &size)) {
    case UNPACK_DONE: return size == chunking->bytes ? CHUNK_DECODED : CHUNK_DAMAGED;
    case UNPACK_UNSUPPORTED: return CHUNK_UNAVAILABLE; // the filter says why, unless the program's own can read it
    case UNPACK_NO_MEMORY:
        record_failure(ctx, STATUS_FAILED, "out of memory on rank %u, decompressing a chunk", ctx->rank);
        return CHUNK_FAILED;
    default: return CHUNK_DAMAGED;
    }
}

ChunkOutcome chunk_decode(Context *ctx, hid_t dataset, const Chunking *chunking, const hsize_t *corner, ChunkRoom *room,
                          char *target) {
    hsize_t size = 0;
    uint32_t skipped = 0; // a bit for each filter that was not applied to this chunk
    if (H5Dget_chunk_storage_size(dataset, corner, &size) < 0 || size == 0)
        return CHUNK_UNAVAILABLE;
    const bool direct = !chunking->filtered && size == chunking->bytes;
    if (!direct && !buffer_reserve(ctx, &room->stored, size))
        return CHUNK_FAILED;
    if (H5Dread_chunk(dataset, H5P_DEFAULT, corner, &skipped, direct ? target : room->stored.data) < 0)
        return CHUNK_UNAVAILABLE;
    if (direct)
        return CHUNK_DECODED;
    const bool shuffled = chunking->shuffle_size > 1 && !(skipped & 1);
    const bool compressed = (chunking->deflated || chunking->codec) && !(skipped & (chunking->shuffle_size ? 2 : 1));
    if (compressed && !shuffled)
        return decompress(ctx, chunking, room, size, target);
    if (compressed) {
        if (!buffer_reserve(ctx, &room->inflated, chunking->bytes))
            return CHUNK_FAILED;
        const ChunkOutcome outcome = decompress(ctx, chunking, room, size, room->inflated.data);
        if (outcome != CHUNK_DECODED)
            return outcome;
    } else if (size != chunking->bytes) {
        return CHUNK_DAMAGED;
    }
    if (shuffled)
        unshuffle(target, compressed ? room->inflated.data : room->stored.data, chunking->bytes,
                  chunking->shuffle_size);
    else
        memcpy(target, room->stored.data, size);
    return CHUNK_DECODED;
}
