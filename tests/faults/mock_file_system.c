// Linked into the command, this stands in for file systems that the tests cannot mount. The environment says how:
//
//     MOCK_FLOCK_ERRNO=N    flock() fails so, also inside HDF5
//     MOCK_PLAIN_RENAMES=1  there is neither RENAME_NOREPLACE nor a hard link
//     MOCK_NO_NAMELESS_DRAFTS=1  a rank cannot reach the open files of another
//     MOCK_WRITE_LOG=FILE   each write to a draft adds the line "PID OFFSET SIZE MODE"
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static int refuse(int error) {
    errno = error;
    return -1;
}

// NOLINTBEGIN: the linker and libc dictate these names and parameters
int flock(int descriptor, int operation) {
    const char *error = getenv("MOCK_FLOCK_ERRNO");
    return error ? refuse(atoi(error)) : (int)syscall(SYS_flock, descriptor, operation);
}

int __real_renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags);
int __wrap_renameat2(int from_folder, const char *from, int to_folder, const char *to, unsigned flags) {
    return getenv("MOCK_PLAIN_RENAMES") ? refuse(EINVAL) : __real_renameat2(from_folder, from, to_folder, to, flags);
}

int __real_link(const char *from, const char *to);
int __wrap_link(const char *from, const char *to) {
    return getenv("MOCK_PLAIN_RENAMES") ? refuse(EPERM) : __real_link(from, to);
}

int __real_stat64(const char *path, struct stat *status);
int __wrap_stat64(const char *path, struct stat *status) {
    return getenv("MOCK_NO_NAMELESS_DRAFTS") && strncmp(path, "/proc/", 6) == 0 ? refuse(ENOENT)
                                                                                : __real_stat64(path, status);
}

ssize_t __real_pwritev64(int descriptor, const struct iovec *parts, int count, off_t offset);
ssize_t __wrap_pwritev64(int descriptor, const struct iovec *parts, int count, off_t offset) {
    const ssize_t written = __real_pwritev64(descriptor, parts, count, offset);
    const char *name = getenv("MOCK_WRITE_LOG");
    struct stat status;
    // A spill file has no name, and is private.
    if (name && written > 0 && fstat(descriptor, &status) == 0 && (status.st_nlink > 0 || status.st_mode & S_IRGRP)) {
        const int log = open(name, O_WRONLY | O_APPEND | O_CREAT, S_IRUSR | S_IWUSR);
        (void)dprintf(log, "%d %lld %zd %o\n", getpid(), (long long)offset, written, status.st_mode & ACCESSPERMS);
        (void)close(log);
    }
    return written;
}
// NOLINTEND
