// What shows that a file has changed between two looks at it.
#pragma once

#include "base/bytes.h"

#include <sys/stat.h>

typedef struct {
    uint64_t size;
    int64_t seconds;
    int64_t nanoseconds;
} FileStamp;

static inline FileStamp stamp_of(const struct stat *status) {
    return (FileStamp){(uint64_t)status->st_size, status->st_mtim.tv_sec, status->st_mtim.tv_nsec};
}

static inline bool stamp_equal(FileStamp a, FileStamp b) {
    return a.size == b.size && a.seconds == b.seconds && a.nanoseconds == b.nanoseconds;
}
