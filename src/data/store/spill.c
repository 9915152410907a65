// Chooses the pages that leave memory. They come from the store that holds the most, a bucket at a time so that each
// bucket lies in few runs, and from the last bucket down since readers start with the first.
//
// Sealed pages go first, and open ones only from a store that is idle or when nothing else is left. Pages in a reader's
// hands never go. A page leaves memory only after it was written, so a failed write loses nothing. When no page can go,
// the budget is exceeded and the run goes on.
#include "base/budget.h"
#include "data/store/bucket.h"
#include "data/store/spill_file.h"

#include <assert.h>

// Pages on their way to the file.
typedef struct {
    Store *store;
    Page *pages[MOST_SPILL_PIECES];
    size_t count;
} Departures;

static bool depart(Departures *departures) {
    Context *ctx = departures->store->ctx;
    if (!ctx->spill_file)
        ctx->spill_file = spill_file_open(ctx);
    SpillPiece pieces[MOST_SPILL_PIECES];
    size_t placed = 0;
    for (; ctx->spill_file && placed < departures->count; placed++) {
        pieces[placed] = (SpillPiece){departures->pages[placed]->data, departures->pages[placed]->size, 0};
        if (!spill_file_place(ctx->spill_file, pieces[placed].size, &pieces[placed].offset))
            break;
    }
    const bool written = placed > 0 && placed == departures->count && spill_file_write(ctx->spill_file, pieces, placed);
    // After a failure the pages stay as they were, since a table in memory outlives it.
    for (size_t i = 0; i < placed; i++) {
        if (!written) {
            spill_file_release(ctx->spill_file, pieces[i].offset, pieces[i].size);
            continue;
        }
        departures->pages[i]->offset = pieces[i].offset;
        store_drop_memory(departures->store, departures->pages[i]);
    }
    return written;
}

static void board(Departures *departures, uint32_t index) {
    Bucket *bucket = &departures->store->buckets[index];
    const size_t sealed = bucket_page_count(bucket) - (departures->store->cursors[index].next != NULL);
    for (; bucket->first_to_spill < sealed && departures->count < MOST_SPILL_PIECES; bucket->first_to_spill++) {
        Page *page = &bucket_pages(bucket)[bucket->first_to_spill];
        if (page->data)
            departures->pages[departures->count++] = page;
    }
}

bool spill_bucket(Store *store, uint32_t bucket) {
    for (;;) {
        Departures departures = {.store = store};
        board(&departures, bucket);
        if (!departures.count)
            return true;
        if (!depart(&departures))
            return false;
    }
}

// With `open_too`, pages that are still being filled go as well.
static void board_from(Departures *departures, bool open_too) {
    Store *store = departures->store;
    for (uint32_t visited = 0; visited < store->bucket_count; visited++) {
        const uint32_t bucket = store->bucket_count - 1 - store->buckets_spilled;
        if (open_too)
            store_seal(store, bucket);
        board(departures, bucket);
        if (departures->count == MOST_SPILL_PIECES)
            return;
        store->buckets_spilled = (store->buckets_spilled + 1) % store->bucket_count;
    }
}

// The store with the most to give that has not been asked in this search. Among equals it is the oldest, which is the
// likeliest to be idle.
static Store *next_victim(const Context *ctx) {
    Store *victim = NULL;
    for (Store *store = ctx->stores; store; store = store->next)
        if (!store->asked && store->resident_bytes && (!victim || store->resident_bytes >= victim->resident_bytes))
            victim = store;
    return victim;
}

// A store that has taken no page for a whole budget's worth of pages is finished, and its last pages can go at no cost.
static bool is_idle(const Store *store) {
    return (store->ctx->pages.pages_taken - store->last_active) * PAGE_BYTES > budget_page_bytes(store->ctx);
}

// Half-filled pages of a busy store go last, since it would take new ones at once.
static Departures find_departures(Context *ctx) {
    for (int last_resort = 0; last_resort < 2; last_resort++) {
        for (Store *store = ctx->stores; store; store = store->next)
            store->asked = false;
        for (Store *victim = next_victim(ctx); victim; victim = next_victim(ctx)) {
            Departures departures = {.store = victim};
            victim->asked = true;
            board_from(&departures, last_resort || is_idle(victim));
            if (departures.count)
                return departures;
        }
    }
    return (Departures){0};
}

bool spill_for(Context *ctx, size_t size) {
    while (!page_fits(ctx, size)) {
        Departures departures = find_departures(ctx);
        if (!departures.count)
            return true;
        if (!depart(&departures))
            return false;
    }
    return true;
}

bool store_borrow(Context *ctx, uint64_t *borrowed, uint64_t bytes) {
    if (bytes <= *borrowed)
        return true;
    const uint64_t more = bytes - *borrowed;
    const uint64_t most = ctx->settings.work_bytes ? ctx->settings.work_bytes : budget_page_bytes(ctx) / 2;
    if (ctx->pages.lent_bytes + more > most || !spill_for(ctx, max_u64(more, PAGE_BYTES + 1)))
        return false;
    ctx->pages.lent_bytes += more;
    *borrowed = bytes;
    return true;
}

void store_repay(Context *ctx, uint64_t *borrowed) {
    assert(ctx->pages.lent_bytes >= *borrowed);
    ctx->pages.lent_bytes -= *borrowed;
    *borrowed = 0;
}
