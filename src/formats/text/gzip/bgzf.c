#include "formats/text/gzip/bgzf.h"

#include <assert.h>
#include <endian.h>
#include <limits.h>

enum { SIZE_AT = 16, FLAGS_END = 4, EXTRA_AT = 10, TRAILER_BYTES = 8 };

// Deflate, with an extra field of six bytes: the subfield BC, of two.
static const uint8_t HEADER[SIZE_AT] = {0x1F, 0x8B, 8, 4, 0, 0, 0, 0, 0, 0xFF, 6, 0, 'B', 'C', 2, 0};

uint64_t bgzf_member_bytes(const uint8_t header[BGZF_HEADER_BYTES]) {
    const bool fits =
        memcmp(header, HEADER, FLAGS_END) == 0 && memcmp(header + EXTRA_AT, HEADER + EXTRA_AT, SIZE_AT - EXTRA_AT) == 0;
    return fits ? (header[SIZE_AT] | (uint64_t)header[SIZE_AT + 1] << CHAR_BIT) + 1 : 0;
}

bool bgzf_append(Context *ctx, struct libdeflate_compressor *deflater, Bytes text, Buffer *out) {
    static const uint8_t empty_block[] = {3, 0}; // readers know the end by these very bytes
    if (!buffer_reserve(ctx, out, out->size + BGZF_LARGEST_BYTES))
        return false;
    char *member = out->data + out->size;
    memcpy(member + BGZF_HEADER_BYTES, empty_block, sizeof empty_block);
    const size_t packed = text.size == 0
                              ? sizeof empty_block
                              : libdeflate_deflate_compress(deflater, text.data, text.size, member + BGZF_HEADER_BYTES,
                                                            BGZF_LARGEST_BYTES - BGZF_HEADER_BYTES - TRAILER_BYTES);
    assert(packed > 0 && text.size <= BGZF_TEXT_BYTES);
    const size_t size = BGZF_HEADER_BYTES + packed + TRAILER_BYTES;
    const uint32_t trailer[] = {htole32(libdeflate_crc32(0, text.data, text.size)), htole32((uint32_t)text.size)};
    memcpy(member, HEADER, SIZE_AT);
    memcpy(member + SIZE_AT, &(uint16_t){htole16((uint16_t)(size - 1))}, sizeof(uint16_t));
    memcpy(member + size - TRAILER_BYTES, trailer, sizeof trailer);
    out->size += size;
    return true;
}
