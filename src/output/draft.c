// Rank 0 creates the draft, and all ranks open and write it. Each syncs its own writes, all agree that none has failed,
// and only then does rank 0 rename it and sync the folder. So the output's name only ever leads to a whole file.
//
// Rank 0 holds a lock on its draft for as long as it lives. So a draft that can be locked was left by a killed run.
#include "output/draft.h"

#include "base/utf8.h"
#include "data/store/store.h"
#include "output/existing.h"
#include "output/resume.h"
#include "shuffle/comm.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/vfs.h>
#include <unistd.h>

// The output's name is cut so that the draft's stays legal.
enum { NAME_BYTES_KEPT = 200, CREATE_ATTEMPTS = 16 };

static const char *folder_of(const Draft *draft, char folder[PATH_MAX]) {
    const char *path = draft->path.data;
    (void)snprintf(folder, PATH_MAX, "%.*s.", (int)(basename(path) - path), path);
    return folder;
}

DIR *draft_folder(const Draft *draft) {
    char folder[PATH_MAX];
    return opendir(folder_of(draft, folder));
}

static bool find_destination(Draft *draft) {
    char resolved[PATH_MAX];
    const char *file = draft->target->file;
    return buffer_printf(draft->ctx, &draft->destination, "%s", realpath(file, resolved) ? resolved : file);
}

static bool choose_name(Draft *draft) {
    const char *destination = draft->destination.data;
    const char *name = basename(destination);
    const size_t kept = utf8_boundary(bytes_of(name), NAME_BYTES_KEPT); // some file systems refuse half a character
    const uint64_t tag = (uint64_t)getpid() << 40 ^ (uint64_t)(clock_seconds() * 1e9);
    draft->path.size = 0;
    return buffer_printf(draft->ctx, &draft->path, "%.*s.%.*s" DRAFT_MARK "%0*" PRIx64, (int)(name - destination),
                         destination, (int)kept, name, DRAFT_TAG_DIGITS, tag) &&
           buffer_append(draft->ctx, &draft->path, "", 1);
}

// False when another run's sweep came between the creation and the lock. Without locks nothing is ever swept.
static bool claim(const Draft *draft) {
    if (flock(draft->descriptor, LOCK_EX | LOCK_NB) != 0)
        return errno != EWOULDBLOCK;
    return access(draft->path.data, F_OK) == 0;
}

