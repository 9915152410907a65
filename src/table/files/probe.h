// A first look at a file, which all formats share so as to say whether it is theirs.
#pragma once

#include "table/files/stamp.h"

enum { PROBE_BYTES = 32 };

typedef struct {
    const char *name;
    int descriptor; // negative unless it is a regular file that could be opened
    int error;      // of the first call that failed, for read_problem(); else 0
    uint64_t size;
    FileStamp stamp;
    char start[PROBE_BYTES]; // its first bytes, as far as it has any
} FileProbe;

// Records no failure: the format that takes the file says what is wrong with it. Close the probe afterwards.
FileProbe probe_open(const char *name);
void probe_close(FileProbe *probe);

static inline bool probe_is_readable(const FileProbe *probe) {
    return probe->descriptor >= 0 && probe->error == 0;
}

// Whether the file has `mark`, of at most PROBE_BYTES, at `offset`.
bool probe_finds(FileProbe *probe, uint64_t offset, Bytes mark);

// Whether `name` ends, in any case, in one of `extensions`. Each of those has its dot, and a blank after it.
bool has_extension(Bytes name, const char *extensions);
