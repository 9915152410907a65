#include "base/pages.h"

#include "base/budget.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, SLAB_BYTES = 2 << 20, SLAB_PAGES = (SLAB_BYTES - CACHE_LINE) / PAGE_BYTES };

// Lanes start new slabs only while less than this share of the pool lies free in partial ones.
enum { WASTE_DIVISOR = 4 };

// Under a smaller budget, lanes would keep too much of it to themselves.
static const uint64_t SMALLEST_BUDGET_WITH_LANES = 512 * MIB;
static const uint64_t MOST_LEFT_WITH_MALLOC = 8 * MIB;

// Heads its memory, so that a page finds it by rounding down.
typedef struct Slab {
    struct Slab *next;
    struct Slab **link; // what points to it in a list of the pool; NULL when it is in none
    uint64_t free;      // a bit for each page
    bool in_lane;
} Slab;

_Static_assert(SLAB_PAGES < 64 && sizeof(Slab) <= CACHE_LINE, "a slab's header must fit");
static const uint64_t ALL_FREE = ((uint64_t)1 << SLAB_PAGES) - 1;

static void *out_of_memory(Context *ctx) {
    record_failure(ctx, STATUS_FAILED,
                   "out of memory on rank %u, which holds %.0f MiB of rows; give a lower --memory, so that they spill",
                   ctx->rank, (double)ctx->pages.bytes_in_use / MIB);
    return NULL;
}

static uint64_t partial_pages(const Slab *slab) {
    return slab->free == ALL_FREE ? 0 : (uint64_t)__builtin_popcountll(slab->free);
}

static void unlist(PagePool *pool, Slab *slab) {
    if (!slab->link)
        return;
    *slab->link = slab->next;
    if (slab->next)
        slab->next->link = slab->link;
    slab->link = NULL;
    pool->partial_pages -= partial_pages(slab);
}

static void list(PagePool *pool, Slab *slab) {
    if (slab->in_lane || !slab->free)
        return;
    slab->link = slab->free == ALL_FREE ? &pool->empty : &pool->partial;
    slab->next = *slab->link;
    if (slab->next)
        slab->next->link = &slab->next;
    *slab->link = slab;
    pool->partial_pages += partial_pages(slab);
}

static bool may_grow_by(const Context *ctx, uint64_t bytes) {
    return ctx->pages.slab_count * SLAB_BYTES + ctx->pages.block_bytes + ctx->pages.lent_bytes + bytes <=
           budget_page_bytes(ctx);
}

bool page_fits(Context *ctx, size_t size) {
    PagePool *pool = &ctx->pages;
    if (size <= PAGE_BYTES)
        return pool->partial || pool->empty || may_grow_by(ctx, SLAB_BYTES);
    if (!may_grow_by(ctx, size))
        page_pool_trim(pool, 0);
    return may_grow_by(ctx, size);
}

static Slab *map_slab(Context *ctx) {
    if (ctx->pages.freed_block_bytes > MOST_LEFT_WITH_MALLOC) {
        (void)malloc_trim(0);
        ctx->pages.freed_block_bytes = 0;
    }
    char *room = mmap(NULL, 2 * (size_t)SLAB_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return out_of_memory(ctx);
    // The upper end, so that the next mapping can adjoin this one and the kernel merges them.
    const size_t above = (uintptr_t)room % SLAB_BYTES;
    char *start = room + SLAB_BYTES - above;
    (void)munmap(room, SLAB_BYTES - above);
    if (above)
        (void)munmap(start + SLAB_BYTES, above);
    (void)madvise(start, SLAB_BYTES, MADV_HUGEPAGE); // only advice: small pages work too
    ctx->pages.slab_count++;
    *(Slab *)start = (Slab){.free = ALL_FREE};
    return (Slab *)start;
}

static Slab *choose_slab(Context *ctx, bool for_a_lane) {
    PagePool *pool = &ctx->pages;
    const bool wasteful =
        pool->partial_pages * WASTE_DIVISOR > pool->slab_count * SLAB_PAGES || !may_grow_by(ctx, SLAB_BYTES);
    if (pool->partial && (!for_a_lane || (wasteful && !pool->empty)))
        return pool->partial;
    return pool->empty ? pool->empty : map_slab(ctx);
}

void page_lane_close(Context *ctx, PageLane *lane) {
    if (!lane->slab)
        return;
    lane->slab->in_lane = false;
    list(&ctx->pages, lane->slab);
    lane->slab = NULL;
}

static char *take_from_slab(Context *ctx, PageLane *lane) {
    // A lane earns slabs of its own by filling one, so that small stores stay small.
    const bool earned = lane->pages_taken++ >= SLAB_PAGES && ctx->budget >= SMALLEST_BUDGET_WITH_LANES;
    Slab *slab = lane->slab ? lane->slab : choose_slab(ctx, earned);
    if (!slab)
        return NULL;
    unlist(&ctx->pages, slab);
    const size_t index = (size_t)__builtin_ctzll(slab->free);
    slab->free &= slab->free - 1;
    slab->in_lane = earned && slab->free;
    lane->slab = slab->in_lane ? slab : NULL;
    list(&ctx->pages, slab);
    return (char *)slab + CACHE_LINE + index * PAGE_BYTES;
}

char *page_take(Context *ctx, PageLane *lane, size_t size) {
    char *page = size > PAGE_BYTES ? malloc(size) : take_from_slab(ctx, lane);
    if (!page)
        return out_of_memory(ctx);
    ctx->pages.pages_taken += max_u64(size, PAGE_BYTES) / PAGE_BYTES;
    ctx->pages.block_bytes += size > PAGE_BYTES ? size : 0;
    ctx->pages.bytes_in_use += max_u64(size, PAGE_BYTES);
    return page;
}

void page_give(Context *ctx, char *page, size_t size) {
    ctx->pages.bytes_in_use -= max_u64(size, PAGE_BYTES);
    if (size > PAGE_BYTES) {
        ctx->pages.block_bytes -= size;
        ctx->pages.freed_block_bytes += size;
        free(page);
        return;
    }
    const size_t offset = (uintptr_t)page % SLAB_BYTES;
    Slab *slab = (Slab *)(page - offset);
    unlist(&ctx->pages, slab);
    slab->free |= (uint64_t)1 << (offset / PAGE_BYTES);
    list(&ctx->pages, slab);
}

void page_pool_trim(PagePool *pool, uint32_t kept) {
    Slab **rest = &pool->empty;
    for (; kept && *rest; kept--)
        rest = &(*rest)->next;
    while (*rest) {
        Slab *slab = *rest;
        unlist(pool, slab);
        (void)munmap(slab, SLAB_BYTES);
        pool->slab_count--;
    }
}
