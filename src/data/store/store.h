// Buckets of pages: where rows wait between stages, and a result waits for its file.
//
// Pages hold no pointers. When the budget is reached, any store that needs a page may send pages of any other to the
// scratch file, and readers load them again. So nothing outside may keep a pointer into a page.
#pragma once

#include "base/memory.h"

// The free part of a bucket's last page.
typedef struct {
    char *next;
    char *end;
} Cursor;

enum { STORE_LANES = 8 };

typedef struct Store {
    Context *ctx;
    uint32_t bucket_count;
    Cursor *cursors;               // one for each bucket; NULLs when it has no open page
    struct Bucket *buckets;        // see bucket.h
    PageLane lanes[STORE_LANES];   // each for a run of buckets, since buckets are emptied in order
    struct Store *next, *previous; // of the context's stores
    uint64_t resident_bytes;       // of its pages that are in memory
    uint64_t last_active;          // the pool's pages_taken when it last took one
    uint32_t buckets_spilled;      // counted from the last, round and round
    bool asked;                    // in the current search for pages to spill
} Store;

Store *store_create(Context *ctx, uint32_t buckets);
void store_free(Store *store);

// Gives a bucket a new last page with room for at least `size` bytes, which must then be used.
bool store_turn_page(Store *store, uint32_t bucket, size_t size);

// Adds `size` bytes, more than 0, that stay together in one page. Fill them before the next call on any store.
static inline char *store_extend(Store *store, uint32_t bucket, size_t size) {
    Cursor *cursor = &store->cursors[bucket];
    if ((size_t)(cursor->end - cursor->next) < size && !store_turn_page(store, bucket, size))
        return NULL;
    cursor->next += size;
    return cursor->next - size;
}

// Adds bytes that may be cut between pages. In a bucket of items of one kind, no item is ever cut.
bool store_append(Store *store, uint32_t bucket, const void *data, size_t size);

// Ends the page that is being filled, if there is one, so that it is free to spill.
void store_seal(Store *store, uint32_t bucket);

uint64_t store_bucket_bytes(const Store *store, uint32_t bucket);
uint64_t store_bytes(const Store *store);

// Empties a bucket and recycles its pages.
void store_clear(Store *store, uint32_t bucket);

// Copies bytes from anywhere in a bucket. Those that have spilled come straight from the file.
bool store_read(Store *store, uint32_t bucket, uint64_t offset, size_t size, void *target);

// Recycles the pages that lie wholly before the one that holds `offset`. Only store_read() may read what is left.
void store_drop_before(Store *store, uint32_t bucket, uint64_t offset);

typedef enum { READ_KEEP, READ_CONSUME } ReadMode;

enum { READER_SPANS = 32 };

// Walks a bucket in order, a run of pages at a time. Nothing may be added to the bucket meanwhile.
typedef struct {
    Store *store;
    uint32_t bucket;
    ReadMode mode;             // READ_CONSUME recycles pages as it goes, and leaves the bucket empty
    size_t next_page;          // the first that has not been given
    size_t span_count;         // the pages before it that are still lent
    Bytes spans[READER_SPANS]; // one for each page, aligned to 16 bytes; valid until the next call
} BucketReader;

BucketReader bucket_reader(Store *store, uint32_t bucket, ReadMode mode);

// Fills `spans`. False at the end, or after a failure.
bool bucket_next(BucketReader *reader);

// Every reader is closed, wherever it stopped. False when the run has failed.
bool bucket_close(BucketReader *reader);

// Raises `borrowed` to at least `bytes`, for a table that lasts, and spills to make that room. False, with no error,
// when the pages cannot spare so much.
bool store_borrow(Context *ctx, uint64_t *borrowed, uint64_t bytes);
void store_repay(Context *ctx, uint64_t *borrowed);
