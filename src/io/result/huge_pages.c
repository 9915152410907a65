#include "io/result/huge_pages.h"

#include "base/bytes.h"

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
    return (HugePages){descriptor, round_up(offset, HUGE_PAGE), offset + size};
}

// The kernel collapses only an aligned mapping of a range that holds a page already. The mapping is never touched.
static bool make_huge_page(int descriptor, uint64_t offset) {
    char *room = mmap(NULL, 2 * HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return false;
    char *page = room + -(uintptr_t)room % HUGE_PAGE;
    const bool made = pwrite(descriptor, "", 1, (off_t)(offset + HUGE_PAGE - 1)) == 1 &&
                      mmap(page, HUGE_PAGE, PROT_READ, MAP_SHARED | MAP_FIXED, descriptor, (off_t)offset) == page &&
                      madvise(page, HUGE_PAGE, MADV_COLLAPSE) == 0;
    (void)munmap(room, 2 * HUGE_PAGE);
    return made;
}

void huge_pages_reach(HugePages *pages, uint64_t end) {
    for (; pages->next < end && pages->next + HUGE_PAGE <= pages->end; pages->next += HUGE_PAGE)
        if (!make_huge_page(pages->descriptor, pages->next))
            pages->end = 0;
}
