// A bucket is a list of pages, of which only the last can be open for adding. A page goes through these states:
//
//     open        in memory, with the bucket's cursor in it; its size is not yet recorded
//     sealed      in memory, and free to spill
//     spilled     only in the scratch file
//     lent        in memory for a reader, and in the file too if it came from there; it cannot spill
//     consumed    nowhere
//
// Every page is taken by store_take_page(), which first lets spill.c make room. So any call that adds to a store, or
// reads one, may take pages of any other out of memory. A reader gets the pages in the order in which they were filled.
// One that keeps them just drops its copy of a spilled page, so no page is written twice.
#include "data/store/bucket.h"
#include "data/store/spill_file.h"

#include <assert.h>

// A reader loads about this much at a time, so that the rows are still in cache when they are used.
enum { LOAD_BYTES = 256 << 10 };

static PageLane *lane_of(Store *store, uint32_t bucket) {
    return &store->lanes[(uint64_t)bucket * STORE_LANES / store->bucket_count];
}

Store *store_create(Context *ctx, uint32_t buckets) {
    assert(buckets > 0);
    Store *store = allocate(ctx, 1, sizeof *store);
    if (!store)
        return NULL;
    *store = (Store){.ctx = ctx,
                     .cursors = allocate_zeroed(ctx, buckets, sizeof(Cursor)),
                     .buckets = allocate_zeroed(ctx, buckets, sizeof(Bucket)),
                     .next = ctx->stores};
    if (ctx->stores)
        ctx->stores->previous = store;
    ctx->stores = store;
    if (store->cursors && store->buckets) {
        store->bucket_count = buckets;
        return store;
    }
    store_free(store);
    return NULL;
}

void store_free(Store *store) {
    if (!store)
        return;
    Context *ctx = store->ctx;
    for (uint32_t i = 0; i < store->bucket_count; i++)
        store_clear(store, i);
    assert(store->resident_bytes == 0);
    *(store->previous ? &store->previous->next : &ctx->stores) = store->next;
    if (store->next)
        store->next->previous = store->previous;
    if (!ctx->stores) {
        spill_file_close(ctx->spill_file);
        ctx->spill_file = NULL;
    }
    free(store->cursors);
    free(store->buckets);
    free(store);
}

static Page *last_page(const Store *store, uint32_t bucket) {
    return &bucket_pages(&store->buckets[bucket])[bucket_page_count(&store->buckets[bucket]) - 1];
}

static size_t open_bytes(const Store *store, uint32_t bucket) {
    const char *next = store->cursors[bucket].next;
    return next ? (size_t)(next - last_page(store, bucket)->data) : 0;
}

void store_seal(Store *store, uint32_t bucket) {
    if (!store->cursors[bucket].next)
        return;
    last_page(store, bucket)->size = open_bytes(store, bucket);
    store->buckets[bucket].sealed_bytes += open_bytes(store, bucket);
    store->cursors[bucket] = (Cursor){0};
}

char *store_take_page(Store *store, uint32_t bucket, size_t size) {
    Context *ctx = store->ctx;
    store->last_active = ctx->pages.pages_taken;
    char *data = spill_for(ctx, size) ? page_take(ctx, lane_of(store, bucket), size) : NULL;
    if (data)
        store->resident_bytes += max_u64(size, PAGE_BYTES);
    return data;
}

void store_drop_memory(Store *store, Page *page) {
    if (!page->data)
        return;
    page_give(store->ctx, page->data, page->size);
    store->resident_bytes -= max_u64(page->size, PAGE_BYTES);
    page->data = NULL;
}

// Reading seals a bucket's last page. One that is read and added to in turn would otherwise take a page each time.
static bool reopen(Store *store, uint32_t bucket, size_t size) {
    const Page *last = store->buckets[bucket].pages.size ? last_page(store, bucket) : NULL;
    if (store->cursors[bucket].next || !last || last->offset != NOT_SPILLED || last->size + size > PAGE_BYTES)
        return false;
    store->buckets[bucket].sealed_bytes -= last->size;
    store->cursors[bucket] = (Cursor){last->data + last->size, last->data + PAGE_BYTES};
    return true;
}

