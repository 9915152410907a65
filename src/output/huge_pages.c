#include "output/huge_pages.h"

#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25 // Linux 6.1
#endif

static const uint64_t HUGE_PAGE = 2 * MIB;

HugePages huge_pages_for(int descriptor, uint64_t offset, uint64_t size) {
    struct statfs system;
    if (size < HUGE_PAGE || fstatfs(descriptor, &system) != 0 || system.f_type != TMPFS_MAGIC)
        return (HugePages){0};
    return (HugePages){.descriptor = descriptor, .next = round_up(offset, HUGE_PAGE), .end = offset + size};
}

void huge_pages_close(HugePages *pages) {
    if (pages->room)
        (void)munmap(pages->room, 2 * HUGE_PAGE);
    pages->room = pages->page = NULL;
}

// The kernel collapses only an aligned mapping of a range that holds a page already.
static bool make_next_page(HugePages *pages) {
    char *room = mmap(NULL, 2 * HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return false;
    pages->room = room;
    char *page = room + -(uintptr_t)room % HUGE_PAGE;
    const off_t offset = (off_t)pages->next;
    if (pwrite(pages->descriptor, "", 1, offset + (off_t)HUGE_PAGE - 1) != 1 ||
        mmap(page, HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, pages->descriptor, offset) != page ||
        madvise(page, HUGE_PAGE, MADV_COLLAPSE) != 0)
        return false;
    pages->page = page;
    pages->next += HUGE_PAGE;
    return true;
}

bool huge_pages_copy(HugePages *pages, uint64_t offset, Bytes *bytes) {
    if (pages->end && offset == pages->next) {
        huge_pages_close(pages);
        if (offset + HUGE_PAGE > pages->end || !make_next_page(pages))
            pages->end = 0;
    }
    if (!pages->end)
        return false;
    bytes->size = min_u64(bytes->size, pages->next - offset);
    if (pages->page)
        memcpy(pages->page + offset % HUGE_PAGE, bytes->data, bytes->size);
    return pages->page != NULL;
}