// The draft of a file that exists is private until it gets that file's permissions.
static bool create(Draft *draft) {
    if (!find_destination(draft) || !permissions_read(draft->ctx, draft->destination.data, &draft->permissions))
        return false;
    const mode_t mode = draft->permissions.is_known ? S_IRUSR | S_IWUSR : DEFFILEMODE;
    int error = EEXIST;
    for (int attempt = 0; attempt < CREATE_ATTEMPTS && error == EEXIST; attempt++) {
        if (!choose_name(draft))
            return false;
        draft->descriptor = open(draft->path.data, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (draft->descriptor < 0) {
            error = errno;
            continue;
        }
        draft->owned = claim(draft);
        if (draft->owned)
            return true;
        (void)close(draft->descriptor);
        draft->descriptor = -1;
    }
    return fail(draft->ctx, STATUS_FAILED, "cannot create '%s': %s%s", draft->target->file, strerror(error),
                error == ENOENT ? "; make its folder first" : "");
}

static bool open_on(Context *ctx, Draft *draft, const Target *target, const OutputOptions *options, bool this_rank) {
    *draft = (Draft){.ctx = ctx, .target = target, .options = options, .descriptor = -1};
    if (ctx->rank == 0 && !create(draft))
        return false;
    if (!comm_broadcast(ctx, &draft->path, 0))
        return false;
    if (this_rank && ctx->rank != 0 && (draft->descriptor = open(draft->path.data, O_RDWR | O_CLOEXEC)) < 0)
        return fail(ctx, STATUS_FAILED,
                    "rank %u cannot open the output '%s': %s; its folder must be one that all nodes "
                    "share",
                    ctx->rank, target->file, strerror(errno));
    return comm_agree(ctx);
}

bool draft_open(Context *ctx, Draft *draft, const Target *target, const OutputOptions *options) {
    return open_on(ctx, draft, target, options, true);
}

bool draft_try(Context *ctx, Draft *draft, const Target *target, const OutputOptions *options) {
    return open_on(ctx, draft, target, options, comm_node(ctx).rank == 0);
}

// How another process of the machine finds an open file.
typedef struct {
    uint64_t process, descriptor, device, inode;
} Handle;

typedef struct {
    char text[64];
} HandlePath;

static HandlePath handle_path(int process, int descriptor) {
    HandlePath path;
    (void)snprintf(path.text, sizeof path.text, "/proc/%d/fd/%d", process, descriptor);
    return path;
}

// Before Linux 6.0 some file systems ignore the umask for O_TMPFILE, so the mode is the named draft's.
static int create_nameless(const Draft *draft, Handle *handle) {
    char folder[PATH_MAX];
    struct stat status;
    const int descriptor =
        fstat(draft->descriptor, &status) == 0
            ? open(folder_of(draft, folder), O_RDWR | O_TMPFILE | O_CLOEXEC, status.st_mode & ACCESSPERMS)
            : -1;
    if (descriptor >= 0 && fstat(descriptor, &status) == 0)
        *handle = (Handle){(uint64_t)getpid(), (uint64_t)descriptor, status.st_dev, status.st_ino};
    return descriptor;
}

// In a container the number of rank 0's process may be another's, whose files must not even be opened.
static int open_handle(const Handle *handle) {
    const HandlePath path = handle_path((int)handle->process, (int)handle->descriptor);
    struct stat status;
    return stat(path.text, &status) == 0 && status.st_dev == handle->device && status.st_ino == handle->inode
               ? open(path.text, O_RDWR | O_CLOEXEC)
               : -1;
}

bool draft_hide(Draft *draft) {
    Context *ctx = draft->ctx;
    if (comm_node(ctx).ranks < ctx->ranks)
        return true;
    Handle handle = {0};
    const int created = ctx->rank == 0 ? create_nameless(draft, &handle) : -1;
    const int descriptor =
        comm_max(ctx, (uint64_t *)&handle, sizeof handle / sizeof(uint64_t)) ? open_handle(&handle) : -1;
    uint64_t is_out_of_reach = descriptor < 0;
    draft->is_nameless = comm_max(ctx, &is_out_of_reach, 1) && !is_out_of_reach;
    const int unused[] = {created, draft->is_nameless ? draft->descriptor : descriptor};
    if (draft->is_nameless) {
        if (draft->owned)
            (void)unlink(draft->path.data);
        draft->descriptor = descriptor;
        draft->owned = false;
    }
    for (size_t i = 0; i < COUNT_OF(unused); i++)
        if (unused[i] >= 0)
            (void)close(unused[i]);
    return !failed(ctx);
}

// The lock comes first, so that no sweep takes it for abandoned.
static bool restore_name(Draft *draft) {
    (void)flock(draft->descriptor, LOCK_EX | LOCK_NB);
    draft->owned = linkat(AT_FDCWD, handle_path(getpid(), draft->descriptor).text, AT_FDCWD, draft->path.data,
                          AT_SYMLINK_FOLLOW) == 0;
    return draft->owned || draft_fail(draft, errno);
}

void draft_close(Draft *draft) {
    if (draft->descriptor >= 0)
        (void)close(draft->descriptor);
    if (draft->owned)
        (void)unlink(draft->path.data);
    buffer_free(&draft->path);
    buffer_free(&draft->destination);
    buffer_free(&draft->permissions.acl);
}

bool draft_fail(const Draft *draft, int error) {
    return target_fail_writing(draft->ctx, draft->target, error);
}

// A caller passes at most READER_SPANS pages or one value, which is far below the 2 GiB of a call.
bool draft_write(const Draft *draft, uint64_t offset, const Bytes *spans, size_t count) {
    struct iovec parts[READER_SPANS];
    assert(count <= READER_SPANS);
    for (size_t i = 0; i < count; i++)
        parts[i] = (struct iovec){(void *)spans[i].data, spans[i].size};
    size_t done = 0;
    for (size_t first = 0;;) {
        for (; first < count && done >= parts[first].iov_len; first++)
            done -= parts[first].iov_len;
        if (first == count)
            return true;
        parts[first] = (struct iovec){(char *)parts[first].iov_base + done, parts[first].iov_len - done};
        const ssize_t written = pwritev(draft->descriptor, parts + first, (int)(count - first), (off_t)offset);
        if (written == 0 || (written < 0 && errno != EINTR))
            return draft_fail(draft, written ? errno : EIO);
        done = written < 0 ? 0 : (size_t)written;
        offset += done;
    }
}

// These file systems then need not book each block as it is written. Others may write zeros, or stop compressing.
void draft_reserve(const Draft *draft, uint64_t offset, uint64_t size) {
    struct statfs system;
    if (fstatfs(draft->descriptor, &system) == 0 &&
        (system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC))
        (void)fallocate(draft->descriptor, 0, (off_t)offset, (off_t)size);
}

// Without a flag that waits, this leaves an error of the disk for fsync() to report.
void draft_start_write_back(const Draft *draft, uint64_t offset, uint64_t size) {
    (void)sync_file_range(draft->descriptor, (off_t)offset, (off_t)size, SYNC_FILE_RANGE_WRITE);
}

void draft_discard(const Draft *draft, uint64_t offset, uint64_t size) {
    (void)fallocate(draft->descriptor, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset, (off_t)size);
}

bool draft_take_turn(const Draft *draft) {
    return !draft->is_nameless || flock(draft->descriptor, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

void draft_end_turn(const Draft *draft) {
    if (draft->is_nameless)
        (void)flock(draft->descriptor, LOCK_UN);
}

// NFS and Lustre lack the flag, but a hard link does not replace either. FAT and some FUSE and SMB mounts have neither;
// there an empty file holds the name for an instant.
static int rename_without_replacing(const char *from, const char *to) {
    if (renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0)
        return 0;
    if (errno != EEXIST && link(from, to) == 0) {
        (void)unlink(from);
        return 0;
    }
    const int holder = errno == EEXIST ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (holder < 0)
        return -1;
    (void)close(holder);
    if (rename(from, to) == 0)
        return 0;
    const int error = errno;
    (void)unlink(to);
    errno = error;
    return -1;
}

static bool take_name(Draft *draft) {
    Context *ctx = draft->ctx;
    const char *destination = draft->destination.data;
    const Target *target = draft->target;
    // Whatever appears after this look has not been checked, and so is not replaced.
    const bool replacing = access(destination, F_OK) == 0;
    // Hours may have passed since the first look.
    if (!target_check(ctx, target, draft->options) || !permissions_read(ctx, destination, &draft->permissions) ||
        (target->kind != TARGET_STATS && !resume_record(ctx, target, draft->path.data, draft->options)))
        return false;
    if (draft->permissions.is_known && !permissions_apply(&draft->permissions, draft->descriptor))
        warning(ctx, "the new '%s' cannot have the owner, group or ACL of the old one, so fewer people may read it",
                target->file);
    if ((replacing ? rename : rename_without_replacing)(draft->path.data, destination) != 0)
        return fail(ctx, STATUS_FAILED, "cannot give the result the name '%s': %s", target->file, strerror(errno));
    draft->owned = false;
    return true;
}

// A folder that may not be read cannot be synced, and some file systems have no need to.
static bool sync_folder(const Draft *draft) {
    DIR *folder = draft_folder(draft);
    const int error = folder && fsync(dirfd(folder)) == 0 ? 0 : errno;
    if (folder)
        (void)closedir(folder);
    return error == 0 || error == EACCES || error == EINVAL ||
           fail(draft->ctx, STATUS_FAILED, "'%s' is whole, but its folder could not be synced: %s", draft->target->file,
                strerror(error));
}

// Puts this rank's writes on stable storage.
static bool settle(Draft *draft) {
    if (fsync(draft->descriptor) != 0)
        return draft_fail(draft, errno);
    // Rank 0 keeps its lock until the draft has its name, so it closes a duplicate to hear of a late error.
    const int closing = draft->owned ? dup(draft->descriptor) : draft->descriptor;
    if (!draft->owned)
        draft->descriptor = -1;
    return (closing >= 0 && close(closing) == 0) || draft_fail(draft, errno);
}

bool draft_publish(Draft *draft) {
    Context *ctx = draft->ctx;
    return (!draft->is_nameless || ctx->rank != 0 || restore_name(draft)) && settle(draft) && comm_agree(ctx) &&
           (ctx->rank != 0 || (take_name(draft) && sync_folder(draft))) && comm_agree(ctx);
}

bool draft_write_alone(Context *ctx, const Target *target, const OutputOptions *options, Bytes contents) {
    Draft draft = {.ctx = ctx, .target = target, .options = options, .descriptor = -1};
    const bool ok = create(&draft) && draft_write(&draft, 0, &contents, 1) && settle(&draft) && take_name(&draft) &&
                    sync_folder(&draft);
    draft_close(&draft);
    return ok;
}