bool store_turn_page(Store *store, uint32_t bucket, size_t size) {
    assert(bucket < store->bucket_count && size > 0);
    if (reopen(store, bucket, size))
        return true;
    store_seal(store, bucket);
    Page page = {store_take_page(store, bucket, size), size, NOT_SPILLED, store->buckets[bucket].sealed_bytes};
    if (!page.data)
        return false;
    if (!buffer_append(store->ctx, &store->buckets[bucket].pages, &page, sizeof page)) {
        store_drop_memory(store, &page);
        return false;
    }
    store->cursors[bucket] = (Cursor){page.data, page.data + max_u64(size, PAGE_BYTES)};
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

static void discard(Store *store, Page *page) {
    store_drop_memory(store, page);
    if (page->offset != NOT_SPILLED)
        spill_file_release(store->ctx->spill_file, page->offset, page->size);
    page->offset = NOT_SPILLED;
}

void store_clear(Store *store, uint32_t bucket) {
    Bucket *cleared = &store->buckets[bucket];
    for (size_t i = 0; i < bucket_page_count(cleared); i++)
        discard(store, &bucket_pages(cleared)[i]);
    page_lane_close(store->ctx, lane_of(store, bucket));
    buffer_free(&cleared->pages);
    *cleared = (Bucket){0};
    store->cursors[bucket] = (Cursor){0};
}

static size_t page_holding(const Bucket *bucket, uint64_t offset) {
    const Page *pages = bucket_pages(bucket);
    const size_t full = offset / PAGE_BYTES; // which it is if all pages are full
    if (full + 1 < bucket_page_count(bucket) && pages[full].start <= offset && offset < pages[full + 1].start)
        return full;
    size_t first = 0;
    for (size_t count = bucket_page_count(bucket); count > 1; count -= count / 2)
        first += pages[first + count / 2].start <= offset ? count / 2 : 0;
    return first;
}

bool store_read(Store *store, uint32_t bucket, uint64_t offset, size_t size, void *target) {
    const Bucket *read = &store->buckets[bucket];
    assert(offset + size <= store_bucket_bytes(store, bucket));
    if (store->ctx->settings.always_spill) {
        store_seal(store, bucket);
        if (!spill_bucket(store, bucket))
            return false;
    }
    for (size_t done = 0, index = page_holding(read, offset); done < size; index++) {
        const Page *page = &bucket_pages(read)[index];
        const size_t skipped = offset + done - page->start;
        const size_t part =
            index + 1 < bucket_page_count(read) ? min_u64(size - done, page->size - skipped) : size - done;
        assert(page->data || page->offset != NOT_SPILLED);
        if (page->data)
            memcpy((char *)target + done, page->data + skipped, part);
        else if (!spill_file_read(store->ctx->spill_file,
                                  &(SpillPiece){(char *)target + done, part, page->offset + skipped}, 1))
            return false;
        done += part;
    }
    return true;
}

void store_drop_before(Store *store, uint32_t bucket, uint64_t offset) {
    Page *pages = bucket_pages(&store->buckets[bucket]);
    for (size_t i = page_holding(&store->buckets[bucket], offset);
         i > 0 && (pages[i - 1].data || pages[i - 1].offset != NOT_SPILLED); i--)
        discard(store, &pages[i - 1]);
}

BucketReader bucket_reader(Store *store, uint32_t bucket, ReadMode mode) {
    assert(bucket < store->bucket_count);
    store_seal(store, bucket);
    return (BucketReader){.store = store, .bucket = bucket, .mode = mode};
}

static void release_spans(BucketReader *reader) {
    Page *pages = bucket_pages(&reader->store->buckets[reader->bucket]);
    for (size_t i = reader->next_page - reader->span_count; i < reader->next_page; i++) {
        if (reader->mode == READ_CONSUME)
            discard(reader->store, &pages[i]);
        else if (pages[i].offset != NOT_SPILLED)
            store_drop_memory(reader->store, &pages[i]);
    }
    reader->span_count = 0;
}

bool bucket_next(BucketReader *reader) {
    Store *store = reader->store;
    Bucket *bucket = &store->buckets[reader->bucket];
    assert(!store->cursors[reader->bucket].next); // nothing was added since the reader sealed it
    release_spans(reader);
    if (store->ctx->settings.always_spill && !spill_bucket(store, reader->bucket))
        return false;
    SpillPiece loads[READER_SPANS];
    size_t load_count = 0;
    for (size_t loaded = 0;
         reader->span_count < READER_SPANS && reader->next_page < bucket_page_count(bucket) && loaded < LOAD_BYTES;) {
        Page *page = &bucket_pages(bucket)[reader->next_page];
        bucket->first_to_spill = max_u64(bucket->first_to_spill, reader->next_page + 1);
        if (!page->data) {
            assert(page->offset != NOT_SPILLED); // no reader has consumed it
            page->data = store_take_page(store, reader->bucket, page->size);
            if (!page->data)
                return false;
            loads[load_count++] = (SpillPiece){page->data, page->size, page->offset};
            loaded += page->size;
        }
        reader->spans[reader->span_count++] = (Bytes){page->data, page->size};
        reader->next_page++;
    }
    return reader->span_count > 0 && spill_file_read(store->ctx->spill_file, loads, load_count);
}

bool bucket_close(BucketReader *reader) {
    release_spans(reader);
    reader->store->buckets[reader->bucket].first_to_spill = 0;
    if (reader->mode == READ_CONSUME)
        store_clear(reader->store, reader->bucket);
    return !failed(reader->store->ctx);
}
