// Writing a stretch of a file on tmpfs through huge pages that are mapped one at a time.
//
// Small pages would each be allocated and accounted for on their own. And write() holds the file's lock while it
// copies, so the ranks would take turns. A page has its room before it is touched, so a full disk raises no SIGBUS.
#pragma once

#include "base/bytes.h"

// A zeroed one copies nothing.
typedef struct {
    int descriptor;
    uint64_t next; // the offset of the first page that is not yet made
    uint64_t end;  // of the stretch; 0 where this does not work
    char *room;    // address space that holds `page`
    char *page;    // the one before `next`, or NULL
} HugePages;

// For `size` bytes at `offset`, which are then written in order.
HugePages huge_pages_for(int descriptor, uint64_t offset, uint64_t size);

// Copies the start of `*bytes` to `offset` in the file, and cuts `*bytes` to that part. Where it returns false, it has
// copied nothing, and the caller writes that part.
bool huge_pages_copy(HugePages *pages, uint64_t offset, Bytes *bytes);

void huge_pages_close(HugePages *pages);
