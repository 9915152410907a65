// Pages of one size, recycled, since memory that is touched for the first time is a main cost.
#pragma once

#include "base/bytes.h"

typedef struct Context Context;

// One cache line more than a power of two, so that the cursors of many buckets do not share cache sets.
enum { PAGE_BYTES = 32768 + 64 };

typedef struct {
    void *free_list;
    void *slabs;
    char *fresh; // the part of the newest slab that was never handed out
    size_t fresh_bytes;
    uint64_t bytes_in_use;
} PagePool;

// A page of PAGE_BYTES, or a block of its own when `size` is more. Aligned to a cache line.
char *page_take(Context *ctx, size_t size);
void page_give(Context *ctx, char *page, size_t size);
void page_pool_free(PagePool *pool);
