#include "table/files/probe.h"

#include "table/files/read_at.h"

#include <assert.h>
#include <fcntl.h>
#include <strings.h>
#include <sys/stat.h>

FileProbe probe_open(const char *name) {
    FileProbe probe = {.name = name, .descriptor = -1};
    struct stat status;
    // Opening a pipe would hang.
    if (stat(name, &status) != 0 ||
        (S_ISREG(status.st_mode) && (probe.descriptor = open(name, O_RDONLY | O_CLOEXEC)) < 0))
        probe.error = errno;
    if (probe.descriptor >= 0) {
        probe.size = (uint64_t)status.st_size;
        probe.stamp = stamp_of(&status);
        probe.error = read_at(probe.descriptor, 0, probe.start, min_u64(probe.size, PROBE_BYTES));
    }
    return probe;
}

void probe_close(FileProbe *probe) {
    if (probe->descriptor >= 0)
        (void)close(probe->descriptor);
    probe->descriptor = -1;
}

bool probe_finds(FileProbe *probe, uint64_t offset, Bytes mark) {
    assert(mark.size <= PROBE_BYTES);
    if (!probe_is_readable(probe) || offset + mark.size > probe->size)
        return false;
    if (offset == 0)
        return memcmp(probe->start, mark.data, mark.size) == 0;
    char found[PROBE_BYTES];
    probe->error = read_at(probe->descriptor, offset, found, mark.size);
    return probe->error == 0 && memcmp(found, mark.data, mark.size) == 0;
}

bool has_extension(Bytes name, const char *extensions) {
    for (size_t size = 0; *extensions; extensions += size + 1) {
        size = strcspn(extensions, " ");
        if (name.size >= size && strncasecmp(name.data + name.size - size, extensions, size) == 0)
            return true;
    }
    return false;
}
