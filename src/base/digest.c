#include "base/digest.h"

#include <endian.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t digest_add(uint64_t digest, Bytes more) {
    return XXH64(more.data, more.size, digest);
}

uint64_t digest_add_number(uint64_t digest, uint64_t number) {
    const uint64_t stored = htole64(number);
    return digest_add(digest, (Bytes){(const char *)&stored, sizeof stored});
}
