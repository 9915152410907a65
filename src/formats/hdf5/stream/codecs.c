#include "formats/hdf5/stream/codecs.h"

#include <errno.h>
#include <limits.h>

#ifdef RELMR_HAVE_LZF
#include <lzf.h>

static Unpacked unpack_lzf(Bytes packed, char *target, size_t *size) {
    if (packed.size == 0 || packed.size > UINT_MAX) // liblzf reads a byte before it looks at the length
        return UNPACK_DAMAGED;
    errno = 0;
    *size = lzf_decompress(packed.data, (unsigned)packed.size, target, (unsigned)min_u64(*size, UINT_MAX));
    return *size > 0 ? UNPACK_DONE : errno == E2BIG ? UNPACK_NO_ROOM : UNPACK_DAMAGED;
}
#define LZF_LISTED ", LZF"
#else
#define unpack_lzf NULL
#define LZF_LISTED ""
#endif

#ifdef RELMR_HAVE_BLOSC
#include <blosc.h>

// The top three bits of the header's third byte name the codec inside, and c-blosc can be built without most.
static bool lacks_inner_codec(Bytes packed) {
    static const char *const NAMES[] = {
        [BLOSC_BLOSCLZ_FORMAT] = BLOSC_BLOSCLZ_COMPNAME, [BLOSC_LZ4_FORMAT] = BLOSC_LZ4_COMPNAME,
        [BLOSC_SNAPPY_FORMAT] = BLOSC_SNAPPY_COMPNAME,   [BLOSC_ZLIB_FORMAT] = BLOSC_ZLIB_COMPNAME,
        [BLOSC_ZSTD_FORMAT] = BLOSC_ZSTD_COMPNAME,
    };
    const unsigned format = (unsigned char)packed.data[2] >> 5;
    return format < COUNT_OF(NAMES) && blosc_compname_to_compcode(NAMES[format]) < 0;
}

static Unpacked unpack_blosc(Bytes packed, char *target, size_t *size) {
    const size_t room = *size;
    // Decompression takes the packed length from the header, so that must be checked first.
    if (blosc_cbuffer_validate(packed.data, packed.size, size) < 0 || *size == 0)
        return UNPACK_DAMAGED;
    if (*size > room)
        return UNPACK_NO_ROOM;
    const int got = blosc_decompress_ctx(packed.data, target, *size, 1);
    if (got > 0 && (size_t)got == *size)
        return UNPACK_DONE;
    return lacks_inner_codec(packed) ? UNPACK_UNSUPPORTED : UNPACK_DAMAGED;
}
#define BLOSC_LISTED ", Blosc"
#else
#define unpack_blosc NULL
#define BLOSC_LISTED ""
#endif

#ifdef RELMR_HAVE_ZSTD
#include <zstd.h>
#include <zstd_errors.h>

static Unpacked unpack_zstandard(Bytes packed, char *target, size_t *size) {
    *size = ZSTD_decompress(target, *size, packed.data, packed.size);
    switch (ZSTD_getErrorCode(*size)) {
    case ZSTD_error_no_error: return *size > 0 ? UNPACK_DONE : UNPACK_DAMAGED;
    case ZSTD_error_dstSize_tooSmall: return UNPACK_NO_ROOM;
    case ZSTD_error_memory_allocation: return UNPACK_NO_MEMORY;
    default: return UNPACK_DAMAGED;
    }
}
#define ZSTANDARD_LISTED ", Zstandard"
#else
#define unpack_zstandard NULL
#define ZSTANDARD_LISTED ""
#endif

const Codec CODECS[CODEC_COUNT] = {
    {FILTER_LZF, "LZF", "liblzf", "liblzf-dev", unpack_lzf},
    {FILTER_BLOSC, "Blosc", "c-blosc", "libblosc-dev", unpack_blosc},
    {FILTER_ZSTANDARD, "Zstandard", "libzstd", "libzstd-dev", unpack_zstandard},
};

const Codec *codec_of_filter(int filter) {
    for (size_t i = 0; i < CODEC_COUNT; i++)
        if (CODECS[i].filter == filter)
            return &CODECS[i];
    return NULL;
}

const char *codecs_built_in(void) {
    return "deflate" LZF_LISTED BLOSC_LISTED ZSTANDARD_LISTED;
}

const char *unpack_problem(Unpacked outcome) {
    switch (outcome) {
    case UNPACK_NO_MEMORY: return "cannot be decompressed: out of memory";
    case UNPACK_UNSUPPORTED: return "needs a codec that this c-blosc was built without";
    default: return "is damaged";
    }
}
