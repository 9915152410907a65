// The inside of a store, for the files that fill, spill and read it.
#pragma once

#include "data/store/store.h"

static const uint64_t NOT_SPILLED = UINT64_MAX;

// A page that is being read back is both in memory and in the file. One that was consumed is in neither.
typedef struct {
    char *data;      // NULL when it is not in memory
    size_t size;     // set once the page is sealed
    uint64_t offset; // in the scratch file, or NOT_SPILLED
    uint64_t start;  // the bucket's bytes before it
} Page;

typedef struct Bucket {
    Buffer pages;          // a Page for each, in the order of filling
    uint64_t sealed_bytes; // in all but the open page
    size_t first_to_spill; // earlier pages are spilled already, or in a reader's hands
} Bucket;

static inline Page *bucket_pages(const Bucket *bucket) {
    return (Page *)bucket->pages.data;
}

static inline size_t bucket_page_count(const Bucket *bucket) {
    return bucket->pages.size / sizeof(Page);
}

// Memory for a page of `size` bytes. Spills others first if the budget asks for it.
char *store_take_page(Store *store, uint32_t bucket, size_t size);
void store_drop_memory(Store *store, Page *page);

// Spills until the budget has room for a page of `size` bytes, or nothing more can go.
bool spill_for(Context *ctx, size_t size);

// Spills all of a bucket that no reader holds.
bool spill_bucket(Store *store, uint32_t bucket);
