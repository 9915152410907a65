#include "base/pages.h"

#include "base/context.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20, SLAB_BYTES = 2 * HUGE_PAGE };

static void *allocate_aligned(Context *ctx, size_t alignment, size_t size) {
    void *memory = aligned_alloc(alignment, round_up(size, alignment));
    if (!memory)
        record_failure(ctx, STATUS_FAILED, "out of memory on rank %u, which holds %.0f MiB of rows; use more nodes",
                       ctx->rank, (double)ctx->pages.bytes_in_use / MIB);
    return memory;
}

// Slabs and free pages are chained through their first word.
static void push(void **list, void *item) {
    memcpy(item, list, sizeof *list);
    *list = item;
}

static void *pop(void **list) {
    void *item = *list;
    memcpy(list, item, sizeof *list);
    return item;
}

static bool add_slab(Context *ctx) {
    PagePool *pool = &ctx->pages;
    char *slab = allocate_aligned(ctx, HUGE_PAGE, SLAB_BYTES);
    if (!slab)
        return false;
    (void)madvise(slab, SLAB_BYTES, MADV_HUGEPAGE); // only advice: small pages work too
    push(&pool->slabs, slab);
    pool->fresh = slab + CACHE_LINE;
    pool->fresh_bytes = SLAB_BYTES - CACHE_LINE;
    return true;
}

char *page_take(Context *ctx, size_t size) {
    PagePool *pool = &ctx->pages;
    char *page = NULL;
    if (size > PAGE_BYTES) {
        page = allocate_aligned(ctx, CACHE_LINE, size);
    } else if (pool->free_list) {
        page = pop(&pool->free_list);
    } else if (pool->fresh_bytes >= PAGE_BYTES || add_slab(ctx)) {
        page = pool->fresh;
        pool->fresh += PAGE_BYTES;
        pool->fresh_bytes -= PAGE_BYTES;
    }
    if (page)
        pool->bytes_in_use += max_u64(size, PAGE_BYTES);
    return page;
}

void page_give(Context *ctx, char *page, size_t size) {
    ctx->pages.bytes_in_use -= max_u64(size, PAGE_BYTES);
    if (size > PAGE_BYTES)
        free(page);
    else
        push(&ctx->pages.free_list, page);
}

void page_pool_free(PagePool *pool) {
    while (pool->slabs)
        free(pop(&pool->slabs));
    *pool = (PagePool){0};
}
