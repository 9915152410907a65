// Pages of one size, recycled, since memory that is touched for the first time is a main cost.
//
// Pages are cut from slabs of one huge page. Those that will be freed together are taken through one lane, which keeps
// them in slabs of its own. So slabs empty one after another, and can go back to the system while a result is written.
#pragma once

#include "base/bytes.h"

typedef struct Context Context;

// One cache line more than a power of two, so that the cursors of many buckets do not share cache sets.
enum { PAGE_BYTES = 32768 + 64 };

// Start one zeroed.
typedef struct {
    struct Slab *slab; // the one that it takes pages from; may be NULL
    uint64_t pages_taken;
} PageLane;

typedef struct {
    struct Slab *empty; // slabs that no lane holds, by how much of them is free
    struct Slab *partial;
    uint64_t slab_count;
    uint64_t partial_pages;     // free in the partial slabs
    uint64_t block_bytes;       // in blocks of their own
    uint64_t freed_block_bytes; // which malloc may still hold
    uint64_t lent_bytes;        // of the pages' budget, to tables that last
    uint64_t pages_taken;
    uint64_t bytes_in_use;
} PagePool;

// Whether the budget has room for such a page.
bool page_fits(Context *ctx, size_t size);

// A page of PAGE_BYTES, or a block of its own when `size` is more. Aligned to 16 bytes.
char *page_take(Context *ctx, PageLane *lane, size_t size);
void page_give(Context *ctx, char *page, size_t size);

// Lets others have the rest of the lane's slab. Every lane is closed before it is dropped.
void page_lane_close(Context *ctx, PageLane *lane);

// Returns the empty slabs to the system, but for the `kept` that were emptied last.
void page_pool_trim(PagePool *pool, uint32_t kept);
