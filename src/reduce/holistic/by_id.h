// Arrays that have an item for each id of a table, and grow with it.
#pragma once

#include "base/memory.h"

// Adds zeros until it has `bytes`.
static inline bool buffer_cover(Context *ctx, Buffer *buffer, size_t bytes) {
    const size_t more = bytes - buffer->size;
    void *added = buffer_extend(ctx, buffer, more);
    return added && memset(added, 0, more);
}
