#include "formats/hdf5/result/compressor.h"

#include "formats/hdf5/stream/codecs.h"

#include <libdeflate.h>

#ifdef RELMR_HAVE_ZSTD
#include <zstd.h>

static size_t pack_zstandard(Compressor *compressor, Bytes chunk) {
    Buffer *packed = &compressor->packed;
    if ((!compressor->zstandard && !(compressor->zstandard = ZSTD_createCCtx())) ||
        !buffer_reserve(compressor->ctx, packed, ZSTD_compressBound(chunk.size)))
        return 0;
    const size_t size = ZSTD_compressCCtx(compressor->zstandard, packed->data, packed->capacity, chunk.data, chunk.size,
                                          compressor->compression.level);
    return ZSTD_isError(size) ? 0 : size;
}
#else
#define pack_zstandard(compressor, chunk) 0
#define ZSTD_freeCCtx(zstandard) 0
#endif

static size_t pack_deflate(Compressor *compressor, Bytes chunk) {
    Buffer *packed = &compressor->packed;
    if ((!compressor->deflater &&
         !(compressor->deflater = libdeflate_alloc_compressor(compressor->compression.level))) ||
        !buffer_reserve(compressor->ctx, packed, libdeflate_zlib_compress_bound(compressor->deflater, chunk.size)))
        return 0;
    return libdeflate_zlib_compress(compressor->deflater, chunk.data, chunk.size, packed->data, packed->capacity);
}

bool compressor_check(Context *ctx, Compression compression) {
    const Codec *codec = codec_of_filter(FILTER_ZSTANDARD);
    return compression.method != COMPRESS_ZSTD || codec->unpack ||
           fail(ctx, STATUS_FAILED,
                "--compress zstd needs %s, and this relmr was built without it; install that (Debian: %s) "
                "and build again, or give --compress gzip",
                codec->library, codec->package);
}

ALWAYS_INLINE void split_into_planes(char *restrict planes, const char *restrict values, size_t count, size_t size) {
    // In blocks, since the planes lie a power of two apart and so compete for the same lines of the cache.
    enum { BLOCK = 64 };
    size_t first = 0;
    for (; first + BLOCK <= count; first += BLOCK) {
        char block[sizeof(uint64_t)][BLOCK];
        for (size_t i = 0; i < BLOCK; i++)
            for (size_t byte = 0; byte < size; byte++)
                block[byte][i] = values[(first + i) * size + byte];
        for (size_t byte = 0; byte < size; byte++)
            memcpy(planes + byte * count + first, block[byte], BLOCK);
    }
    for (; first < count; first++)
        for (size_t byte = 0; byte < size; byte++)
            planes[byte * count + first] = values[first * size + byte];
}

VECTORISED static void shuffle(char *planes, Bytes chunk, size_t size) {
    if (size == sizeof(uint16_t))
        split_into_planes(planes, chunk.data, chunk.size / size, sizeof(uint16_t));
    else if (size == sizeof(uint32_t))
        split_into_planes(planes, chunk.data, chunk.size / size, sizeof(uint32_t));
    else
        split_into_planes(planes, chunk.data, chunk.size / size, sizeof(uint64_t));
}

bool compressor_run(Compressor *compressor, Bytes chunk, size_t value_bytes, Bytes *packed) {
    if (value_bytes > 1) {
        if (!buffer_reserve(compressor->ctx, &compressor->shuffled, chunk.size))
            return false;
        shuffle(compressor->shuffled.data, chunk, value_bytes);
        chunk.data = compressor->shuffled.data;
    }
    packed->size = compressor->compression.method == COMPRESS_GZIP ? pack_deflate(compressor, chunk)
                                                                   : pack_zstandard(compressor, chunk);
    packed->data = compressor->packed.data;
    return packed->size > 0 ||
           fail(compressor->ctx, STATUS_FAILED, "out of memory on rank %u, compressing a chunk", compressor->ctx->rank);
}

void compressor_free(Compressor *compressor) {
    libdeflate_free_compressor(compressor->deflater);
    (void)ZSTD_freeCCtx(compressor->zstandard);
    buffer_free(&compressor->shuffled);
    buffer_free(&compressor->packed);
}
