// Where a writer's bytes go, in order: to their place in a file, or to a compressor.
#pragma once

#include "data/store/store.h"

// The first member of its owner.
typedef struct Outlet Outlet;
struct Outlet {
    bool (*write)(Outlet *outlet, const Bytes *spans, size_t count); // takes at most READER_SPANS
};

static inline uint64_t spans_size(const Bytes *spans, size_t count) {
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += spans[i].size;
    return size;
}

// Moves the whole of a bucket, and reports that as the progress of `rows` rows.
bool outlet_write_bucket(Outlet *outlet, Store *store, uint32_t bucket, uint64_t rows);
