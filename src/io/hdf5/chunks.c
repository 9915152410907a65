#include "io/hdf5/chunks.h"

#include <libdeflate.h>

bool chunking_describe(hid_t creation, size_t item_size, Chunking *chunking) {
    *chunking = (Chunking){.bytes = item_size};
    chunking->rank = H5Pget_chunk(creation, H5S_MAX_RANK, chunking->extents);
    const int filters = H5Pget_nfilters(creation);
    unsigned options = 0;
    if (chunking->rank <= 0 || filters < 0 || H5Pget_chunk_opts(creation, &options) < 0)
        return false;
    for (int i = 0; i < chunking->rank; i++)
        chunking->bytes *= chunking->extents[i];
    chunking->filtered = filters > 0;
    chunking->decodable = options == 0; // otherwise chunks at the edges are not filtered
    for (int i = 0; i < filters; i++) {
        unsigned parameter = 0;
        size_t count = 1;
        const H5Z_filter_t filter = H5Pget_filter2(creation, (unsigned)i, NULL, &count, &parameter, 0, NULL, NULL);
        if (filter == H5Z_FILTER_SHUFFLE && i == 0 && parameter > 0)
            chunking->shuffle_size = parameter;
        else if (filter == H5Z_FILTER_DEFLATE && !chunking->deflated)
            chunking->deflated = true;
        else
            chunking->decodable = false;
    }
    return chunking->bytes > 0;
}

void chunk_room_free(ChunkRoom *room) {
    libdeflate_free_decompressor(room->inflater);
    buffer_free(&room->stored);
    buffer_free(&room->inflated);
    buffer_free(&room->whole);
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

static void unshuffle(char *restrict target, const char *restrict planes, size_t bytes, size_t size) {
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
    const bool deflated = chunking->deflated && !(skipped & (chunking->shuffle_size ? 2 : 1));
    if (deflated && !shuffled)
        return inflate_chunk(ctx, room, size, target, chunking->bytes);
    if (deflated) {
        if (!buffer_reserve(ctx, &room->inflated, chunking->bytes))
            return CHUNK_FAILED;
        const ChunkOutcome outcome = inflate_chunk(ctx, room, size, room->inflated.data, chunking->bytes);
        if (outcome != CHUNK_DECODED)
            return outcome;
    } else if (size != chunking->bytes) {
        return CHUNK_DAMAGED;
    }
    if (shuffled)
        unshuffle(target, deflated ? room->inflated.data : room->stored.data, chunking->bytes, chunking->shuffle_size);
    else
        memcpy(target, room->stored.data, size);
    return CHUNK_DECODED;
}
