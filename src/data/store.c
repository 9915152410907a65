#include "data/store.h"

typedef struct {
    char *data;
    size_t capacity;
    size_t size; // set once the page is sealed
} Page;

typedef struct Bucket {
    Buffer pages;
    uint64_t sealed_bytes;
} Bucket;

static Page *pages_of(const Bucket *bucket) {
    return (Page *)bucket->pages.data;
}

static size_t page_count(const Bucket *bucket) {
    return bucket->pages.size / sizeof(Page);
}

static PageLane *lane_of(Store *store, uint32_t bucket) {
    return &store->lanes[(uint64_t)bucket * STORE_LANES / store->bucket_count];
}

Store *store_create(Context *ctx, uint32_t buckets) {
    Store *store = allocate(ctx, 1, sizeof *store);
    if (!store)
        return NULL;
    *store = (Store){ctx,
                     buckets,
                     allocate_zeroed(ctx, buckets, sizeof(Cursor)),
                     allocate_zeroed(ctx, buckets, sizeof(Bucket)),
                     {{0}}};
    if (store->cursors && store->buckets)
        return store;
    store->bucket_count = 0;
    store_free(store);
    return NULL;
}

void store_free(Store *store) {
    if (!store)
        return;
    for (uint32_t i = 0; i < store->bucket_count; i++)
        store_clear(store, i);
    free(store->cursors);
    free(store->buckets);
    free(store);
}

static size_t open_bytes(const Store *store, uint32_t index) {
    const Bucket *bucket = &store->buckets[index];
    const char *next = store->cursors[index].next;
    return next ? (size_t)(next - pages_of(bucket)[page_count(bucket) - 1].data) : 0;
}

static void seal(Store *store, uint32_t index) {
    if (!store->cursors[index].next)
        return;
    Bucket *bucket = &store->buckets[index];
    const size_t size = open_bytes(store, index);
    pages_of(bucket)[page_count(bucket) - 1].size = size;
    bucket->sealed_bytes += size;
    store->cursors[index] = (Cursor){0};
}

bool store_turn_page(Store *store, uint32_t bucket, size_t size) {
    seal(store, bucket);
    const size_t capacity = max_u64(size, PAGE_BYTES);
    const Page page = {page_take(store->ctx, lane_of(store, bucket), capacity), capacity, 0};
    if (!page.data)
        return false;
    if (!buffer_append(store->ctx, &store->buckets[bucket].pages, &page, sizeof page)) {
        page_give(store->ctx, page.data, capacity);
        return false;
    }
    store->cursors[bucket] = (Cursor){page.data, page.data + capacity};
    return true;
}

bool store_append(Store *store, uint32_t bucket, const void *data, size_t size) {
    const Cursor *cursor = &store->cursors[bucket];
    for (size_t done = 0; done < size;) {
        const size_t room = (size_t)(cursor->end - cursor->next);
        const size_t part = min_u64(size - done, room ? room : PAGE_BYTES);
        char *target = store_extend(store, bucket, part);
        if (!target)
            return false;
        memcpy(target, (const char *)data + done, part);
        done += part;
    }
    return true;
}

uint64_t store_bucket_bytes(const Store *store, uint32_t bucket) {
    return store->buckets[bucket].sealed_bytes + open_bytes(store, bucket);
}

uint64_t store_bytes(const Store *store) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < store->bucket_count; i++)
        bytes += store_bucket_bytes(store, i);
    return bytes;
}

static void recycle(Context *ctx, Page *pages, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        if (pages[i].data)
            page_give(ctx, pages[i].data, pages[i].capacity);
        pages[i].data = NULL;
    }
}

void store_clear(Store *store, uint32_t bucket) {
    Bucket *cleared = &store->buckets[bucket];
    recycle(store->ctx, pages_of(cleared), 0, page_count(cleared));
    page_lane_close(store->ctx, lane_of(store, bucket));
    buffer_free(&cleared->pages);
    cleared->sealed_bytes = 0;
    store->cursors[bucket] = (Cursor){0};
}

BucketReader bucket_reader(Store *store, uint32_t bucket, ReadMode mode) {
    seal(store, bucket);
    return (BucketReader){.store = store, .bucket = bucket, .mode = mode};
}

bool bucket_next(BucketReader *reader) {
    const Bucket *bucket = &reader->store->buckets[reader->bucket];
    Page *pages = pages_of(bucket);
    if (reader->mode == READ_CONSUME)
        recycle(reader->store->ctx, pages, reader->next_page - reader->span_count, reader->next_page);
    reader->span_count = min_u64(READER_SPANS, page_count(bucket) - reader->next_page);
    for (size_t i = 0; i < reader->span_count; i++, reader->next_page++)
        reader->spans[i] = (Bytes){pages[reader->next_page].data, pages[reader->next_page].size};
    return reader->span_count > 0;
}

bool bucket_close(BucketReader *reader) {
    if (reader->mode == READ_CONSUME)
        store_clear(reader->store, reader->bucket);
    return !failed(reader->store->ctx);
}
