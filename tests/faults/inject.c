// The linker's --wrap redirects the engine's calls alone, which spares MPI. pread is replaced for the whole process,
// so that the HDF5 library's reads fail too.
#include "inject.h"

#include <errno.h>
#include <libdeflate.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// For each thread, since MPI has threads of its own.
static _Thread_local FaultKind armed_kind;
static _Thread_local uint64_t calls_left;
static _Thread_local bool struck;
static uint64_t mapped;

void fault_arm(FaultKind kind, uint64_t nth) {
    armed_kind = kind;
    calls_left = nth;
    struck = false;
}

bool fault_disarm(void) {
    const bool came = struck;
    fault_arm(armed_kind, 0);
    return came;
}

uint64_t mapped_bytes(void) {
    return mapped;
}

static bool strikes(FaultKind kind) {
    static const int errors[FAULT_KIND_COUNT] = {ENOMEM, EIO, EDQUOT};
    if (kind != armed_kind || calls_left == 0 || --calls_left != 0)
        return false;
    struck = true;
    errno = errors[kind];
    return true;
}

// NOLINTBEGIN: the linker and libc dictate these names and parameters
#define WRAP(kind, failure, type, name, parameters, arguments)                                                         \
    type __real_##name parameters;                                                                                     \
    type __wrap_##name parameters {                                                                                    \
        return strikes(kind) ? failure : __real_##name arguments;                                                      \
    }

WRAP(FAULT_ALLOCATION, NULL, void *, malloc, (size_t size), (size))
WRAP(FAULT_ALLOCATION, NULL, void *, calloc, (size_t count, size_t size), (count, size))
WRAP(FAULT_ALLOCATION, NULL, void *, realloc, (void *old, size_t size), (old, size))
WRAP(FAULT_ALLOCATION, NULL, struct libdeflate_decompressor *, libdeflate_alloc_decompressor, (void), ())
WRAP(FAULT_ALLOCATION, NULL, struct libdeflate_compressor *, libdeflate_alloc_compressor, (int level), (level))
WRAP(FAULT_READ, -1, ssize_t, preadv64, (int file, const struct iovec *parts, int count, off_t at),
     (file, parts, count, at))
WRAP(FAULT_WRITE, -1, ssize_t, pwritev64, (int file, const struct iovec *parts, int count, off_t at),
     (file, parts, count, at))
WRAP(FAULT_WRITE, -1, int, ftruncate64, (int file, off_t size), (file, size))

// Thousands of real ones would take minutes.
int __wrap_fsync(int file) {
    (void)file;
    return strikes(FAULT_WRITE) ? -1 : 0;
}

void *__real_mmap64(void *place, size_t size, int protection, int flags, int file, off_t at);
void *__wrap_mmap64(void *place, size_t size, int protection, int flags, int file, off_t at) {
    void *memory = strikes(FAULT_ALLOCATION) ? MAP_FAILED : __real_mmap64(place, size, protection, flags, file, at);
    mapped += memory == MAP_FAILED || (flags & MAP_FIXED) ? 0 : size;
    return memory;
}

int __real_munmap(void *memory, size_t size);
int __wrap_munmap(void *memory, size_t size) {
    mapped -= size;
    return __real_munmap(memory, size);
}

ssize_t pread(int file, void *data, size_t size, off_t at) {
    return strikes(FAULT_READ) ? -1 : syscall(SYS_pread64, file, data, size, at);
}

// The function above is pread64. A library built without _FILE_OFFSET_BITS calls this name.
ssize_t plain_pread(int file, void *data, size_t size, off_t at) __asm__("pread");
ssize_t plain_pread(int file, void *data, size_t size, off_t at) {
    return pread(file, data, size, at);
}
// NOLINTEND
