// Reads bytes at an offset. Not mmap, since a mapped file that shrinks raises SIGBUS.
#pragma once

#include "base/bytes.h"

#include <errno.h>
#include <unistd.h>

enum { READ_CUT_SHORT = -1 };

// Fills all of `target` and returns 0. Otherwise returns READ_CUT_SHORT or an errno value.
static inline int read_at(int descriptor, uint64_t offset, char *target, uint64_t size) {
    for (uint64_t done = 0; done < size;) {
        const ssize_t got = pread(descriptor, target + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (uint64_t)got;
        else if (got == 0 || errno != EINTR)
            return got == 0 ? READ_CUT_SHORT : errno;
    }
    return 0;
}

static inline const char *read_problem(int error) {
    return error == READ_CUT_SHORT ? "the file is cut short, or shrank while it was being read" : strerror(error);
}
