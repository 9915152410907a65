// Speeds up writing to tmpfs. There a write allocates small pages one by one under the file's lock, so that ranks take
// turns. Huge pages made just ahead of the writes cost a fifth of that, and need no lock. All of this is only advice.
#pragma once

#include <stdint.h>

// A zeroed one does nothing.
typedef struct {
    int descriptor;
    uint64_t next;
    uint64_t end;
} HugePages;

// For `size` bytes of a file from `offset`, all of which this rank is about to write in order.
HugePages huge_pages_for(int descriptor, uint64_t offset, uint64_t size);

// Call it before writing up to byte `end`.
void huge_pages_reach(HugePages *pages, uint64_t end);
